/*
 * Live switching: one launch plays all arms, in random blocks. Its rounds are dealt out to several pairs, so
 * that each pair samples all of the play. For the files of experiment/ alone.
 *
 *     blocks   A | B A | A B | B A | B A | A B | B A | ...
 *     pair         1     2     3     1     2     3
 */
#pragma once

#include "experiment/plan.h"
#include "experiment/schedules.h"

struct switched_launch {
	size_t pairs; /* that were appended to the arms' runs; 0 if it was cut short, or there is an obstacle
	               */
	char *obstacle; /* why switching gives no true answer here, to follow "because"; or NULL. The caller
	                   frees it */
};

/* Appends up to `max_pairs` pairs after the comparison's last, and adds them to the arms' checks. */
bool switching_launch(const struct plan *plan, struct scheduler *scheduler, size_t max_pairs,
                      struct switched_launch *launched, struct error *error);
/* After the pairs have been judged: why their lack of any effect cannot be trusted, or NULL. */
const char *switching_doubt_silence(const struct plan *plan, const struct comparison *comparison,
                                    size_t launches);
