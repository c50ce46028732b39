/*
 * Records frames that end on glFinish or glFlush, for programs that never present. Each thread is a stream.
 */
#include <GL/gl.h>

#include "inject/calls/exports.h"
#include "inject/gl/context.h"
#include "inject/gl/hooks.h"

static void *find_loaded(const char *name)
{
	return symbol_find_beside(NULL, name);
}

static void describe(void *self, struct recorder_stream *stream, struct wire_description *into)
{
	if (glx_describe_current(stream, into))
		into->api = WIRE_API_GLX;
	else if (egl_describe_current(stream, into))
		into->api = WIRE_API_EGL;
	else
		gl_context_describe(find_loaded, stream, stream, into);
}

void gl_finish_current(void)
{
	gl_context_finish(find_loaded);
}

static void drain(void *self)
{
	if (recorder_counts(WIRE_ON_FLUSH))
		gl_finish_current();
}

static const struct recorder_api api_ops = {.describe = describe, .drain = drain};

static bool find_drawable(const struct gl_call *call, struct gl_drawable *into)
{
	into->lookup = framelab_find_gl;
	return true;
}

static void end_frame(void (*real)(void), enum wire_frame_on call)
{
	if (!recorder_enter_if_counted(call)) {
		real();
		return;
	}
	struct gl_call ending = {.real = real, .display = NULL, .window = (uint64_t)recorder_thread_id()};
	int64_t begin_ns = gl_begin_call(WIRE_API_GL, &ending, find_drawable);
	real();
	gl_record(WIRE_API_GL, &ending, begin_ns, &api_ops);
	recorder_leave();
}

HOOK(void, glFinish, WIRE_ON_FINISH, end_frame, (void), (WIRE_ON_FINISH))
HOOK(void, glFlush, WIRE_ON_FLUSH, end_frame, (void), (WIRE_ON_FLUSH))
