/* The schedule of a run that switches live between the arms of a comparison. */
#pragma once

#include <stdint.h>

#include "model/experiments.h"

#define BLOCKS_CSV "blocks.csv"

/* What tells an arm from the others. The pointers are borrowed. */
struct switch_setting {
	struct experiments experiments;
	int64_t delay_ns;
	const struct strings *knobs; /* NAME=number, with the same names in every setting */
	const char *setup_js;        /* may be NULL */
};

enum block_kind {
	BLOCK_USUAL,
	BLOCK_STRETCH, /* a longer one, which checks the usual ones */
	BLOCK_LEAD_IN  /* the first arm's frames before any switch */
};

struct switch_block {
	uint32_t arm;
	enum block_kind kind;
	/* In frames after the present at which switching began. Those from `first` up to `settled` are
	 * discarded. */
	uint32_t first, settled, end;
};

struct switching {
	struct switch_setting *settings; /* by arm */
	size_t arm_count;
	struct switch_block *blocks;
	size_t block_count;
};

/* The block that holds the frame so many after the start, counted from 0; or NULL. */
const struct switch_block *switching_block_at(const struct switching *switching, uint64_t offset);
/* The experiments of any arm, and the kinds of those in which the arms differ. */
struct experiments switching_all_experiments(const struct switching *switching);
unsigned switching_varied_experiments(const struct switching *switching);
void switching_finish(struct switching *switching);
