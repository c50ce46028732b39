/*
 * Live switching: one process goes through a list of blocks, and takes each block's setting at a present.
 * Without blocks, the first setting's knobs hold for the whole run.
 *
 *     presents   ...|first|  |  |  |  |  |  |  |  |  |  |  |...
 *     blocks             [ arm 0  ][  arm 2 ][ arm 1 ][ arm 0 ...
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
	WIRE_MAX_SETTINGS = 64,
	WIRE_MAX_BLOCKS = 1 << 14,
	WIRE_MAX_KNOBS = 8,
	WIRE_KNOB_NAME_BYTES = 64
};

struct wire_setting {
	int64_t delay_ns;
	uint64_t experiments;
	double knobs[WIRE_MAX_KNOBS];
};

struct wire_switch_block {
	uint32_t setting;
	uint32_t end; /* in frames after `first` */
};

struct wire_switching {
	/* The host sets these two when measuring begins. `stream` comes last. */
	_Atomic uint64_t earliest;
	_Atomic uint32_t stream;
	uint32_t block_count, knob_count;
	/* The program sets the rest. */
	_Atomic uint32_t setting;
	_Atomic uint64_t first; /* the present after which the first block began, or 0 */
	_Atomic uint32_t block;
	_Atomic uint32_t knobs_read, knobs_read_in_block; /* a bit for each knob */
	_Atomic uint32_t unread_blocks; /* in which the program did not ask for every knob */

	char knob_names[WIRE_MAX_KNOBS][WIRE_KNOB_NAME_BYTES];
	struct wire_setting settings[WIRE_MAX_SETTINGS];
	struct wire_switch_block blocks[WIRE_MAX_BLOCKS];
};
