#include "model/captures.h"

#include <stdlib.h>

void moments_forget_occurrences(struct moments *moments)
{
	for (size_t i = 0; i < moments->occurrence_count; i++) {
		free(moments->occurrences[i].event);
		free(moments->occurrences[i].worst);
		metrics_finish(&moments->occurrences[i].metrics);
	}
	free(moments->occurrences);
	moments->occurrences = NULL;
	moments->occurrence_count = 0;
}

void moments_finish(struct moments *moments)
{
	moments_forget_occurrences(moments);
	for (size_t i = 0; i < moments->screenshot_count; i++)
		free(moments->screenshots[i].file);
	for (size_t i = 0; i < moments->visit_count; i++) {
		free(moments->visits[i].checkpoint);
		free(moments->visits[i].screenshot);
		metrics_finish(&moments->visits[i].counters);
	}
	free(moments->screenshots);
	free(moments->visits);
	*moments = (struct moments){0};
}
