/* Holds the search for the commit that moved a metric, as stored in bisect.json. */
#pragma once

#include "model/gate.h"

enum side {
	SIDE_GOOD,
	SIDE_BAD,
	SIDE_SKIPPED,
	SIDE_COUNT
};

struct bisect_step {
	char *commit, *subject;
	enum side side;
	bool is_sure;
	char *reason;             /* why it was skipped */
	struct estimate estimate; /* against the good end */
};

struct bisection {
	char *fingerprint; /* of the question, so that only the same one resumes it */
	char *good, *bad;
	char *metric, *command;
	bool is_finished;
	uint64_t commit_count;
	struct estimate whole; /* the bad end against the good one; no pairs until that is clear */
	struct bisect_step *steps;
	size_t step_count;
	char *commit, *subject; /* NULL unless it is one commit, and confirmed */
	struct strings candidates;
	struct estimate own; /* across the candidates */
	struct findings findings;
};

void bisection_finish(struct bisection *bisection);

extern const char *const side_names[SIDE_COUNT];
