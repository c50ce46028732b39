#include "formats/trace/lanes.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/order.h"

struct lane {
	int64_t free_from_ns;
	uint32_t number;
};

/* A heap, with the lane that is free soonest on top. */
struct lanes {
	struct lane *items;
	size_t count;
};

static uint32_t take_lane(struct lanes *lanes, uint32_t first_number, int64_t start_ns, int64_t end_ns)
{
	struct lane taken = {.free_from_ns = end_ns};
	size_t place = 0;
	if (lanes->count == 0 || lanes->items[0].free_from_ns > start_ns) {
		taken.number = first_number + (uint32_t)lanes->count;
		place = lanes->count;
		*ARRAY_APPEND(lanes->items, lanes->count) = taken;
		for (; place > 0 && lanes->items[(place - 1) / 2].free_from_ns > end_ns;
		     place = (place - 1) / 2)
			lanes->items[place] = lanes->items[(place - 1) / 2];
	} else {
		taken.number = lanes->items[0].number;
		for (size_t child; (child = place * 2 + 1) < lanes->count; place = child) {
			child += child + 1 < lanes->count &&
			         lanes->items[child + 1].free_from_ns < lanes->items[child].free_from_ns;
			if (lanes->items[child].free_from_ns >= end_ns)
				break;
			lanes->items[place] = lanes->items[child];
		}
	}
	lanes->items[place] = taken;
	return taken.number;
}

enum {
	FIRST_DEPTH = 64
};

struct ancestor {
	uint32_t slice;
	int64_t free_from_ns; /* the end of its last child in its own lane */
};

static uint32_t *assign(const struct track *track)
{
	uint32_t *numbers = track_column_create(track);
	size_t room = FIRST_DEPTH;
	AUTO_FREE struct ancestor *ancestors = memory_resize(NULL, room, sizeof(*ancestors));
	struct lanes lanes = {0};
	/* A thread keeps lane 0 for all that fits. */
	bool has_own_lane = track->kind == TRACK_THREAD;
	size_t depth = 0;
	ancestors[0] =
		(struct ancestor){.slice = TRACE_NONE, .free_from_ns = has_own_lane ? INT64_MIN : INT64_MAX};
	for (uint32_t i = 0; i < track->count; i++) {
		int64_t end_ns = slice_end_ns(track, i);
		while (depth > 0 && ancestors[depth].slice != track->parents[i])
			depth--;
		struct ancestor *parent = &ancestors[depth];
		if (parent->free_from_ns <= track->start_ns[i] &&
		    (depth == 0 || end_ns <= slice_end_ns(track, parent->slice))) {
			numbers[i] = depth ? numbers[parent->slice] : 0;
			parent->free_from_ns = end_ns;
		} else {
			numbers[i] = take_lane(&lanes, has_own_lane, track->start_ns[i], end_ns);
		}
		if (depth + 1 == room) {
			room *= 2;
			ancestors = memory_resize(ancestors, room, sizeof(*ancestors));
		}
		ancestors[++depth] = (struct ancestor){.slice = i, .free_from_ns = track->start_ns[i]};
	}
	free(lanes.items);
	return numbers;
}

static bool is_in_earlier_lane(const void *numbers, uint32_t a, uint32_t b)
{
	return ((const uint32_t *)numbers)[a] < ((const uint32_t *)numbers)[b];
}

void lanes_walk(const struct track *track, void (*take)(void *self, const struct lane_event *event),
                void *self)
{
	uint32_t *numbers = assign(track);
	AUTO_ORDER struct order order = order_find(track->count, is_in_earlier_lane, numbers);
	uint32_t *open = track_column_create(track);
	size_t depth = 0;
	for (size_t place = 0; place <= track->count; place++) {
		uint32_t slice = place < track->count ? order_at(order, place) : TRACE_NONE;
		for (; depth > 0; depth--) {
			uint32_t top = open[depth - 1];
			if (slice != TRACE_NONE && top == track->parents[slice] &&
			    numbers[top] == numbers[slice])
				break;
			if (track->duration_ns[top] != SLICE_UNCLOSED)
				take(self, &(struct lane_event){.lane = numbers[top],
				                                .slice = top,
				                                .is_outermost = depth == 1,
				                                .is_end = true,
				                                .time_ns = slice_end_ns(track, top)});
		}
		if (slice == TRACE_NONE)
			break;
		take(self, &(struct lane_event){.lane = numbers[slice],
		                                .slice = slice,
		                                .is_outermost = depth == 0,
		                                .is_end = false,
		                                .time_ns = track->start_ns[slice]});
		if (track->duration_ns[slice] != SLICE_INSTANT)
			open[depth++] = slice;
	}
	track_column_destroy(open);
	track_column_destroy(numbers);
}
