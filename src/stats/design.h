/*
 * A group-sequential design for a mean of unknown variance. It gives a t interval after every pair, at a
 * level that makes all of them hold together, so that a comparison may stop as soon as one is clear. It knows
 * how many pairs the budget can pay for, and spends nothing on looks that will never come. docs/method.md has
 * the method.
 *
 *     pairs    2   3   4   5   6  ...  last          |  after --resume
 *     level    .   :   |   |   |   |   ||||          |  . . . . :
 *              `--- early looks ---'   the rest of      most of what the earlier
 *                                      the stage's      stages have left
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	DESIGN_MIN_PAIRS = 2,
	/* Fewer pairs say little about their own spread, so they have to meet stricter rules. */
	DESIGN_AMPLE_PAIRS = 5,
	DESIGN_MAX_STAGES = 20,
	/* An invocation may give up live switching twice, and lockstep twice. */
	DESIGN_MAX_STAGES_AT_ONCE = 5
};

/* One invocation with one schedule. */
struct design_stage {
	size_t earlier_pairs; /* that it goes on from */
	size_t horizon;       /* no look comes after more pairs */
	size_t last_look;     /* so far */
	bool is_fixed;        /* it never stops early, unless it is interrupted */
	bool has_ended;       /* for a reason that does not depend on the data, such as its budget */
	bool is_dropped;      /* its schedule was given up; what its looks have spent stays spent */
};

/* Zeroed storage gives no intervals. */
struct design {
	struct design_stage stages[DESIGN_MAX_STAGES];
	size_t stage_count;
};

/* The design of exactly so many pairs. */
struct design design_fixed(size_t pairs);
void design_drop_pairs(struct design *design);
/* The pairs that count, as of the last look. */
size_t design_count_pairs(const struct design *design);
/* How often the interval after so many pairs may miss, if all of them together may miss with `alpha`. */
double design_level(const struct design *design, size_t pairs, double alpha);
/* Infinite where there is no interval. */
double design_half_width(const struct design *design, double deviation, size_t pairs, double alpha);
/* About how many pairs in all would bring the half width below that, in a later stage; 0 if a billion would
 * not. */
size_t design_pairs_needed(double deviation, double half_width, double alpha);
