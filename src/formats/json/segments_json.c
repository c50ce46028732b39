#include "formats/json/segments_json.h"

#include "base/memory.h"

static const struct json_field segment_fields[] = {
	JSON_NAME("kind", struct segment, kind, segment_kind_names),
	JSON_FIELD("first_frame", struct segment, first_frame),
	JSON_FIELD("last_frame", struct segment, last_frame),
	JSON_FIELD("duration_ns", struct segment, duration_ns),
	JSON_FIELD("measured", struct segment, is_measured),
	JSON_FIELD("draws", struct segment, level.draws),
	JSON_FIELD("vertices", struct segment, level.vertices),
	JSON_NAME("picture", struct segment, picture, picture_state_names),
	JSON_FIELD("thumbnail", struct segment, thumbnail),
	{0},
};

static const struct json_field start_fields[] = {
	JSON_FIELD("draws", struct scene_start, play.draws),
	JSON_FIELD("vertices", struct scene_start, play.vertices),
	JSON_FIELD("wait_ns", struct scene_start, wait_ns),
	JSON_FIELD("wait_frames", struct scene_start, wait_frames),
	{0},
};

static const struct json_field level_fields[] = {
	JSON_FIELD("draws", struct work_level, draws),
	JSON_FIELD("vertices", struct work_level, vertices),
	{0},
};

void json_put_segments(json_t *object, const struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++) {
		json_t *segment = json_put_fields(json_append_object(object, "segments"), segment_fields,
		                                  &segments->items[i]);
		if (!segments->items[i].thumbnail)
			json_put(segment, "thumbnail", json_null());
	}
}

static bool get_segment(const json_t *object, void *into, struct error *error)
{
	struct segments *segments = into;
	struct segment *segment = ARRAY_APPEND(segments->items, segments->count);
	if (!json_get_fields(object, segment_fields, segment, error))
		return false;
	bool follows = segments->count == 1 || segment->first_frame > segment[-1].last_frame;
	if (!follows || segment->last_frame < segment->first_frame)
		return error_set(error, ERROR_INPUT, "the frames of segments should rise");
	return true;
}

bool json_get_segments(const json_t *object, struct segments *segments, struct error *error)
{
	return json_get_each(object, "segments", get_segment, segments, error);
}

json_t *scene_start_to_json(const struct scene_start *start)
{
	json_t *object = json_put_fields(json_object(), start_fields, start);
	for (size_t i = 0; i < start->loading_count; i++)
		json_put_fields(json_append_object(object, "loading"), level_fields, &start->loading[i]);
	return object;
}

static bool get_level(const json_t *object, void *into, struct error *error)
{
	struct scene_start *start = into;
	if (start->loading_count == SCENE_START_MAX_LEVELS)
		return error_set(error, ERROR_INPUT, "they are too many");
	return json_get_fields(object, level_fields, &start->loading[start->loading_count++], error);
}

bool scene_start_from_json(const json_t *object, struct scene_start *start, struct error *error)
{
	*start = (struct scene_start){0};
	if (!json_get_fields(object, start_fields, start, error))
		return false;
	return json_get_each(object, "loading", get_level, start, error);
}
