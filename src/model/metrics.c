#include "model/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* clang-format off */
#define FRAME_TIME(name) {"frames/" name "_ns", {.per_frame = true}}
#define RARE_FRAME_TIME(name) {"frames/" name "_ns", {.per_frame = true, .is_rare = true}}
#define FRAME_TIMES(name) \
	FRAME_TIME(name "_mean"), FRAME_TIME(name "_median"), FRAME_TIME(name "_p95"), FRAME_TIME(name "_p99"), \
	RARE_FRAME_TIME(name "_p99.9"), RARE_FRAME_TIME(name "_max")
/* clang-format on */

static const struct {
	const char *name;
	struct metric_traits traits;
} catalogue[] = {
	{"frames/count", {.higher_is_better = true, .descriptive = true}},
	{"frames/warmup_ns", {.is_count = true, .descriptive = true}},
	{"frames/fps", {.higher_is_better = true, .per_frame = true}},
	FRAME_TIMES("interval"),
	{"frames/low1_fps", {.higher_is_better = true, .per_frame = true}},
	{"frames/low0.1_fps", {.higher_is_better = true, .per_frame = true, .is_rare = true}},
	FRAME_TIMES("cpu"),
	FRAME_TIMES("present"),
	{"frames/hitches", {.per_frame = true, .is_rare = true, .is_count = true}},
	{"process/wall_ns", {0}},
	{"process/cpu_ns", {0}},
	{"process/peak_rss_bytes", {0}},
};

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
	for (size_t i = 0; i < more->count; i++)
		metrics_set(metrics, more->items[i].name, more->items[i].value);
}

void metrics_finish(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++)
		free(metrics->items[i].name);
	free(metrics->items);
	*metrics = (struct metrics){0};
}

struct metric_traits metric_traits(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(catalogue); i++) {
		if (strcmp(catalogue[i].name, name) == 0)
			return catalogue[i].traits;
	}
	return (struct metric_traits){0};
}

bool metric_check_name(const char *name, struct error *error)
{
	const char *names[ARRAY_LENGTH(catalogue)];
	for (size_t i = 0; i < ARRAY_LENGTH(catalogue); i++) {
		names[i] = catalogue[i].name;
		if (strcmp(names[i], name) == 0)
			return true;
	}
	const char *closest = string_closest(name, names, ARRAY_LENGTH(names));
	error_set(error, ERROR_INPUT, "unknown metric \"%s\"", name);
	if (closest)
		return error_hint(error, "did you mean \"%s\"?", closest);
	return error_hint(error, "try frames/interval_mean_ns, frames/interval_p99_ns, frames/cpu_mean_ns or "
	                         "process/wall_ns; `framelab record --json` shows them all");
}

struct formatted metric_format(const char *name, double value)
{
	if (string_ends_with(name, "_ns"))
		return format_duration(value);
	if (string_ends_with(name, "_bytes"))
		return format_bytes(value);
	return format_number(value);
}
