/*
 * Holds lockstep's next turn back while other processes crowd the host. For the files of experiment/ alone.
 *
 * A turn beside another busy process is many times as noisy as a quiet one. With all arms parked, whatever
 * can run is not theirs, so the evidence is never the frame time, and is in hand before the turn begins. No
 * frame is left out for being slow, and an arm's own hitches count in full.
 *
 *     a burst         others  ....######........         steady load     others  ##################
 *                     turns   ABAB......ABABABAB                         turns   AB....ABABABABABAB
 */
#pragma once

#include "experiment/executor.h"

/* Zeroed storage has not waited yet. */
struct quiet_host {
	int64_t played_ns; /* in turns; the waits together take no longer */
	int64_t waited_ns;
	bool has_given_up;  /* the load seems steady */
	size_t quiet_turns; /* in a row, since then */
};

/* Call it while all arms are parked. It returns at the deadline, or when the user interrupts. */
void quiet_host_await(struct quiet_host *host, const struct executor *executor, int64_t deadline_ns);
