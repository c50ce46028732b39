#include "analyze/analysis.h"

#include <math.h>
#include <string.h>

#include "analyze/frames/cap_checks.h"
#include "analyze/frames/frame_metrics.h"
#include "analyze/frames/pacing.h"
#include "analyze/frames/pictures.h"
#include "analyze/frames/scenes.h"
#include "analyze/frames/trends.h"
#include "analyze/host/host_checks.h"
#include "analyze/host/sample_metrics.h"
#include "analyze/host/setup_checks.h"
#include "analyze/host/view_checks.h"
#include "base/memory.h"
#include "base/spill.h"

/*
 * Enough to have been a scene, and not just some shaders being compiled. The share is of the measured time.
 */
#define LONG_WARMUP_NS 5e8
#define LONG_WARMUP_SHARE 0.33
/* A run that goes on for longer after its last measured frame was looking for a later scene. */
#define RAN_ON_NS (300 * MILLISECOND_NS)
enum {
	LONG_WARMUP_FRAMES = 10
};

/*
 * From the first measured frame to the last. Where the program did not end by itself, on to when it was
 * ended.
 */
static struct period measured_period(const struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	const struct frame_window *window = &result->window;
	struct period period = {result->measured_from_ns, INT64_MAX};
	if (!stream || window->count == 0)
		return period;
	period.from_ns = stream->frames[window->first].end_ns - stream->frames[window->first].interval_ns;
	int64_t last_ns = stream->frames[window->end - 1].end_ns;
	bool ran_on =
		stream->frames[stream->frame_count - 1].end_ns - last_ns > RAN_ON_NS && !result->lockstep;
	if (result->ending == ENDING_EXITED || result->ending == ENDING_SIGNALLED ||
	    result->ending == ENDING_UNFINISHED)
		period.to_ns = last_ns;
	else if (ran_on)
		period.to_ns = last_ns + RAN_ON_NS;
	return period;
}

static struct period within_samples(struct period period, const struct samples *samples)
{
	return (struct period){MAX(period.from_ns, samples->items[0].time_ns),
	                       MIN(period.to_ns, samples->items[samples->count - 1].time_ns)};
}

/* A heavier scene after a lighter one is no decay. */
static void judge_trend(struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	struct frame_window scene = scenes_longest(stream, &result->window, &result->segments);
	size_t third = (scene.end - scene.first) / 3;
	if (third == 0)
		return;
	struct work_level early = work_level_of(stream, scene.first, scene.first + third);
	struct work_level late = work_level_of(stream, scene.end - third, scene.end);
	AUTO_SPILL double *intervals_ns = frame_intervals(stream, &scene);
	trends_judge_frames(intervals_ns, scene.count, late.vertices / early.vertices - 1, &result->findings);
}

static void judge_warmup(struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	double dropped_ns = 0;
	size_t dropped = 0;
	for (size_t i = 0; !result->length.has_warmup && i < result->window.first; i++) {
		bool was_chosen = stream->frames[i].number >= result->length.skipped_frames + 2;
		dropped_ns += was_chosen ? (double)stream->frames[i].interval_ns : 0;
		dropped += was_chosen;
	}
	if (dropped >= LONG_WARMUP_FRAMES &&
	    dropped_ns >= fmax(LONG_WARMUP_NS, LONG_WARMUP_SHARE * (double)result->window.total_ns))
		finding_hint(findings_add(&result->findings, FINDING_LONG_WARMUP,
		                          "The first %s (%s) were unlike the rest, and were left out as "
		                          "warm-up. The figures are of the next %s.",
		                          format_count(dropped, "frame").text,
		                          format_duration(dropped_ns).text,
		                          format_duration((double)result->window.total_ns).text),
		             "If they are part of the workload, use --warmup-frames 0, here or with "
		             "`framelab report`.");
}

static bool comes_from_analysis(const struct run_result *result, const char *name)
{
	bool is_sampled = (string_starts_with(name, "host/") && !metric_comes_from_beside(name)) ||
	                  string_starts_with(name, "gpu/") || string_starts_with(name, "also/") ||
	                  strcmp(name, "process/cpu_per_frame_ns") == 0;
	return is_sampled || (string_starts_with(name, "frames/") && probe_of_metric(name) == PROBE_COUNT) ||
	       string_starts_with(name, "window/") || string_starts_with(name, METRIC_OF_SCENE);
}

static void forget(struct run_result *result, struct metrics *kept)
{
	findings_remove_flagged(&result->findings, FINDING_FROM_FRAMES);
	/* Without host.csv, what the samples showed cannot be found again. */
	if (result->seen.samples.count > 0)
		findings_remove_flagged(&result->findings, FINDING_FROM_SAMPLES);
	for (size_t i = 0; i < result->metrics.count; i++) {
		if (!comes_from_analysis(result, result->metrics.items[i].name))
			metrics_set(kept, result->metrics.items[i].name, result->metrics.items[i].value);
	}
	metrics_finish(&result->metrics);
	pacing_finish(&result->pacing);
}

void analysis_run(struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	const struct samples *samples = &result->seen.samples;
	struct period period = measured_period(result);
	struct metrics kept = {0};
	forget(result, &kept);
	if (stream) {
		frame_metrics_compute(stream, &result->window, &result->metrics);
		scenes_mark_measured(stream, &result->window, &result->segments);
		scenes_measure(stream, &result->window, &result->segments, result->delay_ns,
		               &result->metrics);
		if (result->window.count > 0 && !result->origin.tool)
			metrics_set(&result->metrics, METRIC_SPAN,
			            (double)(result->window.total_ns + result->window.discarded_ns));
		pacing_metrics(stream, &result->window, result->demands.frame_budget_ns, &result->metrics);
		pacing_describe(stream, &result->window, samples, &result->pacing);
	}
	pictures_analyse(&result->seen.pictures, period, &result->metrics, &result->findings);
	metrics_add_all(&result->metrics, &kept);
	metrics_finish(&kept);
	view_check_surfaces(result);
	if (samples->count > 0) {
		sample_metrics(samples, period, stream, result->lockstep, &result->metrics);
		view_check_window(result, period);
		host_checks(&result->seen, within_samples(period, samples), result->identity.host.cpu_count,
		            &result->findings);
		trends_judge_memory(samples_between(samples, period.from_ns, period.to_ns),
		                    &result->findings);
	}
	setup_check_renderer(run_result_surface(result), result->demands.requires_gpu, &result->findings);
	if (stream) {
		AUTO_SPILL double *intervals_ns = frame_intervals(stream, &result->window);
		judge_warmup(result);
		cap_checks(result, intervals_ns, period);
		judge_trend(result);
	}
}

void analysis_apply_allowances(struct run_result *result)
{
	for (size_t i = 0; i < result->findings.count; i++) {
		struct finding *finding = &result->findings.items[i];
		if (finding->severity == SEVERITY_NOTE ||
		    !strings_contain(&result->demands.allowed, finding->code))
			continue;
		finding->severity = SEVERITY_NOTE;
		finding_hint(finding, "--allow has made this a note.");
	}
}
