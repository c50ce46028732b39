/* The findings of a comparison as a whole. */
#pragma once

#include "model/comparison.h"

/* These two end the comparison as failed. */
void check_failed_arm(struct comparison *comparison, size_t arm, size_t failures, size_t runs);
void check_error(struct comparison *comparison, const struct error *error);
/*
 * Why that pair failed in lockstep, to follow "because"; NULL where a fixture failed, which is no fault of
 * lockstep.
 */
char *check_lockstep_failure(const struct comparison *comparison, size_t pair);
/* Once, when all is judged. Takes the verdicts of a failed comparison back. */
void check_comparison(struct comparison *comparison);
