/* Walks the self time of a track: the stretches in which a closed slice is the innermost of its group. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"
#include "model/trace.h"

/* `slice` is TRACE_NONE for a stretch between the slices of a group. */
typedef void self_time_taker(void *self, uint32_t slice, int64_t from_ns, int64_t to_ns);

/* Of two slices that overlap, the later one has the shared time. Inline, so that `take` is too. */
__attribute__((always_inline)) static inline void track_walk_self(const struct track *track,
                                                                  self_time_taker *take, void *self)
{
	uint32_t *stack = NULL;
	size_t depth = 0;
	size_t capacity = 0;
	int64_t now_ns = INT64_MAX;
	for (size_t i = 0; track->kind != TRACK_COUNTER && i <= track->count; i++) {
		bool ends_group = i == track->count || track->parents[i] == SLICE_FIRST;
		if (!ends_group && track->duration_ns[i] <= 0)
			continue;
		int64_t next_ns = ends_group ? INT64_MAX : track->start_ns[i];
		for (; depth > 0; depth--) {
			uint32_t top = stack[depth - 1];
			int64_t end_ns = track->start_ns[top] + track->duration_ns[top];
			if (MIN(end_ns, next_ns) > now_ns) {
				take(self, top, now_ns, MIN(end_ns, next_ns));
				now_ns = MIN(end_ns, next_ns);
			}
			if (end_ns > next_ns)
				break;
		}
		if (!ends_group && now_ns < next_ns)
			take(self, TRACE_NONE, now_ns, next_ns);
		now_ns = INT64_MAX;
		if (i == track->count || track->duration_ns[i] <= 0)
			continue;
		if (depth == capacity) {
			capacity = MAX(capacity * 2, 64);
			stack = memory_resize(stack, capacity, sizeof(*stack));
		}
		stack[depth++] = (uint32_t)i;
		now_ns = track->start_ns[i];
	}
	free(stack);
}
