/* Listens in on the callback that a program gives to GL's debug output, and counts the errors. */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

#include "inject/field.h"
#include "inject/gl/hooks.h"

enum {
	MAX_LISTENERS = 256
};

struct listener {
	GLDEBUGPROC callback;
	const void *self;
};

EXPORT void glDebugMessageCallbackKHR(GLDEBUGPROC callback, const void *self);

static void listen_in(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                      const GLchar *text, const void *self)
{
	const struct listener *listener = self;
	struct wire_validation *validation = &recorder_wire()->header.validation;
	bool is_drivers = source != GL_DEBUG_SOURCE_APPLICATION && source != GL_DEBUG_SOURCE_THIRD_PARTY;
	if (type == GL_DEBUG_TYPE_ERROR && is_drivers && validation->error_count++ == 0)
		FIELD_SET(validation->first_error, text);
	listener->callback(source, type, id, severity, length, text, listener->self);
}

/* A driver may call back at any time, so a listener is never taken back. Returns NULL once there are too
 * many. */
static const struct listener *listener_of(GLDEBUGPROC callback, const void *self)
{
	static struct listener listeners[MAX_LISTENERS];
	static _Atomic uint32_t count;
	for (uint32_t i = 0; i < count && i < MAX_LISTENERS; i++) {
		if (listeners[i].callback == callback && listeners[i].self == self)
			return &listeners[i];
	}
	uint32_t index = count < MAX_LISTENERS ? count++ : MAX_LISTENERS;
	if (index >= MAX_LISTENERS)
		return NULL;
	listeners[index] = (struct listener){.callback = callback, .self = self};
	return &listeners[index];
}

static void set_callback(PFNGLDEBUGMESSAGECALLBACKPROC real, GLDEBUGPROC callback, const void *self)
{
	const struct listener *listener = NULL;
	if (callback && callback != listen_in && recorder_wire())
		listener = listener_of(callback, self);
	if (listener)
		real(listen_in, listener);
	else
		real(callback, self);
}

#define PARAMETERS (GLDEBUGPROC callback, const void *self)
HOOK_EXPORTED(void, glDebugMessageCallback, set_callback, PARAMETERS, (callback, self), 0)
HOOK_EXPORTED(void, glDebugMessageCallbackARB, set_callback, PARAMETERS, (callback, self), 0)
HOOK_EXPORTED(void, glDebugMessageCallbackKHR, set_callback, PARAMETERS, (callback, self), 0)
