/* Reads a scenario's keys for the gate: its threshold, its metrics with their directions, and its budgets. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "suite/manifest_reader.h"

enum direction gate_rules_direction(const struct gate_rules *rules, const char *metric)
{
	if (strings_match(&rules->lower_is_better, metric))
		return LOWER_IS_BETTER;
	if (strings_match(&rules->higher_is_better, metric))
		return HIGHER_IS_BETTER;
	return metric_direction(metric);
}

/* Reads a number in the metric's own unit. For a time, a duration is accepted too. */
static bool read_limit(const char *metric, const json_t *value, double *limit, struct error *error)
{
	static const struct {
		const char *suffix;
		double ns;
	} units[] = {{"_ns", 1}, {"_us", 1e3}, {"_ms", 1e6}, {"_s", 1e9}};
	int64_t ns = 0;
	*limit = json_number_value(value);
	if (json_is_number(value))
		return true;
	for (size_t i = 0; json_is_string(value) && i < ARRAY_LENGTH(units); i++) {
		if (!string_ends_with(metric, units[i].suffix))
			continue;
		bool is_read = parse_duration(json_string_value(value), &ns, error);
		*limit = (double)ns / units[i].ns;
		return is_read;
	}
	return error_set(error, ERROR_INPUT,
	                 "it should be a number, for a time a duration such as \"12.5ms\", or {\"max\": …} "
	                 "or {\"min\": …}");
}

static bool add_budget(struct gate_rules *rules, const char *metric, const json_t *value, bool is_floor,
                       struct error *error)
{
	struct budget *budget = ARRAY_APPEND(rules->budgets, rules->budget_count);
	*budget = (struct budget){.metric = string_copy(metric), .is_floor = is_floor};
	return read_limit(metric, value, &budget->limit, error);
}

static bool read_budget(struct gate_rules *rules, const char *metric, const json_t *value,
                        struct error *error)
{
	const json_t *max = json_object_get(value, "max");
	const json_t *min = json_object_get(value, "min");
	if (!max && !min)
		return add_budget(rules, metric, value,
		                  gate_rules_direction(rules, metric) == HIGHER_IS_BETTER, error);
	if (json_object_size(value) > (size_t)(max != NULL) + (min != NULL))
		return error_set(error, ERROR_INPUT, "its keys are \"min\" and \"max\"");
	if (max && !add_budget(rules, metric, max, false, error))
		return false;
	if (min)
		return add_budget(rules, metric, min, true, error);
	return true;
}

static void read_threshold(const struct section *scenario, struct gate_rules *rules)
{
	json_t *value = section_value(scenario, "threshold");
	AUTO_FREE char *text = scalar_text(value);
	struct error error;
	rules->threshold = NAN;
	if (value && !parse_percent(text ? text : "", &rules->threshold, &error))
		section_refuse_error(scenario, "threshold", &error);
}

void manifest_read_gate(const struct section *scenario, struct gate_rules *rules)
{
	const char *metric = NULL;
	json_t *value = NULL;
	json_t *budgets = section_object(scenario, "budgets");
	struct error error;
	read_threshold(scenario, rules);
	section_list(scenario, "gate", &rules->metrics);
	section_list(scenario, "lower_is_better", &rules->lower_is_better);
	section_list(scenario, "higher_is_better", &rules->higher_is_better);
	for (size_t i = 0; i < rules->higher_is_better.count; i++) {
		if (strings_contain(&rules->lower_is_better, rules->higher_is_better.items[i]))
			section_refuse(scenario, "higher_is_better",
			               "\"%s\" is in both \"lower_is_better\" and \"higher_is_better\"",
			               rules->higher_is_better.items[i]);
	}
	json_object_foreach (budgets, metric, value) {
		bool is_framelabs =
			string_starts_with(metric, "frames/") || string_starts_with(metric, "process/");
		if (is_framelabs && !metric_check_name(metric, &error)) {
			section_refuse_error(scenario, "budgets", &error);
		} else if (!read_budget(rules, metric, value, &error)) {
			error_add_context(&error, "%s", metric);
			section_refuse_error(scenario, "budgets", &error);
		}
	}
}
