/* The lengths of a comparison's runs and turns. For the files of experiment/ alone. */
#pragma once

#include "experiment/warmup_stats.h"
#include "experiment/plan.h"

/* Whether the user has left it to framelab. */
bool chooses_length(const struct plan *plan);
/* For the next arm, after those that the lessons are of. */
struct length choose_warmup_length(const struct plan *plan, const struct lessons *lessons);
/* Whether all arms are to draw the same frames, and not to play for the same time. */
bool choose_by_frames(const struct plan *plan, const struct lessons *lessons);
/* Every arm skips the same frames and measures the same part of the play. */
struct length choose_length(const struct plan *plan, const struct lessons *lessons);
/* How long the slowest arm plays in a run of that length. */
double length_play_ns(const struct length *length, const struct lessons *lessons);
/* The first part of such a run. */
struct length length_shorten(const struct length *length, const struct lessons *lessons, bool by_frames,
                             double share);

/* An average turn of the slowest arm. */
struct turn_size choose_short_turns(const struct plan *plan, const struct lessons *lessons);
struct turn_size choose_long_turns(const struct plan *plan, const struct lessons *lessons);
/* Why `auto` should do without lockstep in such turns, or NULL. */
char *turns_drawback(const struct plan *plan, const struct lessons *lessons, const struct length *length,
                     struct turn_size turn);
