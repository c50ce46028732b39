/*
 * Whether the first part of the play shows the same change between the arms as all of it, so that later pairs
 * may be shorter. For the files of experiment/ alone.
 */
#pragma once

#include "experiment/executor.h"

/* Of one arm against the first, over the pairs of full length. Zeroed storage has seen none. */
struct steadiness {
	double pairs;
	double change, change_squares;  /* sums of log ratios */
	double departures[PLAY_SLICES]; /* of the first so many slices from the whole */
	double variance;                /* between slices */
	double jitter;                  /* likewise, but from neighbours alone, so that a step adds little */
};

void steadiness_add(struct steadiness *steadiness, const struct play_slices *baseline,
                    const struct play_slices *arm);
/* Whether the first `slices` have been shown to stand for the whole. Noise counts against that. */
bool steadiness_is_shown(const struct steadiness *steadiness, size_t slices, double threshold);
/* Whether they are not plainly unlike the whole. That is all that single runs on a noisy host can tell. */
bool steadiness_is_plausible(const struct steadiness *steadiness, size_t slices);
/* Whether they are further from the whole than the noise between neighbouring slices explains. */
bool steadiness_is_refuted(const struct steadiness *steadiness, size_t slices);
