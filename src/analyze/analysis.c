#include "analyze/analysis.h"

#include <math.h>
#include <string.h>

#include "analyze/cap.h"
#include "analyze/frame_metrics.h"
#include "analyze/host_checks.h"
#include "analyze/pacing.h"
#include "analyze/pictures.h"
#include "analyze/sample_metrics.h"
#include "analyze/setup_checks.h"
#include "analyze/trends.h"
#include "analyze/view_checks.h"
#include "base/memory.h"
#include "base/spill.h"

/*
 * Enough to have been a scene, and not just some shaders being compiled. The share is of the measured time.
 */
#define LONG_WARMUP_NS 5e8
#define LONG_WARMUP_SHARE 0.33
/* Of all cores, and what other processes have of that. */
#define STARVED_SHARE 0.9
#define STARVING_CORES 0.5
/* Times the median frame. A few missed refreshes are still a cap at work. */
#define STALL_FACTOR 4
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
	if (result->ending == ENDING_EXITED || result->ending == ENDING_SIGNALLED ||
	    result->ending == ENDING_UNFINISHED)
		period.to_ns = stream->frames[window->end - 1].end_ns;
	return period;
}

static struct period within_samples(struct period period, const struct samples *samples)
{
	return (struct period){MAX(period.from_ns, samples->items[0].time_ns),
	                       MIN(period.to_ns, samples->items[samples->count - 1].time_ns)};
}

/* The share of the measured time in which the presenting thread waited inside a stall. */
static double stalled_share(const struct run_result *result)
{
	const struct frame *frames = run_result_stream(result)->frames;
	double median_ns = metrics_value(&result->metrics, "frames/interval_median_ns");
	double stalled_ns = 0;
	for (size_t i = result->window.first; i < result->window.end; i++) {
		if (!frames[i].settling && frames[i].cpu_ns != FRAME_ABSENT &&
		    (double)frames[i].interval_ns > STALL_FACTOR * median_ns)
			stalled_ns += fmax(
				(double)frames[i].interval_ns - fmax((double)frames[i].cpu_ns, median_ns), 0);
	}
	return stalled_ns / (double)MAX(result->window.total_ns, 1);
}

static struct load load_of(const struct run_result *result, struct period period)
{
	static const size_t workers[] = {FIELD_PROCESS + TREE_CPU_NS, FIELD_ALSO + TREE_CPU_NS,
	                                 FIELD_DISPLAY_CPU_NS};
	const struct metrics *metrics = &result->metrics;
	const struct surface *surface = run_result_surface(result);
	struct span span = samples_between(&result->seen.samples, period.from_ns, period.to_ns);
	double frame_ns = metrics_value(metrics, METRIC_DEFAULT);
	struct load load = {
		.thread = metrics_value(metrics, "frames/cpu_mean_ns") / frame_ns,
		.gpu = fmax(metrics_value(metrics, "gpu/busy_per_frame_ns") / frame_ns,
	                    metrics_value(metrics, "gpu/utilization_median_share")),
		.has_vsync = surface->has_swap_interval && surface->swap_interval != 0,
	};
	load.is_page = stream_is_of_page(run_result_stream(result));
	if (load.is_page)
		load.thread = 1 - metrics_value(metrics, "frames/present_mean_ns") / frame_ns;
	load.is_starved = span_rate(span, FIELD_HOST_BUSY_NS) >=
	                          STARVED_SHARE * (double)result->identity.host.cpu_count &&
	                  span_rate(span, FIELD_HOST_OTHER_NS) >= STARVING_CORES;
	if (renderer_is_software(surface->renderer))
		load.gpu = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(workers); i++)
		load.cpu_cores +=
			fmax(span_change(span, workers[i]), 0) / span_change(span, FIELD_RUNNING_NS);
	/* Too short to have samples. Whatever the thread waited for in present may have been work. */
	if (!isfinite(load.cpu_cores))
		load.cpu_cores =
			load.thread + fmax(metrics_value(metrics, "frames/present_mean_ns"), 0) / frame_ns;
	/* Waiting in a few long frames is no sign of a cap on the others, and no headroom. */
	double running_share = isnan(load.thread) || load.is_page ? 1 : 1 - stalled_share(result);
	load.thread /= running_share;
	load.cpu_cores /= running_share;
	load.gpu /= running_share;
	return load;
}

static void judge_cap(struct run_result *result, const double *intervals_ns, struct period period)
{
	struct load load = load_of(result, period);
	struct cap cap = cap_detect(intervals_ns, result->window.count, &load);
	bool is_known = result->window.count >= CAP_LEAST_FRAMES && !cap.is_obscured;
	result->authority.cap = cap.is_capped ? CAP_CAPPED : is_known ? CAP_UNCAPPED : CAP_UNKNOWN;
	if (cap.is_possible) {
		result->authority.cap = CAP_POSSIBLE;
		finding_hint(findings_add(&result->findings, "frame_cap", SEVERITY_NOTE,
		                          "Frames are steady at %s Hz while the CPU mostly waits: for a cap, "
		                          "or for the GPU, which could not be sampled.",
		                          format_number(1e9 / cap.period_ns).text),
		             "If a smaller window leaves the rate as it is, it is a cap. `framelab doctor` "
		             "says what GPU sampling needs.");
	}
	if (!cap.is_capped)
		return;
	struct text message = {0};
	metrics_set(&result->metrics, "frames/cap_hz", 1e9 / cap.period_ns);
	metrics_set(&result->metrics, "frames/headroom_share", cap.headroom);
	text_printf(&message, "Frame times sit on a cap of %s Hz", format_number(1e9 / cap.period_ns).text);
	if (cap.missed_share > 0)
		text_printf(&message, ", which %s of the frames missed",
		            format_percent(cap.missed_share).text);
	text_add(&message, ", so they do not show how fast the program could draw. ");
	if (isnan(load.thread))
		text_add(&message, "The log does not show the headroom.");
	else if (isnan(cap.headroom))
		text_add(&message, "The headroom is unknown, as the presenting thread hardly sleeps.");
	else
		text_printf(&message, "The headroom is about %.0f%% of each frame%s.", cap.headroom * 100,
		            isnan(load.gpu) ? " on the CPU; the GPU's is unknown" : "");
	finding_hint(
		findings_add(&result->findings, "frame_cap", SEVERITY_NOTE, "%s", text_string(&message)),
		"Compare CPU time, GPU time or energy instead (--metric process/cpu_per_frame_ns, "
		"gpu/busy_per_frame_ns or gpu/energy_per_frame_j), or lift the cap with --no-vsync or the "
		"program's own setting.");
	text_finish(&message);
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
		finding_hint(findings_add(&result->findings, "long_warmup", SEVERITY_NOTE,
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
	       string_starts_with(name, "window/");
}

static void forget(struct run_result *result, struct metrics *kept)
{
	static const char *const of_frames[] = {
		"frame_cap", "decay", "long_warmup", "renderer_changed", "software_renderer", "virtual_gpu"};
	static const char *const of_samples[] = {"memory_growth", "resolution_changed", "window_hidden",
	                                         "focus_lost",    "black_frames",       "watch_overrun"};
	for (size_t i = 0; i < ARRAY_LENGTH(of_frames); i++)
		findings_remove(&result->findings, of_frames[i]);
	/* Without host.csv, what the samples showed cannot be found again. */
	for (size_t i = 0; result->seen.samples.count > 0 && i < ARRAY_LENGTH(of_samples); i++)
		findings_remove(&result->findings, of_samples[i]);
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
		judge_cap(result, intervals_ns, period);
		trends_judge_frames(intervals_ns, result->window.count, &result->findings);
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
