/*
 * Takes frame ids out of slice names. From Android 12 on, the slices of a frame have its vsync id in their
 * names, so that no two names are alike.
 */
#pragma once

#include "model/trace.h"

/* Gives "Choreographer#doFrame 7000" and its like their names without the id. */
void trace_drop_frame_ids(struct trace *trace);
