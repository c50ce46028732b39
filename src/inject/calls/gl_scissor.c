#include "inject/calls/gl_scissor.h"

#include "inject/calls/gl_queries.h"

static THREAD_LOCAL struct {
	const void *context; /* the last one that was current */
	bool is_pinned;
	/* The program's own, while it is pinned in live switching. */
	GLint box[4];
	bool is_on;
} scissor;

static bool has_functions(void)
{
	bool can_set = GL_FUNCTION(glScissor) && GL_FUNCTION(glEnable) && GL_FUNCTION(glDisable);
	return can_set && GL_FUNCTION(glGetIntegerv) && GL_FUNCTION(glIsEnabled);
}

static void pin(void)
{
	if (calls_switch(WIRE_NO_FRAGMENTS)) {
		GL_FUNCTION(glGetIntegerv)(GL_SCISSOR_BOX, scissor.box);
		scissor.is_on = GL_FUNCTION(glIsEnabled)(GL_SCISSOR_TEST);
	}
	GL_FUNCTION(glEnable)(GL_SCISSOR_TEST);
	GL_FUNCTION(glScissor)(0, 0, 1, 1);
	scissor.is_pinned = true;
}

void gl_scissor_release(void)
{
	if (scissor.is_pinned && calls_switch(WIRE_NO_FRAGMENTS)) {
		GL_FUNCTION(glScissor)(scissor.box[0], scissor.box[1], scissor.box[2], scissor.box[3]);
		if (!scissor.is_on)
			GL_FUNCTION(glDisable)(GL_SCISSOR_TEST);
	}
	scissor.is_pinned = false;
}

void gl_scissor_apply(void)
{
	if (!calls_try(WIRE_NO_FRAGMENTS))
		gl_scissor_release();
	else if (!scissor.is_pinned && has_functions())
		pin();
}

/* While it is not pinned the call may go through, as the next draw pins it anyway. */
void gl_scissor_set_box(struct call *call, int32_t x, int32_t y, int32_t width, int32_t height)
{
	call->is_skipped = scissor.is_pinned;
	scissor.box[0] = x;
	scissor.box[1] = y;
	scissor.box[2] = width;
	scissor.box[3] = height;
}

void gl_scissor_set_test(struct call *call, bool is_on)
{
	call->is_skipped = scissor.is_pinned;
	scissor.is_on = is_on;
}

void gl_scissor_before_query(uint32_t name)
{
	if ((name == GL_SCISSOR_BOX || name == GL_SCISSOR_TEST) && calls_switch(WIRE_NO_FRAGMENTS))
		gl_scissor_release();
}

void gl_scissor_switch_context(const void *context)
{
	if (!calls_switch(WIRE_NO_FRAGMENTS))
		scissor.is_pinned = false;
	/* The earlier context is out of reach now, and stays pinned. */
	if (scissor.is_pinned && context != scissor.context) {
		calls_linger(WIRE_LINGERS_IN_CONTEXTS);
		scissor.is_pinned = false;
	}
	scissor.context = context;
}
