/* The lengths of a comparison's runs and turns. For the files of experiment/ alone. */
#pragma once

#include "experiment/plan.h"
#include "experiment/warmup_stats.h"

/* Whether the user has left it to framelab. */
bool chooses_length(const struct plan *plan);
/* For the next arm, after those that the warm-up stats are of. */
struct length choose_warmup_length(const struct plan *plan, const struct warmup_stats *warmup_stats);
/* Whether all arms are to draw the same frames, and not to play for the same time. */
bool choose_by_frames(const struct plan *plan, const struct warmup_stats *warmup_stats);
/* Every arm skips the same frames and measures the same part of the play. */
struct length choose_length(const struct plan *plan, const struct warmup_stats *warmup_stats);
/* How long the slowest arm plays in a run of that length. */
double length_play_ns(const struct length *length, const struct warmup_stats *warmup_stats);
/* The first part of such a run. */
struct length length_shorten(const struct length *length, const struct warmup_stats *warmup_stats,
                             bool by_frames, double share);

/* An average turn of the slowest arm. */
struct turn_size choose_short_turns(const struct plan *plan, const struct warmup_stats *warmup_stats);
struct turn_size choose_long_turns(const struct plan *plan, const struct warmup_stats *warmup_stats);
/* Why `auto` should do without lockstep in such turns, or NULL. */
char *turns_drawback(const struct plan *plan, const struct warmup_stats *warmup_stats,
                     const struct length *length, struct turn_size turn);
