#include "model/history.h"

#include <stdlib.h>

void history_finish(struct history *history)
{
	for (size_t i = 0; i < history->night_count; i++) {
		free(history->nights[i].started);
		free(history->nights[i].commit);
	}
	for (size_t i = 0; i < history->series_count; i++) {
		struct series *series = &history->series[i];
		free(series->lane);
		free(series->scenario);
		free(series->metric);
		free(series->values);
		free(series->nights);
		free(series->history_changes);
	}
	free(history->nights);
	free(history->series);
	*history = (struct history){0};
}
