/* Holds one run of a suite's scenarios, as stored in report.json. Strings are NULL where unknown. */
#pragma once

#include "model/findings.h"
#include "model/identity.h"
#include "model/parser.h"
#include "model/summaries.h"

#define PERCENTILE_METHOD "nearest-rank"

enum scenario_status {
	SCENARIO_PASSED,
	SCENARIO_FAILED,
	SCENARIO_SKIPPED,
	SCENARIO_REGRESSED, /* in a gate alone */
	SCENARIO_STATUS_COUNT
};

struct scenario_result {
	char *id, *owner, *description, *command;
	char *definition; /* a digest of all that decides what it measures */
	enum parser_kind parser;
	enum scenario_status status;
	char *reason; /* why it did not pass */
	char *adapter;
	uint64_t warmup, repetitions;
	int64_t elapsed_ns;
	struct strings observed;
	struct strings logs, traces, screenshots; /* relative to the report */
	struct summary *summaries;
	size_t summary_count;
	struct strings vanished, omitted; /* of the baseline's metrics */
	struct findings findings;
};

struct device_identity {
	char *declared, *system;
};

struct suite_report {
	char *started;
	char *lane, *shard;
	char *compiler;
	char *percentile_method;
	int64_t elapsed_ns;
	struct host_identity host;
	struct tree_identity source;
	struct device_identity device;
	struct strings ci; /* NAME=value */
	struct strings capabilities;
	char *baseline_path, *baseline_started, *baseline_commit;
	struct strings vanished_scenarios;
	struct scenario_result *scenarios;
	size_t scenario_count;
	struct findings findings;
};

const struct scenario_result *suite_find(const struct suite_report *report, const char *id);
size_t suite_count(const struct suite_report *report, enum scenario_status status);
/* Returns the adapters that the programs selected, or NULL. */
char *suite_adapters(const struct suite_report *report);
/* Describes the hardware in one line, which must be the same for figures to be comparable. */
char *suite_hardware(const struct host_identity *host, const struct device_identity *device);
/* Whether it comes from the scenario's parser or from --output-metric. */
bool metric_is_programs_own(const char *name, enum parser_kind parser);
/* Whether it is a time from a trace, whose clock makes small differences meaningless. */
bool metric_is_trace_timing(const char *name, enum parser_kind parser);
void suite_report_finish(struct suite_report *report);

/* Less is within a tracer's own cost. */
#define MIN_TRACE_CHANGE_NS 250

extern const char *const scenario_status_names[SCENARIO_STATUS_COUNT];
/*
 * Returns the first of the scenario's own results, or else its frame time or wall time. Returns NULL unless
 * it passed.
 */
const struct summary *scenario_main_summary(const struct scenario_result *scenario);
