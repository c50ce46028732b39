#include "analyze/trace/gpu_counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "stats/summary.h"

enum {
	MIN_FRAMES = 20,
	SLOW_PER_MILLE = 900
};

static const struct column summary_columns[] = {
	{"name", "GPU counter", COLUMN_TEXT},
	{"mean", "mean", COLUMN_NUMBER},
	{"min", "min", COLUMN_NUMBER},
	{"max", "max", COLUMN_NUMBER},
	{"in_slow_frames", "in slow frames", COLUMN_SHARE_CHANGE},
};

static const struct column change_columns[] = {
	{"name", "GPU counter", COLUMN_TEXT},
	{"change", "change", COLUMN_SHARE_CHANGE},
	{"a_mean", "mean in A", COLUMN_NUMBER},
	{"b_mean", "in B", COLUMN_NUMBER},
};

struct row {
	const char *name;
	double mean, min, max;
	double before, after; /* the two means by which it is ranked */
};

struct rows {
	struct row *items;
	size_t count;
};

static struct spans find_slow_frames(const struct trace_view *view)
{
	struct spans slow = {0};
	if (view->frame_count < MIN_FRAMES)
		return slow;
	AUTO_FREE double *times = memory_zeroed(view->frame_count, sizeof(*times));
	for (size_t i = 0; i < view->frame_count; i++)
		times[i] = (double)(view->frames[i].end_ns - view->frames[i].start_ns);
	double usual_ns = summary_select(times, view->frame_count, SLOW_PER_MILLE);
	for (const struct trace_frame *frame = view->frames; frame < view->frames + view->frame_count;
	     frame++) {
		if ((double)(frame->end_ns - frame->start_ns) > usual_ns)
			spans_add(&slow, frame->start_ns, frame->end_ns);
	}
	return slow;
}

/* A value counts for as long as it holds, and where there are frames, only inside them. */
static struct row summarize(const struct trace_view *view, const struct track *track,
                            const struct spans *slow)
{
	struct row row = {.min = NAN, .max = NAN};
	double sum = 0, time = 0, slow_sum = 0, slow_time = 0;
	for (size_t i = 0; i + 1 < track->count; i++) {
		int64_t from_ns = MAX(track->start_ns[i], view->from_ns);
		int64_t to_ns = MIN(track->start_ns[i + 1], view->to_ns);
		if (to_ns <= from_ns)
			continue;
		double ns = (double)(view->frame_count ? spans_overlap_ns(&view->in_frames, from_ns, to_ns)
		                                       : to_ns - from_ns);
		double slow_ns = (double)spans_overlap_ns(slow, from_ns, to_ns);
		if (ns == 0)
			continue;
		row.min = fmin(row.min, track->values[i]);
		row.max = fmax(row.max, track->values[i]);
		sum += track->values[i] * ns;
		time += ns;
		slow_sum += track->values[i] * slow_ns;
		slow_time += slow_ns;
	}
	row.mean = sum / time;
	row.before = (sum - slow_sum) / (time - slow_time);
	row.after = slow_sum / slow_time;
	return row;
}

static struct rows rows_of(const struct trace_view *view)
{
	struct rows rows = {0};
	struct spans slow = find_slow_frames(view);
	for (size_t t = 0; t < view->trace->track_count; t++) {
		const struct track *track = &view->trace->tracks[t];
		const char *name = trace_name(view->trace, track->name);
		if (track->kind != TRACK_COUNTER || !string_starts_with(name, TRACK_OF_GPU_COUNTER))
			continue;
		struct row row = summarize(view, track, &slow);
		row.name = name + strlen(TRACK_OF_GPU_COUNTER);
		if (view->has_track[t] && trace_view_has_name(view, track->name) && !isnan(row.mean))
			*ARRAY_APPEND(rows.items, rows.count) = row;
	}
	spans_finish(&slow);
	return rows;
}

/* From 0 to 1, whatever the unit, and the same for a doubling and a halving. */
static double size_of_change(const struct row *row)
{
	return fmax(fabs(row->after - row->before) / (fabs(row->after) + fabs(row->before)), 0);
}

static int compare_rows(const void *a, const void *b)
{
	double left = size_of_change(a);
	double right = size_of_change(b);
	if (left != right)
		return left < right ? 1 : -1;
	return strcmp(((const struct row *)a)->name, ((const struct row *)b)->name);
}

static void rank(struct rows *rows)
{
	if (rows->count > 0)
		qsort(rows->items, rows->count, sizeof(*rows->items), compare_rows);
}

struct table gpu_counters_summarize(const struct trace_view *view)
{
	struct table table = TABLE_OF(summary_columns);
	struct rows rows = rows_of(view);
	rank(&rows);
	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = &rows.items[i];
		table_text(&table, row->name);
		table_real(&table, row->mean);
		table_real(&table, row->min);
		table_real(&table, row->max);
		table_real(&table, row->after / row->before - 1);
	}
	free(rows.items);
	return table;
}

struct table gpu_counters_compare(const struct trace_view *a, const struct trace_view *b)
{
	struct table table = TABLE_OF(change_columns);
	struct rows old = rows_of(a);
	struct rows new = rows_of(b);
	struct rows both = {0};
	for (size_t i = 0; i < old.count; i++) {
		for (size_t k = 0; k < new.count; k++) {
			if (string_equal(old.items[i].name, new.items[k].name))
				*ARRAY_APPEND(both.items, both.count) =
					(struct row){.name = old.items[i].name,
				                     .before = old.items[i].mean,
				                     .after = new.items[k].mean};
		}
	}
	rank(&both);
	for (size_t i = 0; i < both.count; i++) {
		const struct row *row = &both.items[i];
		table_text(&table, row->name);
		table_real(&table, row->after / row->before - 1);
		table_real(&table, row->before);
		table_real(&table, row->after);
	}
	free(old.items);
	free(new.items);
	free(both.items);
	return table;
}
