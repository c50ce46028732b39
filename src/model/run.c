#include "model/run.h"

#include <stdlib.h>

const struct stream *run_result_stream(const struct run_result *result)
{
	return streams_find(&result->streams, result->stream_id);
}

const struct surface *run_result_surface(const struct run_result *result)
{
	static const struct stream none;
	const struct stream *stream = run_result_stream(result);
	size_t end = result->window.end;
	if (!stream)
		stream = &none;
	return stream_surface_at(
		stream, end > 0 && end <= stream->frame_count ? stream->frames[end - 1].number : UINT64_MAX);
}

void run_result_finish(struct run_result *result)
{
	free(result->remote.via);
	identity_finish(&result->identity);
	streams_finish(&result->streams);
	free(result->frame_on);
	strings_finish(&result->demands.allowed);
	observations_finish(&result->seen);
	rankings_finish(&result->rankings);
	segments_finish(&result->segments);
	captures_finish(&result->captures);
	pacing_finish(&result->pacing);
	free(result->origin.path);
	free(result->origin.tool);
	free(result->origin.column);
	strings_finish(&result->observed);
	metrics_finish(&result->metrics);
	findings_finish(&result->findings);
	*result = (struct run_result){0};
}

const char *const ending_names[ENDING_COUNT] = {
	[ENDING_UNFINISHED] = "unfinished",
	[ENDING_EXITED] = "exited",
	[ENDING_SIGNALLED] = "signalled",
	[ENDING_LENGTH_REACHED] = "length_reached",
	[ENDING_TIMEOUT] = "timeout",
	[ENDING_HANG] = "hang",
	[ENDING_NEVER_PRESENTED] = "never_presented",
	[ENDING_NEVER_STARTED] = "never_started",
	[ENDING_INTERRUPTED] = "interrupted",
	[ENDING_ABANDONED] = "abandoned",
	[ENDING_IMPORTED] = "imported",
	[ENDING_PAGE_FAILED] = "page_failed",
	[ENDING_DISCONNECTED] = "disconnected",
};
