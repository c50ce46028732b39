#include "model/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static struct metric *find(const struct metrics *metrics, const char *name)
{
	for (size_t i = 0; i < metrics->count; i++) {
		if (strcmp(metrics->items[i].name, name) == 0)
			return &metrics->items[i];
	}
	return NULL;
}

void metrics_set(struct metrics *metrics, const char *name, double value)
{
	struct metric *metric = find(metrics, name);
	if (!isfinite(value))
		return;
	if (!metric) {
		metric = ARRAY_APPEND(metrics->items, metrics->count);
		metric->name = string_copy(name);
	}
	metric->value = value;
}

void metrics_set_under(struct metrics *metrics, const char *prefix, const char *figure, double value)
{
	AUTO_FREE char *name = string_format("%s%s", prefix, figure);
	metrics_set(metrics, name, value);
}

bool metrics_get(const struct metrics *metrics, const char *name, double *value)
{
	const struct metric *metric = find(metrics, name);
	if (metric)
		*value = metric->value;
	return metric != NULL;
}

double metrics_value(const struct metrics *metrics, const char *name)
{
	const struct metric *metric = find(metrics, name);
	return metric ? metric->value : NAN;
}

void metrics_add_all(struct metrics *metrics, const struct metrics *more)
{
	bool was_empty = metrics->count == 0;
	for (size_t i = 0; i < more->count; i++) {
		if (was_empty)
			metrics_append(metrics, more->items[i].name, more->items[i].value);
		else
			metrics_set(metrics, more->items[i].name, more->items[i].value);
	}
}

void metrics_append(struct metrics *metrics, const char *name, double value)
{
	if (isfinite(value))
		*ARRAY_APPEND(metrics->items, metrics->count) =
			(struct metric){.name = string_copy(name), .value = value};
}

void metrics_remove(struct metrics *metrics, const char *name)
{
	struct metric *metric = find(metrics, name);
	if (!metric)
		return;
	free(metric->name);
	memmove(metric, metric + 1, (size_t)(metrics->items + --metrics->count - metric) * sizeof(*metric));
}

void metrics_finish(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++)
		free(metrics->items[i].name);
	free(metrics->items);
	*metrics = (struct metrics){0};
}
