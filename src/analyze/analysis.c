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
#include "analyze/host/page_checks.h"
#include "analyze/host/sample_metrics.h"
#include "analyze/host/setup_checks.h"
#include "analyze/host/view_checks.h"
#include "analyze/readings.h"
#include "analyze/selection.h"
#include "analyze/validity.h"
#include "base/memory.h"
#include "base/values.h"

/* A warm-up is long if it could have been a scene. The share is of the measured time. */
#define LONG_WARMUP_NS 5e8
#define LONG_WARMUP_SHARE 0.33
/* A run that goes on for longer after its last measured frame was looking for a later scene. */
#define RAN_ON_NS (300 * MILLISECOND_NS)
enum {
	LONG_WARMUP_FRAMES = 10
};

/*
 * Returns the time from the first measured frame to the last. If framelab ended the program, the period goes
 * on until then, but only for RAN_ON_NS in a run that was looking for a later scene.
 */
static struct period measured_period(const struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	const struct frame_span *window = &result->window;
	struct period period = {result->recording->measured_from_ns, INT64_MAX};
	if (!stream || window->count == 0)
		return period;
	period.from_ns = stream->frames[window->first].end_ns - stream->frames[window->first].interval_ns;
	int64_t last_ns = stream->frames[window->end - 1].end_ns;
	bool ran_on = stream->frames[stream->frame_count - 1].end_ns - last_ns > RAN_ON_NS &&
	              !result->recording->lockstep;
	if (result->recording->ending == ENDING_EXITED || result->recording->ending == ENDING_SIGNALLED ||
	    result->recording->ending == ENDING_UNFINISHED || result->length.is_range)
		period.to_ns = last_ns;
	else if (ran_on)
		period.to_ns = last_ns + RAN_ON_NS;
	return period;
}

static struct period within_samples(struct period period, const struct samples *samples)
{
	return (struct period){.from_ns = MAX(period.from_ns, samples->items[0].time_ns),
	                       .to_ns = MIN(period.to_ns, samples->items[samples->count - 1].time_ns)};
}

/* Looks for decay within the longest scene alone, because a heavier scene after a lighter one is no decay. */
static void judge_trend(struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	struct frame_span scene = scenes_longest(stream, &result->window, &result->segments);
	size_t third = (scene.end - scene.first) / 3;
	if (third == 0)
		return;
	struct work_level early = work_level_of(stream, scene.first, scene.first + third);
	struct work_level late = work_level_of(stream, scene.end - third, scene.end);
	AUTO_VALUES struct values intervals_ns = frame_intervals(stream, &scene);
	trends_judge_frames(intervals_ns.items, scene.count, late.vertices / early.vertices - 1,
	                    &result->findings);
}

/*
 * Reports a detected warm-up that is long enough to have been part of the workload. It does not report a few
 * slow frames in which shaders compile, a skipped loading screen, or a warm-up that the user has set.
 */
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

static void measure_frames(struct run_result *result)
{
	const struct recording *recording = result->recording;
	const struct stream *stream = run_result_stream(result);
	frame_metrics_compute(stream, &result->window, &result->metrics);
	scenes_mark_measured(stream, &result->window, &result->segments);
	scenes_measure(stream, &result->window, &result->segments, recording->delay_ns, &result->metrics);
	if (result->window.count > 0 && !recording->origin.tool && !recording->has_external_frames)
		metrics_set(&result->metrics, METRIC_SPAN,
		            (double)(result->window.total_ns + result->window.discarded_ns));
	pacing_metrics(stream, &result->window, result->frame_budget_ns, &result->metrics);
	pacing_describe(stream, &result->window, &recording->seen.samples, &result->pacing);
}

static void judge_samples(struct run_result *result, struct period period)
{
	const struct recording *recording = result->recording;
	const struct samples *samples = &recording->seen.samples;
	sample_metrics(&recording->seen, period, run_result_stream(result), recording->lockstep,
	               &result->metrics);
	view_check_window(result, period);
	host_checks(&recording->seen, within_samples(period, samples), recording->identity.host.cpu_count,
	            &result->findings);
	trends_judge_memory(samples_between(samples, period.from_ns, period.to_ns), &result->findings);
}

static void measure_and_check(struct run_result *result, bool is_reselected)
{
	const struct recording *recording = result->recording;
	const struct stream *stream = run_result_stream(result);
	struct period period = measured_period(result);
	if (stream)
		measure_frames(result);
	pictures_analyse(&recording->seen.pictures, period, &result->metrics, &result->findings);
	readings_take_of_run(result);
	view_check_surfaces(result);
	if (recording->seen.samples.count > 0)
		judge_samples(result, period);
	setup_check_renderer(run_result_surface(result), recording->demands.requires_gpu, &result->findings);
	if (stream) {
		AUTO_VALUES struct values intervals_ns = frame_intervals(stream, &result->window);
		judge_warmup(result);
		cap_checks(result, intervals_ns.items, period);
		judge_trend(result);
	}
	readings_take_of_frames(result, is_reselected);
	page_checks(result);
	/* The probes' rows are in the program's memory. */
	if (recording->probes & TALLYING_PROBES)
		findings_remove(&result->findings, FINDING_MEMORY_GROWTH);
}

/* A log's frames are on another clock than the samples, so the two are analysed apart. */
static void measure_with_external_frames(struct run_result *result, bool is_reselected)
{
	const struct recording *recording = result->recording;
	struct run_result of_samples = {.recording = recording, .authority = recording->authority};
	measure_and_check(&of_samples, is_reselected);
	const struct stream *stream = run_result_stream(result);
	bool has_every_frame = stream && !recording->has_sampled_frames;
	if (!is_reselected)
		metrics_add_all(&result->metrics, &recording->readings[READINGS_OF_LOG]);
	else if (has_every_frame)
		frame_metrics_compute(stream, &result->window, &result->metrics);
	if (has_every_frame) {
		pacing_metrics(stream, &result->window, result->frame_budget_ns, &result->metrics);
		pacing_describe(stream, &result->window, &(struct samples){0}, &result->pacing);
	}
	metrics_add_all(&result->metrics, &of_samples.metrics);
	findings_add_all(&result->findings, &of_samples.findings);
	run_result_finish(&of_samples);
}

/* How the run ended explains the rest, so that comes first. */
static void judge(struct run_result *result, bool is_reselected)
{
	const struct recording *recording = result->recording;
	struct findings of_checks = result->findings;
	result->findings = (struct findings){0};
	if (recording->ending == ENDING_ABANDONED) {
		validity_note_abandoned(result);
		findings_finish(&of_checks);
		return;
	}
	findings_add_all(&result->findings, &recording->causes);
	if (recording->has_evidence)
		validity_judge(result);
	bool has_judged_frames = recording->has_evidence && !recording->has_external_frames;
	if (!has_judged_frames && is_reselected && run_result_stream(result))
		validity_judge_frames_alone(result);
	findings_add_all(&result->findings, &of_checks);
	findings_finish(&of_checks);
	findings_add_all(&result->findings, &recording->findings);
	analysis_apply_allowances(result);
	if (findings_status(&result->findings) == SEVERITY_INVALID || recording->ending == ENDING_INTERRUPTED)
		return;
	readings_take_of_program(result);
	if (recording->evidence.refuses_software)
		setup_check_adapter(result);
	analysis_apply_allowances(result);
	validity_need_metrics(result);
}

void analyze_run(const struct recording *recording, const struct analysis_options *options,
                 struct run_result *result)
{
	bool is_reselected = selection_differs(recording, options);
	run_result_init(result, recording);
	if (options->frame_budget_ns)
		result->frame_budget_ns = options->frame_budget_ns;
	selection_choose(options, result);
	if (recording->has_external_frames)
		measure_with_external_frames(result, is_reselected);
	else
		measure_and_check(result, is_reselected);
	judge(result, is_reselected);
}

void analysis_apply_allowances(struct run_result *result)
{
	for (size_t i = 0; i < result->findings.count; i++) {
		struct finding *finding = &result->findings.items[i];
		if (finding->severity == SEVERITY_NOTE ||
		    !strings_contain(&result->recording->demands.allowed, finding->code))
			continue;
		finding->severity = SEVERITY_NOTE;
		finding_hint(finding, "--allow has made this a note.");
	}
}
