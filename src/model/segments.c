#include "model/segments.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#define DAMPING 8

const char *const segment_kind_names[SEGMENT_KIND_COUNT] = {"scene", "loading"};
const char *const picture_state_names[PICTURE_STATE_COUNT] = {"unknown", "still", "moving"};

double work_logarithm(double count)
{
	return log(fmax(count, 0) + DAMPING);
}

double work_level_distance(struct work_level a, struct work_level b)
{
	return fmax(fabs(work_logarithm(a.draws) - work_logarithm(b.draws)),
	            fabs(work_logarithm(a.vertices) - work_logarithm(b.vertices)));
}

const struct segment *segments_first_scene(const struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++) {
		if (segments->items[i].kind == SEGMENT_SCENE)
			return &segments->items[i];
	}
	return NULL;
}

const struct segment *segments_measured_scene(const struct segments *segments, size_t number)
{
	for (size_t i = 0; i < segments->count; i++) {
		const struct segment *segment = &segments->items[i];
		if (segment->kind == SEGMENT_SCENE && segment->is_measured && --number == 0)
			return segment;
	}
	return NULL;
}

bool segments_measure_loading(const struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++) {
		if (segments->items[i].kind == SEGMENT_LOADING && segments->items[i].is_measured)
			return true;
	}
	return false;
}

size_t segments_count_measured(const struct segments *segments)
{
	size_t count = 0;
	for (size_t i = 0; i < segments->count; i++)
		count += segments->items[i].kind == SEGMENT_SCENE && segments->items[i].is_measured;
	return count;
}

enum picture_state segments_picture(const struct segments *segments)
{
	size_t counts[PICTURE_STATE_COUNT] = {0};
	for (size_t i = 0; i < segments->count; i++)
		counts[segments->items[i].picture] += segments->items[i].is_measured;
	if (counts[PICTURE_MOVING] > 0)
		return PICTURE_MOVING;
	return counts[PICTURE_STILL] > 0 && counts[PICTURE_UNKNOWN] == 0 ? PICTURE_STILL : PICTURE_UNKNOWN;
}

void segments_add_all(struct segments *segments, const struct segments *more, const char *folder)
{
	for (size_t i = 0; i < more->count; i++) {
		struct segment *copy = ARRAY_APPEND(segments->items, segments->count);
		*copy = more->items[i];
		if (copy->thumbnail && folder)
			copy->thumbnail = path_join(folder, copy->thumbnail);
		else
			copy->thumbnail = string_copy(copy->thumbnail);
	}
}

void segments_finish(struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++)
		free(segments->items[i].thumbnail);
	free(segments->items);
	*segments = (struct segments){0};
}
