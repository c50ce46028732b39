#include "run/stored.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/analysis.h"
#include "analyze/frames/pacing.h"
#include "analyze/frames/scenes.h"
#include "analyze/frames/window.h"
#include "analyze/trace/trace_metrics.h"
#include "analyze/validity.h"
#include "base/file.h"
#include "base/memory.h"
#include "formats/csv/frames_csv.h"
#include "formats/csv/samples_csv.h"
#include "formats/json/run_json.h"
#include "formats/trace/files.h"

static void measure_again(struct run_result *result, const struct stream *stream)
{
	if (stream) {
		result->stream_id = stream->id;
		scenes_bound_warmup(&result->segments, &result->length);
		result->window = window_choose(stream, &result->length, true);
	}
	analysis_run(result);
	if (stream)
		validity_judge_again(result);
	analysis_apply_allowances(result);
}

static bool read_samples(const char *folder, bool may_be_cut, struct observations *seen, struct error *error)
{
	AUTO_FREE char *samples = path_join(folder, HOST_CSV);
	AUTO_FREE char *pictures = path_join(folder, WINDOW_CSV);
	return (!file_exists(samples) || host_csv_read(samples, may_be_cut, &seen->samples, error)) &&
	       (!file_exists(pictures) || window_csv_read(pictures, may_be_cut, &seen->pictures, error));
}

/* They are of the stream that was measured. */
static void forget_windows(struct run_result *result)
{
	captures_forget_occurrences(&result->captures);
	for (size_t i = result->metrics.count; i-- > 0;) {
		if (string_starts_with(result->metrics.items[i].name, "around="))
			metrics_remove(&result->metrics, result->metrics.items[i].name);
	}
}

/* What the probes counted is kept only as sums, which are those of other frames now. */
static void forget_probes(struct run_result *result)
{
	rankings_finish(&result->rankings);
	for (size_t i = result->metrics.count; i-- > 0;) {
		if (probe_of_metric(result->metrics.items[i].name) != PROBE_COUNT)
			metrics_remove(&result->metrics, result->metrics.items[i].name);
	}
}

/* For a run that framelab did not finish, or another of its streams. There are no pictures to go by. */
static void find_scenes_again(struct run_result *result, struct stream *stream)
{
	struct step_finder finder = {0};
	struct scene_evidence evidence = {
		.stream = stream,
		.finder = &finder,
		.snapshots = &(struct snapshots){0},
		.samples = &result->seen.samples,
		.trusts_memory = !result->probes,
	};
	step_finder_update(&finder, stream);
	step_finder_end(&finder, stream);
	scenes_find(&evidence, &result->segments);
	step_finder_finish(&finder);
	if (!result->length.skips_loading)
		return;
	result->length.skipped_frames = scenes_loading_presents(&result->segments);
	scenes_exclude_loading(stream, &result->segments, true);
}

static bool revise(struct run_result *result, const struct run_revision *revision, struct error *error)
{
	const struct stream *stream = run_result_stream(result);
	if (revision->stream || !stream)
		stream = streams_select(&result->streams, revision->stream);
	if (!stream && revision->stream) {
		AUTO_FREE char *list = streams_list(&result->streams);
		error_set(error, ERROR_INPUT, "no stream matches --stream %s", revision->stream);
		return error_hint(error, "%s%s", *list ? "the streams are " : "this run has no frames", list);
	}
	/* Where another count of frames ended the run, this one is taken as far as it goes. */
	if (result->ending == ENDING_LENGTH_REACHED || stream != run_result_stream(result))
		result->length.lenient = true;
	if (stream != run_result_stream(result))
		forget_windows(result);
	if (revision->has_warmup || stream != run_result_stream(result))
		forget_probes(result);
	if (revision->has_warmup) {
		if (result->length.skips_loading)
			result->length.skipped_frames = 0;
		result->length.skips_loading = false;
		result->length.has_warmup = true;
		result->length.warmup_frames = revision->warmup_frames;
	}
	if (stream && (stream != run_result_stream(result) || result->ending == ENDING_UNFINISHED)) {
		metrics_remove(&result->metrics, METRIC_LOAD);
		metrics_remove(&result->metrics, METRIC_LOADING_FRAME);
		find_scenes_again(result, streams_find(&result->streams, stream->id));
	}
	if (revision->frame_budget_ns)
		result->demands.frame_budget_ns = revision->frame_budget_ns;
	measure_again(result, stream);
	return true;
}

/* Without the trace, the figures of its scopes would be those of other frames. */
static bool measure_trace_again(const char *folder, struct run_result *result, struct error *error)
{
	AUTO_FREE char *path = path_join(folder, RUN_TRACE);
	struct trace trace = {0};
	size_t count = result->metrics.count;
	trace_metrics_forget(&result->metrics);
	if (result->metrics.count == count || !file_exists(path))
		return true;
	bool is_read = trace_read(path, false, &trace, error);
	if (is_read && !trace.is_cut)
		trace_metrics(&trace, &(struct strings){0}, result);
	trace_finish(&trace);
	return is_read;
}

bool run_load(const json_t *document, const char *path, const struct run_revision *revision,
              struct run_result *result, bool *revised, struct error *error)
{
	struct measured_range range;
	if (!run_from_json(document, result, &range, error))
		return error_add_context(error, "%s", path);
	AUTO_FREE char *folder = path_parent(path);
	AUTO_FREE char *frames = path_join(folder, FRAMES_CSV);
	bool unfinished = result->ending == ENDING_UNFINISHED;
	*revised = unfinished || revision->stream || revision->has_warmup || revision->frame_budget_ns;
	/* run.json is often passed on alone, and has every figure. */
	if (!*revised && (!file_exists(frames) || result->origin.tool))
		return true;
	if (!frames_csv_read(frames, unfinished, &result->streams, error))
		return false;
	struct stream *stream = streams_find(&result->streams, result->stream_id);
	bool is_whole = false;
	double count = metrics_value(&result->metrics, "frames/count");
	if (stream) {
		result->window = window_between(stream, range.first, range.last);
		is_whole = count == (double)result->window.count;
	}
	/* frames.csv is written before it is known which frames are those of a loading screen. */
	if (stream && !is_whole && result->length.skips_loading) {
		size_t loading = scenes_count_loading(stream, &result->window, &result->segments);
		is_whole = count == (double)(result->window.count - loading);
		if (!revision->has_warmup)
			scenes_exclude_loading(stream, &result->segments, true);
		result->window = window_between(stream, range.first, range.last);
	}
	if (!isnan(count) && !is_whole) {
		error_set(error, ERROR_INPUT, "%s has %zu of the %.0f measured frames", frames,
		          result->window.count, count);
		return error_hint(error, "it was cut or edited; without it, the figures in " RUN_JSON
		                         " are still shown");
	}
	/* The same frames are measured, so nothing else may change. */
	if (revision->frame_budget_ns && !unfinished && !revision->stream && !revision->has_warmup) {
		result->demands.frame_budget_ns = revision->frame_budget_ns;
		if (stream)
			pacing_metrics(stream, &result->window, revision->frame_budget_ns, &result->metrics);
		return true;
	}
	return !*revised || (read_samples(folder, unfinished, &result->seen, error) &&
	                     revise(result, revision, error) && measure_trace_again(folder, result, error));
}
