#include "analyze/trace/trace_diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static int compare_changes(const void *a, const void *b)
{
	const struct name_change *left = a;
	const struct name_change *right = b;
	double left_ns = fabs(left->self_ns[1] - left->self_ns[0]);
	double right_ns = fabs(right->self_ns[1] - right->self_ns[0]);
	if (left_ns != right_ns)
		return (left_ns < right_ns) - (left_ns > right_ns);
	return strcmp(left->name, right->name);
}

struct trace_diff trace_diff_of(const struct trace_view *a, const struct trace_view *b)
{
	struct trace_diff diff = {.is_per_frame = a->frame_count > 0 && b->frame_count > 0};
	struct names names = {0};
	struct map places = {0};
	for (size_t side = 0; side < 2; side++) {
		const struct trace_view *view = side ? b : a;
		struct slice_stats stats = slice_stats_of(view);
		double frames = (double)view->frame_count;
		for (const struct name_stats *row = stats.items; row < stats.items + stats.count; row++) {
			const char *name = trace_name(view->trace, row->name);
			uint32_t place = map_number(&places, names_add_string(&names, name));
			if (place == diff.count)
				ARRAY_APPEND(diff.items, diff.count)->name = name;
			struct name_change *change = &diff.items[place];
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first place is new */
			change->is_in[side] = true;
			change->stats[side] = *row;
			change->self_ns[side] = diff.is_per_frame ? (double)row->self_in_frames_ns / frames
			                                          : (double)row->self_ns;
			change->counts[side] = diff.is_per_frame ? (double)row->count_in_frames / frames
			                                         : (double)(row->count + row->instants);
		}
		free(stats.items);
	}
	if (diff.items)
		qsort(diff.items, diff.count, sizeof(*diff.items), compare_changes);
	names_finish(&names);
	map_finish(&places);
	return diff;
}
