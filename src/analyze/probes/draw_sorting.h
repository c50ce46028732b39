/* Counts how often each kind of state changes between draws, and how often it would if the draws were sorted.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	SORTED_KINDS = 32
};

struct draw_state {
	uint32_t values[SORTED_KINDS];
};

/* Zeroed storage is an empty one. */
struct draw_sorter {
	struct draw_state now; /* for the caller to set */
	struct draw_state *draws;
	size_t draw_count;
	uint64_t changes[SORTED_KINDS], sorted_changes[SORTED_KINDS];
};

void draw_sorter_add_draw(struct draw_sorter *sorter);
/* Call it wherever a later draw could not move before an earlier one, and at the end. */
void draw_sorter_end_run(struct draw_sorter *sorter);
