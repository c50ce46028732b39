#include "result/run_json_alone.h"

static bool comes_from_analysis(const char *name)
{
	if (string_starts_with(name, "host/"))
		return !metric_comes_from_beside(name);
	if (string_starts_with(name, "frames/"))
		return probe_of_metric(name) == PROBE_COUNT;
	if (string_starts_with(name, "gpu/") || string_starts_with(name, "also/") ||
	    string_starts_with(name, "window/"))
		return true;
	return string_starts_with(name, METRIC_OF_SCENE) ||
	       string_equal(name, METRIC_PROCESS_CPU_PER_FRAME_NS);
}

static enum reading_scope scope_of(const char *name)
{
	if (string_starts_with(name, "around=") || string_equal(name, METRIC_LOAD) ||
	    string_equal(name, METRIC_LOADING_FRAME))
		return READINGS_OF_STREAM;
	if (metric_is_of_trace(name) && !string_starts_with(name, "checkpoint="))
		return READINGS_OF_TRACE;
	if (probe_of_metric(name) != PROBE_COUNT || metric_comes_from_beside(name) ||
	    string_starts_with(name, "browser/"))
		return READINGS_OF_FRAMES;
	return READINGS_OF_RUN;
}

/* A run's own frames all come after its first sample. Those of --frames-from count from the start of their
 * log. */
static bool has_frames_of_another_clock(const struct recording *recording)
{
	const struct stream *stream = recording_stream(recording);
	const struct samples *samples = &recording->seen.samples;
	if (!stream || stream->frame_count == 0 || samples->count == 0)
		return false;
	return stream->frames[0].end_ns < samples->items[0].time_ns;
}

void recording_complete_from_result(struct recording *recording, const struct run_result *stored)
{
	recording->has_external_frames = has_frames_of_another_clock(recording);
	for (size_t i = 0; i < stored->metrics.count; i++) {
		const struct metric *metric = &stored->metrics.items[i];
		if (!comes_from_analysis(metric->name))
			metrics_append(&recording->readings[scope_of(metric->name)], metric->name,
			               metric->value);
	}
	findings_add_all(&recording->findings, &stored->findings);
	findings_remove_flagged(&recording->findings, FINDING_FROM_FRAMES);
	if (recording->streams.count > 0)
		findings_remove_flagged(&recording->findings, FINDING_FROM_LENGTH);
	/* Without host.csv, what the samples showed cannot be found again. */
	if (recording->seen.samples.count > 0)
		findings_remove_flagged(&recording->findings, FINDING_FROM_SAMPLES);
	if (findings_find(&recording->findings, FINDING_INCOMPLETE)) {
		findings_adopt(&recording->causes, findings_find(&stored->findings, FINDING_INCOMPLETE),
		               SEVERITY_INVALID, NULL);
		findings_remove(&recording->findings, FINDING_INCOMPLETE);
	}
}
