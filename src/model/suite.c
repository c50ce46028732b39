#include "model/suite.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/metrics.h"

const char *const scenario_status_names[SCENARIO_STATUS_COUNT] = {"passed", "failed", "skipped", "regressed"};

const struct scenario_result *suite_find(const struct suite_report *report, const char *id)
{
	for (size_t i = 0; i < report->scenario_count; i++) {
		if (string_equal(report->scenarios[i].id, id))
			return &report->scenarios[i];
	}
	return NULL;
}

size_t suite_count(const struct suite_report *report, enum scenario_status status)
{
	size_t count = 0;
	for (size_t i = 0; i < report->scenario_count; i++)
		count += report->scenarios[i].status == status;
	return count;
}

char *suite_adapters(const struct suite_report *report)
{
	struct strings adapters = {0};
	for (size_t i = 0; i < report->scenario_count; i++) {
		const char *adapter = report->scenarios[i].adapter;
		if (adapter && !strings_contain(&adapters, adapter))
			strings_add(&adapters, adapter);
	}
	char *list = adapters.count ? strings_join(&adapters, "; ") : NULL;
	strings_finish(&adapters);
	return list;
}

char *suite_hardware(const struct host_identity *host, const struct device_identity *device)
{
	struct text line = {0};
	const char *cpu = "an unknown CPU";
	if (host->cpu)
		cpu = host->cpu;
	else if (host->architecture)
		cpu = host->architecture;
	text_printf(&line, "%s, %" PRId64 " CPUs", cpu, host->cpu_count);
	if (device->declared)
		text_printf(&line, "; %s", device->declared);
	if (device->system)
		text_printf(&line, "; %s", device->system);
	return text_take(&line);
}

bool metric_is_programs_own(const char *name, enum parser_kind parser)
{
	return !metric_is_known(name) ||
	       (parser == PARSER_PERFETTO_SCOPES && string_starts_with(name, "scope="));
}

bool metric_is_trace_timing(const char *name, enum parser_kind parser)
{
	if (!string_ends_with(name, "_ns") || !metric_is_known(name))
		return false;
	return metric_is_of_trace(name) ||
	       (parser == PARSER_PERFETTO_SCOPES && string_starts_with(name, "frames/"));
}

static void scenario_result_finish(struct scenario_result *result)
{
	for (size_t i = 0; i < result->summary_count; i++) {
		free(result->summaries[i].name);
		free(result->summaries[i].samples);
	}
	free(result->summaries);
	free(result->id);
	free(result->owner);
	free(result->description);
	free(result->command);
	free(result->definition);
	free(result->reason);
	free(result->adapter);
	strings_finish(&result->observed);
	strings_finish(&result->logs);
	strings_finish(&result->traces);
	strings_finish(&result->screenshots);
	strings_finish(&result->vanished);
	strings_finish(&result->omitted);
	findings_finish(&result->findings);
}

void suite_report_finish(struct suite_report *report)
{
	for (size_t i = 0; i < report->scenario_count; i++)
		scenario_result_finish(&report->scenarios[i]);
	free(report->scenarios);
	free(report->started);
	free(report->lane);
	free(report->shard);
	free(report->compiler);
	free(report->percentile_method);
	host_identity_finish(&report->host);
	free(report->source.commit);
	free(report->device.declared);
	free(report->device.system);
	strings_finish(&report->ci);
	strings_finish(&report->capabilities);
	free(report->baseline_path);
	free(report->baseline_started);
	free(report->baseline_commit);
	strings_finish(&report->vanished_scenarios);
	findings_finish(&report->findings);
	*report = (struct suite_report){0};
}

const struct summary *scenario_main_summary(const struct scenario_result *scenario)
{
	const struct summary *best = NULL;
	for (size_t i = 0; i < scenario->summary_count; i++) {
		if (metric_is_main(scenario->summaries[i].name) &&
		    (!best || string_equal(best->name, METRIC_PROCESS_WALL_NS)))
			best = &scenario->summaries[i];
	}
	return scenario->status == SCENARIO_PASSED ? best : NULL;
}
