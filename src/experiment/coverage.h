/* Steers how much of the play each pair covers. For the files of experiment/ alone. */
#pragma once

#include "experiment/steering.h"

/* After the warm-up runs. */
void coverage_choose_length(struct steering *steering);
/* In place of that, for a comparison that is resumed. */
void coverage_restore(struct steering *steering);
/* Goes back to all of the play, as the pairs so far have been dropped. */
void coverage_begin_anew(struct steering *steering);
bool coverage_is_shortened(const struct steering *steering);
/* Whether the warm-up runs showed about the same change in the first slices of the play as in all of it. */
bool coverage_seemed_steady(const struct warmup_stats *warmup_stats, size_t slices);
/* How long the next pair should take. */
double coverage_pair_ns(const struct steering *steering);
/* How long the pairs may become at their shortest. */
double coverage_shortest_pair_ns(const struct steering *steering);
/* Shortens the pairs so that a verdict fits in that time, if the warm-up runs looked steady or there is no
 * other way. */
void coverage_fit_budget(struct steering *steering, double left_ns);
/* Shortens such pairs further, if they take longer than was planned. So many are done, the last in `pair_ns`.
 */
void coverage_refit_budget(struct steering *steering, size_t pairs, double pair_ns, double left_ns);
/* After each pair: takes the quickest length among those that have been shown to stand for the whole play. */
void coverage_shorten_if_steady(struct steering *steering);
/* At the end: a verdict must not rest on the first part of a play whose rest may differ. */
void coverage_widen_to_whole_play(const struct steering *steering, size_t arm);
struct coverage coverage_of(const struct steering *steering);
