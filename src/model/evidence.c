#include "model/evidence.h"

#include <stdlib.h>

const char *const blocker_names[BLOCKER_COUNT] = {
	[BLOCKER_NONE] = "none",       [BLOCKER_STATIC] = "static",           [BLOCKER_32_BIT] = "32_bit",
	[BLOCKER_SETUID] = "setuid",   [BLOCKER_ENVIRONMENT] = "environment", [BLOCKER_FILES] = "files",
	[BLOCKER_CHANNEL] = "channel",
};

void run_evidence_finish(struct run_evidence *evidence)
{
	free(evidence->metric);
	strings_finish(&evidence->needed_metrics);
	free(evidence->stream_selector);
	free(evidence->parser_name);
	free(evidence->unmet_start);
	free(evidence->last_output);
	free(evidence->barred_executable);
	free(evidence->library_folder);
	free(evidence->display_problem);
	free(evidence->watch_problem);
	free(evidence->page_awaited);
	*evidence = (struct run_evidence){0};
}
