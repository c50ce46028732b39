#include "cli/same_work_options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "options/run_table.h"

/*
 * A name may hold a colon itself, so what follows the last one is a tolerance only if it begins as a number
 * does.
 */
static bool is_tolerance(const char *text)
{
	if (strchr(text, '/'))
		return false;
	return !*text || isdigit((unsigned char)*text) || strchr(".-+", *text);
}

static bool option_invariant(const struct option *option, const char *value, void *field, struct error *error)
{
	struct plan *plan = field;
	const char *colon = strrchr(value, ':');
	bool has_tolerance = colon && is_tolerance(colon + 1);
	struct invariant *rule = ARRAY_APPEND(plan->invariants, plan->invariant_count);
	char *unit = "";
	rule->metric = string_copy_part(value, has_tolerance ? (size_t)(colon - value) : strlen(value));
	rule->tolerance = has_tolerance ? strtod(colon + 1, &unit) : 0;
	rule->is_share = strcmp(unit, "%") == 0;
	rule->tolerance /= rule->is_share ? 100 : 1;
	bool is_malformed = has_tolerance && (unit == colon + 1 || (*unit && !rule->is_share));
	bool is_out_of_range = !isfinite(rule->tolerance) || rule->tolerance < 0;
	if (is_malformed || is_out_of_range)
		return error_set(error, ERROR_INPUT, "\"%s\" is not a tolerance such as 1%% or 20",
		                 colon + 1);
	if (!*rule->metric)
		return error_set(error, ERROR_INPUT, "the metric has no name");
	return true;
}

static bool complete_name(struct run_options *options, char **metric, struct error *error)
{
	bool is_score = strings_contain(&options->output.score_names, *metric);
	bool is_bare = !is_score && !metric_is_reserved(*metric);
	if (is_bare || (string_starts_with(*metric, "counter=") && !strchr(*metric, '/'))) {
		AUTO_FREE char *whole = string_format("%s%s/mean", is_bare ? "counter=" : "", *metric);
		string_replace(metric, whole);
	}
	run_options_need(options, *metric);
	if (is_score)
		return true;
	return metric_check_name(*metric, error);
}

bool invariants_complete(struct plan *plan, struct error *error)
{
	for (size_t i = 0; i < plan->invariant_count; i++) {
		if (!complete_name(&plan->options, &plan->invariants[i].metric, error))
			return error_add_context(error, "--invariant");
	}
	for (size_t i = 0; i < plan->shown.count; i++) {
		if (!complete_name(&plan->options, &plan->shown.items[i], error))
			return error_add_context(error, "--counter");
	}
	return true;
}

const struct option invariant_options[] = {
	{"invariant", "METRIC[:TOLERANCE]", option_invariant, 0,
         "A metric, or a counter's name, that must agree between the arms: exactly, or within such as 1% or "
         "20."},
	{0},
};
