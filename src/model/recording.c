#include "model/recording.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

const struct stream *recording_stream(const struct recording *recording)
{
	return streams_find(&recording->streams, recording->stream_id);
}

const struct surface *recording_surface(const struct recording *recording)
{
	return stream_surface_at_end(recording_stream(recording), &recording->window);
}

double recording_frame_ns(const struct recording *recording)
{
	if (recording->window.count == 0)
		return NAN;
	return (double)recording->window.total_ns / (double)recording->window.count;
}

void recording_note_exit(struct recording *recording, int status)
{
	if (WIFSIGNALED(status)) {
		recording->ending = ENDING_SIGNALLED;
		recording->signal_number = WTERMSIG(status);
	} else {
		recording->ending = ENDING_EXITED;
		recording->exit_code = WEXITSTATUS(status);
	}
}

void recording_finish(struct recording *recording)
{
	identity_finish(&recording->identity);
	free(recording->remote.via);
	free(recording->origin.path);
	free(recording->origin.tool);
	free(recording->origin.column);
	strings_finish(&recording->demands.allowed);
	free(recording->frame_on);
	run_evidence_finish(&recording->evidence);
	streams_finish(&recording->streams);
	observations_finish(&recording->seen);
	captures_finish(&recording->captures);
	free(recording->turns);
	free(recording->error_spans);
	strings_finish(&recording->observed);
	trace_finish(&recording->trace);
	segments_finish(&recording->segments);
	for (size_t i = 0; i < READING_SCOPE_COUNT; i++)
		metrics_finish(&recording->readings[i]);
	rankings_finish(&recording->rankings);
	findings_finish(&recording->causes);
	findings_finish(&recording->findings);
	findings_finish(&recording->late_findings);
	*recording = (struct recording){0};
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
