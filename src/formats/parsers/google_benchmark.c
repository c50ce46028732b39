/* Google Benchmark's JSON: NAME/real_time_ns, NAME/cpu_time_ns and each counter. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/parsers/parsers.h"
#include "stats/summary.h"

static const char *text_of(const json_t *row, const char *key)
{
	return json_string_value(json_object_get(row, key));
}

/* Single runs are best; --benchmark_report_aggregates_only leaves only their median. 0 is of no use. */
static int rank_of(const json_t *row)
{
	if (!string_equal(text_of(row, "run_type"), "aggregate"))
		return 3;
	if (string_equal(text_of(row, "aggregate_name"), "median"))
		return 2;
	if (string_equal(text_of(row, "aggregate_name"), "mean"))
		return 1;
	return 0;
}

static double nanoseconds_in(const char *unit)
{
	if (!unit || string_equal(unit, "ns"))
		return 1;
	if (string_equal(unit, "us"))
		return 1e3;
	if (string_equal(unit, "ms"))
		return 1e6;
	if (string_equal(unit, "s"))
		return 1e9;
	return 0;
}

static bool is_bookkeeping(const char *key)
{
	return string_ends_with(key, "_index") || string_equal(key, "repetitions") ||
	       string_equal(key, "threads") || string_equal(key, "iterations");
}

/* `ranks` maps each benchmark to the rank of the rows that its values come from. */
static bool add_row(const json_t *row, struct map *ranks, struct summaries *repeats, struct error *error)
{
	const char *name = text_of(row, "run_name") ? text_of(row, "run_name") : text_of(row, "name");
	double unit_ns = nanoseconds_in(text_of(row, "time_unit"));
	const char *key = NULL;
	json_t *value = NULL;
	uint32_t rank = (uint32_t)rank_of(row);
	if (json_is_true(json_object_get(row, "error_occurred")))
		return error_set(error, ERROR_WORKLOAD, "%s failed: %s", name ? name : "a benchmark",
		                 text_of(row, "error_message") ? text_of(row, "error_message")
		                                               : "it does not say why");
	if (rank == 0 || json_is_true(json_object_get(row, "skipped")))
		return true;
	if (!name || unit_ns == 0 || !json_is_number(json_object_get(row, "real_time")))
		return error_set(error, ERROR_WORKLOAD,
		                 "a benchmark lacks its name, its real_time or a known time_unit");
	uint32_t *best = map_slot(ranks, hash_bytes(name, strlen(name)));
	bool is_better = *best == MAP_ABSENT || rank > *best;
	*best = is_better ? rank : *best;
	json_object_foreach ((json_t *)row, key, value) {
		bool is_time = string_equal(key, "real_time") || string_equal(key, "cpu_time");
		if (!json_is_number(value) || is_bookkeeping(key) || rank < *best)
			continue;
		AUTO_FREE char *metric = string_format("%s/%s%s", name, key, is_time ? "_ns" : "");
		double figure = json_number_value(value) * (is_time ? unit_ns : 1);
		if (is_better && isfinite(figure))
			summaries_get(repeats, metric)->count = 0;
		summaries_add(repeats, metric, figure);
	}
	return true;
}

bool google_benchmark_gather(const json_t *document, struct summaries *repeats, struct error *error)
{
	struct map ranks = {0};
	const json_t *rows = json_object_get(document, "benchmarks");
	bool is_read = true;
	for (size_t i = 0; is_read && i < json_array_size(rows); i++)
		is_read = add_row(json_array_get(rows, i), &ranks, repeats, error);
	map_finish(&ranks);
	return is_read;
}

bool google_benchmark_read(const json_t *document, struct parsed *parsed, struct error *error)
{
	struct summaries repeats = {0};
	bool is_read = google_benchmark_gather(document, &repeats, error);
	for (size_t i = 0; is_read && i < repeats.count; i++)
		is_read = parsed_add(parsed, "", repeats.items[i].name,
		                     summary_select(repeats.items[i].samples, repeats.items[i].count, 500),
		                     error);
	summaries_finish(&repeats);
	return is_read;
}
