/* Asking whether the GPU was reset would take the answer from the program, so framelab only listens. */
#include <GL/gl.h>

#include "inject/gl/hooks.h"

static GLenum overhear(GLenum (*real)(void), enum wire_flag flag)
{
	GLenum status = real();
	if (status != GL_NO_ERROR)
		recorder_set_flag(flag);
	return status;
}

HOOK(GLenum, glGetGraphicsResetStatus, WIRE_ON_PRESENT, overhear, (void), (WIRE_FLAG_DEVICE_LOST))
HOOK(GLenum, glGetGraphicsResetStatusARB, WIRE_ON_PRESENT, overhear, (void), (WIRE_FLAG_DEVICE_LOST))
HOOK(GLenum, glGetGraphicsResetStatusEXT, WIRE_ON_PRESENT, overhear, (void), (WIRE_FLAG_DEVICE_LOST))
HOOK(GLenum, glGetGraphicsResetStatusKHR, WIRE_ON_PRESENT, overhear, (void), (WIRE_FLAG_DEVICE_LOST))
