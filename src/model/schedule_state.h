/* What a comparison's pairs have shown about its schedule. It is stored, so that --resume goes on from there.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The ways in which short turns are checked. experiment/turn_checks.h explains them. */
enum turn_check {
	CHECK_DISCARDED,
	CHECK_LONG_TURN,
	CHECK_STRETCH,
	CHECK_COUNT
};

enum {
	/* The play is cut into so many parts, to see whether the first ones stand for all. */
	PLAY_SLICES = 10
};

struct running_sum {
	double count, sum, squares;
};

/* Of one arm against the first, in log ratios. Zeroed storage has seen no pair. */
struct turn_checks {
	struct running_sum change;
	struct running_sum departures[CHECK_COUNT]; /* from that change */
};

struct schedule_state {
	bool has_long_turns;
	bool measures_checks;      /* the turns that check the usual ones count towards the verdict too */
	bool is_queued;            /* threads waited for a core in the warm-up runs */
	uint64_t reclaimed_frames; /* of each turn: discarded at first, and since found to need no settling */
	bool by_frames;            /* all arms draw the same frames; otherwise they play for the same time */
	double play_share; /* of the full length, in the next pair; 0 while the pairs have not been shortened
	                    */
	uint64_t fitted_slices; /* of the play, where the budget pays for no more; otherwise 0 */
};
