/* Puts effects and outcomes into words, and gives each its tone. */
#pragma once

#include "base/units.h"
#include "model/comparison.h"
#include "model/gate.h"
#include "report/printer.h"

/* "B is 12.1% slower (95% interval 9.8% to 14.5%; 8 pairs, lockstep, 14 s)" */
char *headline_verdict(const struct comparison *comparison, const struct effect *effect);
/* Says what an inconclusive comparison could have seen, and what a decision needs. Returns NULL for any
 * other. */
char *headline_advice(const struct comparison *comparison, const struct effect *effect);
/* "+12.1%"; in the metric's own unit where the first arm has none of it; empty where there is no figure. */
char *headline_change(const struct effect *effect);
/* "+9.8% to +14.5%", likewise. */
char *headline_interval(const struct effect *effect);
/* The same two of an estimate, which has only shares: "from 0", and no interval, where there are none. */
struct formatted headline_estimate(const struct estimate *estimate);
struct formatted headline_estimate_interval(const struct estimate *estimate);
/* "frames 100 to 150". */
char *headline_range(const struct frame_range *range);

extern const enum tone verdict_tones[VERDICT_COUNT], scenario_tones[SCENARIO_STATUS_COUNT];
/* Ends a verdict's bracket with the schedule, the time taken and the part of the program that was covered. */
void headline_add_method(struct text *line, const struct comparison *comparison);
