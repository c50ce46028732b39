/* Turns the pairs of a gate's comparison into an outcome for each metric. docs/gates.md has the reasoning. */
#pragma once

#include "model/comparison.h"
#include "model/gate.h"
#include "suite/manifest.h"

enum {
	GATE_MAX_PAIRS = 40 /* without --pairs or --budget */
};

struct gate_question {
	const struct scenario *scenario;
	double threshold;
	double alpha;                      /* this scenario's share of the false alarms */
	struct metrics bounds;             /* calibrated */
	const char *calibrated_adapter;    /* may be NULL */
	bool is_open_ended;                /* neither pairs nor a budget were set */
	const struct gate_scenario *first; /* in the rerun: only its regressions are looked at */
	const char *references;            /* the head's folder of screenshots, or NULL */
	bool has_no_base;                  /* the head is in both arms, as the base cannot run it */
};

/* Adds the checks and the budgets. */
void gate_judge(const struct gate_question *question, const struct comparison *comparison,
                struct gate_scenario *into);
/* This is a plan's stop rule. `question` is a struct gate_question. */
bool gate_is_settled(const void *question, const struct comparison *comparison);
/*
 * Marks each regression as unconfirmed unless the rerun shows it too. The rerun must have been judged with
 * `first` set to `scenario`. `rerun` is NULL if it gave no figures.
 */
void gate_confirm(struct gate_scenario *scenario, const struct gate_scenario *rerun);
/* Whether the bounds are of the adapter that drew. */
bool gate_bounds_apply(const struct gate_question *question, const struct comparison *comparison);
