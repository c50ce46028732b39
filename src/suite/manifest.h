/* Loads framelab.json, which lists the scenarios of a suite. docs/manifest.md describes it. */
#pragma once

#include "model/image.h"
#include "model/metrics.h"
#include "model/parser.h"
#include "options/run_options.h"
#include "process/target.h"

#define MANIFEST_NAME "framelab.json"

enum {
	MAX_REPETITIONS = 10000
};

struct budget {
	char *metric;
	double limit;
	bool is_floor;
};

static inline bool budget_is_broken(const struct budget *budget, double value)
{
	return budget->is_floor ? value < budget->limit : value > budget->limit;
}

/* What a gate holds a scenario to. The lists are of globs. */
struct gate_rules {
	double threshold; /* NaN: the command's */
	struct strings metrics, lower_is_better, higher_is_better;
	struct budget *budgets;
	size_t budget_count;
};

struct scenario {
	char *id, *owner, *description;
	char *definition; /* a digest of all that decides what it measures */
	char *target, *executable, *directory, *references;
	struct strings words;         /* its command, or only the arguments of its executable */
	struct strings environment;   /* NAME=value */
	struct strings cmake_options; /* likewise, perhaps with :TYPE after the name */
	struct strings requires;
	uint64_t warmup, repetitions;
	struct parser parser;
	struct gate_rules gate;
	struct run_options options;
	struct image_rules image_rules;
	struct strings option_values; /* which those two borrow */
};

struct problem {
	unsigned line;
	char *message, *hint;
};

struct manifest {
	struct strings option_keys; /* see scenario_options.h */
	char *path;
	char *folder; /* absolute */
	char *description;
	struct scenario **scenarios;
	size_t scenario_count;
	struct strings variables; /* the names that any scenario sets */
	struct problem *problems; /* by line */
	size_t problem_count;
};

/* Fails only where the file is no JSON: all else is among the problems. It needs finishing in any case. */
bool manifest_load(struct manifest *manifest, const char *path, struct error *error);
const struct scenario *manifest_find(const struct manifest *manifest, const char *id);
enum direction gate_rules_direction(const struct gate_rules *rules, const char *metric);
void manifest_finish(struct manifest *manifest);
