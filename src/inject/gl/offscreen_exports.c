/* This library is preloaded only for --frame-on, so that other runs do not wrap glFinish and glFlush. */
#include <GL/gl.h>

#include "inject/gl/hooks.h"

static void forward(void (*_Atomic *wrapper)(void), const char *name, const void *caller)
{
	if (!*wrapper)
		*wrapper = framelab_linked_wrapper(name, caller);
	if (*wrapper)
		(*wrapper)();
}

EXPORT void glFinish(void)
{
	static void (*_Atomic wrapper)(void);
	forward(&wrapper, "glFinish", CALLER);
}

EXPORT void glFlush(void)
{
	static void (*_Atomic wrapper)(void);
	forward(&wrapper, "glFlush", CALLER);
}
