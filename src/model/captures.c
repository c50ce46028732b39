#include "model/captures.h"

#include <stdlib.h>

static void finish_occurrences(struct captures *captures)
{
	for (size_t i = 0; i < captures->occurrence_count; i++) {
		free(captures->occurrences[i].event);
		free(captures->occurrences[i].worst);
		metrics_finish(&captures->occurrences[i].metrics);
	}
	free(captures->occurrences);
	captures->occurrences = NULL;
	captures->occurrence_count = 0;
}

void captures_finish(struct captures *captures)
{
	finish_occurrences(captures);
	for (size_t i = 0; i < captures->screenshot_count; i++)
		free(captures->screenshots[i].file);
	for (size_t i = 0; i < captures->visit_count; i++) {
		free(captures->visits[i].checkpoint);
		free(captures->visits[i].screenshot);
		metrics_finish(&captures->visits[i].counters);
	}
	free(captures->screenshots);
	free(captures->visits);
	*captures = (struct captures){0};
}
