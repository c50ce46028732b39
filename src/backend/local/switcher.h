/* The host's side of live switching and of the SDK's knobs, for one run. */
#pragma once

#include "backend/local/program.h"

/* The wire's bits for a set of enum experiment_kind. */
/* `setting` is the arm in live switching, and otherwise 0. */
uint32_t switcher_wire_experiments(const struct experiments *experiments, size_t setting);
/* Before the launch, and after the probes have been set up. */
void switcher_prepare(struct program *program);
/* Once measuring has begun: lets the program start on the first block. */
void switcher_begin(struct program *program);
/* Ends the run when the blocks are used up, or when it turns out that switching cannot work. */
void switcher_check(struct program *program);
/* Whether the frame is none of the first arm's measured ones, which are all that the run's own figures are
 * of. */
bool switcher_discards(const struct program *program, uint32_t stream, uint64_t number);
/* Says where each block lay, and whether the program asked for its knobs. */
bool switcher_complete(struct program *program, struct error *error);
