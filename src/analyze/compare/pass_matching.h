/*
 * Matches the passes and shaders of two arms. Names are not enough: a pass without a label is numbered, so
 * one that is added renames those after it, and a shader without a label is named by its code, so an edit
 * renames it.
 */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "model/probes.h"

#define UNMATCHED SIZE_MAX

enum {
	MAX_PASS_PAIRS = 8
};

/* A pass or a shader of one arm, over all of its runs. */
struct gpu_item {
	char *name;
	double ns[MAX_PASS_PAIRS]; /* 0 in a run that lacks it, and NaN in one that has no time for it */
	double calls;              /* summed over the runs */
	size_t match;              /* in the other arm */
	/* Of a pass. */
	bool is_compute;
	char *target;
	double order;
	struct strings shaders;
	/* Of a shader. */
	char *hashes, *pass;
	struct strings paths; /* of its code */
	struct map shingles;  /* of that code; see gpu_item_add_code() */
};

struct gpu_items {
	struct gpu_item *items;
	size_t count;
};

struct gpu_side {
	struct gpu_items passes, shaders;
	size_t runs;
};

/* Adds the tables of one more run. The paths in them are relative to `folder`. */
void gpu_side_add_run(struct gpu_side *side, const struct rankings *rankings, const char *folder);
/* Lets the shader be recognised after an edit. */
void gpu_item_add_code(struct gpu_item *shader, const char *bytes, size_t length);
/* Returns NULL if there is none of that name. */
struct gpu_item *gpu_items_find(const struct gpu_items *items, const char *name);
/* Sets each item's `match`. */
void gpu_sides_match(struct gpu_side *baseline, struct gpu_side *other);
void gpu_side_finish(struct gpu_side *side);
