/*
 * Finds the commit that moved a metric. Each commit that is tried runs between the good end and the bad one.
 */
#pragma once

#include "experiment/engine.h"
#include "experiment/repository.h"
#include "model/bisection.h"

struct bisect_order {
	struct repository *repository;
	struct plan *plan; /* from bisect_add_arms() */
	const char *build; /* a shell command, or NULL */
	const char *folder;
	struct comparer comparer;
	void (*on_build)(void *observer, const char *commit);
	/* Whenever something has been learnt. */
	bool (*on_step)(void *observer, const struct bisection *bisection, struct error *error);
	void *observer;
};

bool bisect_add_arms(struct plan *plan, const char *line, struct error *error);
/* The bisection has its ends, and whatever an earlier try has learnt. Finding no commit is a result. */
bool bisect_run(const struct bisect_order *order, struct bisection *bisection, struct error *error);
