/*
 * Keeps other processes out of lockstep's turns. For the files of experiment/ alone.
 *
 * A turn beside another busy process is many times as noisy as a quiet one. With all arms parked, whatever
 * can run is not theirs, so the next turn waits. From a turn in which such a burst began, the time that the
 * program spent waiting for a core is deducted, and so is the time that a hypervisor stole from any turn. No
 * frame is left out for being slow, so an arm's own hitches count in full.
 *
 *     a burst         others  ...#######........         steady load     others  ##################
 *                     turns   ABAB......ABABABAB                         turns   AB....ABABABABABAB
 *                                ^ deducted from
 */
#pragma once

#include "experiment/executor.h"

/* Zeroed storage has seen no turn. */
struct quiet_host {
	int64_t played_ns; /* in turns */
	int64_t waited_ns;
	bool is_quiet;      /* at the last look */
	bool has_given_up;  /* the load seems steady */
	size_t quiet_turns; /* in a row */
	struct quiet_arm {
		struct frame_sum
			queued; /* the waits for a core in the run's quiet turns, and their measured frames */
		double frame_ns; /* in the last of those */
		double lost_ns;
	} arms[COMPARISON_MAX_ARMS];
};

/* Call these while all arms are parked. The wait ends at the deadline, or when the user interrupts. */
void quiet_host_begin_pair(struct quiet_host *host, const struct executor *executor);
void quiet_host_await(struct quiet_host *host, const struct executor *executor, int64_t deadline_ns);
void quiet_host_note_turn(struct quiet_host *host, const struct executor *executor, size_t arm,
                          int64_t took_ns);
/* Takes what the arm's run has lost out of its mean frame time. */
void quiet_host_deduct(const struct quiet_host *host, size_t arm, int64_t delay_ns, struct metrics *metrics);
