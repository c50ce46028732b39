/*
 * Numbers the passes of a frame while they are recorded, which is when an experiment has to know them. The
 * order of submission is not known then. So the numbers go on from one command buffer to the next only where
 * that order is the same: if one thread records all passes, into buffers that it uses once. Otherwise each
 * buffer counts from 1.
 */
#pragma once

#include "inject/passes/targets.h"

void vulkan_ordinals_begin_buffer(bool is_used_once);
/* A pass that is resumed has the site of the one that this thread suspended. */
const struct site *vulkan_ordinals_next(const struct target *target, bool is_resumed);
void vulkan_ordinals_note_submit(void);
