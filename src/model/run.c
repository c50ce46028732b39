#include "model/run.h"

void run_result_init(struct run_result *result, const struct recording *recording)
{
	*result = (struct run_result){
		.recording = recording,
		.stream_id = recording->stream_id,
		.window = recording->window,
		.length = recording->length,
		.frame_budget_ns = recording->demands.frame_budget_ns,
		.authority = recording->authority,
		.captures = recording->captures,
		.rankings = recording->rankings,
	};
	segments_add_all(&result->segments, &recording->segments, NULL);
}

const struct stream *run_result_stream(const struct run_result *result)
{
	if (result->remarked.id)
		return &result->remarked;
	return streams_find(&result->recording->streams, result->stream_id);
}

const struct surface *run_result_surface(const struct run_result *result)
{
	return stream_surface_at_end(run_result_stream(result), &result->window);
}

void run_result_finish(struct run_result *result)
{
	stream_free_frames(&result->remarked);
	segments_finish(&result->segments);
	pacing_finish(&result->pacing);
	metrics_finish(&result->metrics);
	findings_finish(&result->findings);
	*result = (struct run_result){0};
}
