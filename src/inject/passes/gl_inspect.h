/*
 * Describes each draw and dispatch of the inspected frame, and counts its samples. Only this frame asks the
 * driver about its state. Outside it these calls do nothing.
 */
#pragma once

#include "inject/passes/gl_passes.h"

struct gl_context;

void gl_inspect_begin_pass(struct gl_context *context);
/* Takes a thumbnail, if the pass has done anything since the last. */
void gl_inspect_leave_target(struct gl_context *context);
void gl_inspect_note_fill(struct gl_context *context);
/* Sets call->is_inspected. The wrapper then gives the call's arguments. */
void gl_inspect_begin_work(struct gl_context *context, struct call *call, struct gpu_work work);
void gl_inspect_argument(const char *name, int64_t value);
void gl_inspect_set_vertices(struct gl_context *context, uint64_t vertices);
void gl_inspect_end_work(struct gl_context *context);
/* Waits for the samples. Call this before the frame ends, and before another context is made current. */
void gl_inspect_collect(void);
void gl_inspect_finish(struct gl_context *context);
