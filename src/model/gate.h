/*
 * Holds a head commit's comparison with its base, as stored in gate.json. Figures that do not exist are NaN.
 */
#pragma once

#include <math.h>

#include "model/suite.h"

enum gate_outcome {
	GATE_PASSED,
	GATE_IMPROVED,
	GATE_INCONCLUSIVE,
	GATE_CHANGED, /* in a direction that may be good or bad */
	GATE_UNCONFIRMED,
	GATE_REGRESSED,
	GATE_OUTCOME_COUNT
};

struct estimate {
	double change, low, high;
	uint64_t pairs;
};

struct gate_check {
	char *metric;
	enum gate_outcome outcome;
	double threshold, calibrated_bound;
	double base, head;
	struct estimate first, rerun;
};

struct budget_check {
	char *metric;
	enum gate_outcome outcome;
	double limit;
	bool is_floor;
	double head, rerun; /* medians */
};

struct gate_scenario {
	char *id;
	enum scenario_status status;
	char *reason;
	struct strings comparisons; /* their folders */
	struct gate_check *checks;
	size_t check_count;
	struct budget_check *budgets;
	size_t budget_count;
	struct findings findings;
};

struct gate {
	char *started;
	char *base, *head;
	char *calibration; /* its path, where one was used */
	bool is_enforced;
	struct host_identity host;
	struct gate_scenario *scenarios;
	size_t scenario_count;
	struct findings findings;
};

#define NO_ESTIMATE ((struct estimate){.change = NAN, .low = NAN, .high = NAN, .pairs = 0})

/* Counts the metrics and the budgets with that outcome. */
size_t gate_scenario_count(const struct gate_scenario *scenario, enum gate_outcome outcome);
size_t gate_count(const struct gate *gate, enum scenario_status status);
void gate_scenario_finish(struct gate_scenario *scenario);
void gate_finish(struct gate *gate);

extern const char *const gate_outcome_names[GATE_OUTCOME_COUNT];
