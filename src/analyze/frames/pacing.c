#include "analyze/frames/pacing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/frames/frame_metrics.h"
#include "base/memory.h"
#include "base/values.h"
#include "stats/summary.h"

#define PERIOD_NS 5e9

enum {
	WORST_FRAMES = 20
};

void pacing_metrics(const struct stream *stream, const struct frame_span *window, int64_t budget_ns,
                    struct metrics *into)
{
	AUTO_VALUES struct values steps_ns = values_create(window->count);
	size_t steps = 0;
	double over_ns = 0;
	double over_frames = 0;
	for (size_t i = window->first; i < window->end; i++) {
		const struct frame *frame = &stream->frames[i];
		if (frame->settling)
			continue;
		if (i > window->first && !frame[-1].settling && frame[-1].number + 1 == frame->number)
			steps_ns.items[steps++] = (double)llabs(frame->interval_ns - frame[-1].interval_ns);
		over_ns += (double)MAX(frame->interval_ns - budget_ns, 0);
		over_frames += frame->interval_ns > budget_ns;
	}
	if (steps > 0) {
		metrics_set(into, METRIC_FRAMES_JITTER_MEAN_NS, summary_mean(steps_ns.items, steps));
		metrics_set(into, METRIC_FRAMES_JITTER_P99_NS, summary_select(steps_ns.items, steps, 990));
	}
	if (budget_ns && window->count > 0) {
		metrics_set(into, METRIC_FRAMES_OVER_BUDGET_COUNT, over_frames);
		metrics_set(into, METRIC_FRAMES_OVER_BUDGET_NS, over_ns);
		metrics_set(into, METRIC_FRAMES_OVER_BUDGET_SHARE, over_ns / (double)window->total_ns);
	}
}

/* A frame belongs to the period that it begins in, so a long freeze leaves the next periods out. */
static void describe_periods(double *intervals_ns, size_t count, struct pacing *into)
{
	double at_ns = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		double begin_ns = at_ns;
		double start_ns = floor(at_ns / PERIOD_NS) * PERIOD_NS;
		do
			at_ns += intervals_ns[end++];
		while (end < count && at_ns < start_ns + PERIOD_NS);
		double *values = intervals_ns + first;
		size_t frames = end - first;
		double ranks[4];
		summary_select_all(values, frames, (const unsigned[]){500, 950, 990, 1000},
		                   ARRAY_LENGTH(ranks), ranks);
		*ARRAY_APPEND(into->windows, into->window_count) = (struct pacing_period){
			.start_ns = start_ns,
			.duration_ns = at_ns - begin_ns,
			.frames = frames,
			.median_ns = ranks[0],
			.p95_ns = ranks[1],
			.p99_ns = ranks[2],
			.max_ns = ranks[3],
		};
	}
}

static double absent_as_nan(int64_t ns)
{
	return ns == FRAME_ABSENT ? NAN : (double)ns;
}

static struct worst_frame describe_frame(const struct frame *frame, double at_ns,
                                         const struct samples *samples)
{
	struct span span =
		samples_around(samples, frame->end_ns - frame->interval_ns, frame->end_ns, FIELD_RUNNING_NS);
	const char *other = NULL;
	for (size_t i = 1; i < span.count; i++)
		other = *span.items[i].busiest_other ? span.items[i].busiest_other : other;
	return (struct worst_frame){
		.number = frame->number,
		.at_ns = at_ns,
		.interval_ns = (double)frame->interval_ns,
		.cpu_ns = absent_as_nan(frame->cpu_ns),
		.present_ns = absent_as_nan(frame->present_ns),
		.process_cores =
			span_change(span, FIELD_PROCESS + TREE_CPU_NS) / span_change(span, FIELD_RUNNING_NS),
		.other_cores = span_rate(span, FIELD_HOST_OTHER_NS),
		.steal_cores = span_rate(span, FIELD_HOST_STEAL_NS),
		.cpu_pressure = span_rate(span, FIELD_HOST_CPU_PRESSURE_NS),
		.memory_pressure = span_rate(span, FIELD_HOST_MEMORY_PRESSURE_NS),
		.io_pressure = span_rate(span, FIELD_HOST_IO_PRESSURE_NS),
		.major_faults = span_change(span, FIELD_PROCESS + TREE_MAJOR_FAULTS),
		.swapped_bytes = span_change(span, FIELD_HOST_SWAPPED_BYTES),
		.gpu_utilization = span_mean(span, FIELD_GPU_UTILIZATION),
		.gpu_clock_hz = span_min(span, FIELD_GPU_CLOCK_HZ),
		.gpu_throttled = span_max(span, FIELD_GPU_THROTTLED),
		.busiest_other = string_copy(other),
	};
}

void pacing_describe(const struct stream *stream, const struct frame_span *window,
                     const struct samples *samples, struct pacing *into)
{
	struct {
		const struct frame *frame;
		double at_ns;
	} worst[WORST_FRAMES + 1];
	size_t count = 0;
	double at_ns = 0;
	for (size_t i = window->first; i < window->end; i++) {
		const struct frame *frame = &stream->frames[i];
		size_t place = count;
		if (frame->settling)
			continue;
		for (; place > 0 && worst[place - 1].frame->interval_ns < frame->interval_ns; place--)
			worst[place] = worst[place - 1];
		worst[place].frame = frame;
		worst[place].at_ns = at_ns;
		count = MIN(count + 1, WORST_FRAMES);
		at_ns += (double)frame->interval_ns;
	}
	for (size_t i = 0; i < count; i++)
		*ARRAY_APPEND(into->worst, into->worst_count) =
			describe_frame(worst[i].frame, worst[i].at_ns, samples);
	AUTO_VALUES struct values intervals_ns = frame_intervals(stream, window);
	describe_periods(intervals_ns.items, window->count, into);
}
