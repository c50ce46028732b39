/* Compares each chosen scenario of a head commit with its base, for `suite gate`. */
#pragma once

#include <jansson.h>

#include "experiment/engine.h"
#include "suite/gate_checks.h"
#include "suite/workspace.h"

struct gate_order {
	const struct manifest *manifest;
	const struct selection *selection;
	const struct workspace *sides; /* the base's and the head's, built */
	const struct plan *model;      /* without arms: the threshold, the schedule and when to stop */
	const json_t *calibration;     /* may be NULL */
	const char *folder;
	struct comparer comparer;
	bool (*on_scenario)(void *observer, const struct gate *gate, struct error *error);
	void *observer;
};

/* Adds the scenarios. One that fails is a result; this fails only where nothing can go on. */
bool gate_run(const struct gate_order *order, struct gate *gate, struct error *error);
/*
 * For a plan with both arms: compares them into `folder`/`name`, and once more where something has regressed.
 */
bool gate_run_plan(struct plan *plan, struct gate_question *question, struct comparer comparer,
                   const char *folder, const char *name, struct gate_scenario *result, struct error *error);
