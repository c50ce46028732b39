/* Records debug groups as scopes. They measure the thread's time between the two calls, not the GPU's. */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>
#include <string.h>

#include "inject/gl/hooks.h"
#include "inject/recorder/events.h"

/* Each extension has a stack of its own. */
enum holder {
	OF_GROUPS = 1,
	OF_MARKERS
};

EXPORT void glPushDebugGroupKHR(GLenum source, GLuint id, GLsizei length, const GLchar *name);
EXPORT void glPopDebugGroupKHR(void);

/* A layer below, such as ANGLE or a tracer, may pass the call on by the same name. */
static bool begin(enum holder holder, const GLchar *name, bool is_terminated, GLsizei length)
{
	char copy[WIRE_LONGEST_NAME + 1];
	if (!recorder_enter())
		return false;
	if (name && !is_terminated) {
		size_t kept = length < WIRE_LONGEST_NAME ? (size_t)length : WIRE_LONGEST_NAME;
		memcpy(copy, name, kept);
		copy[kept] = '\0';
		name = copy;
	}
	events_label_begin(holder, name);
	return true;
}

static void push_group(PFNGLPUSHDEBUGGROUPPROC real, GLenum source, GLuint id, GLsizei length,
                       const GLchar *name)
{
	bool is_outermost = begin(OF_GROUPS, name, length < 0, length);
	real(source, id, length, name);
	if (is_outermost)
		recorder_leave();
}

static void push_marker(PFNGLPUSHGROUPMARKEREXTPROC real, GLsizei length, const GLchar *name)
{
	bool is_outermost = begin(OF_MARKERS, name, length <= 0, length);
	real(length, name);
	if (is_outermost)
		recorder_leave();
}

static void pop(void (*real)(void), enum holder holder)
{
	bool is_outermost = recorder_enter();
	real();
	if (is_outermost) {
		events_label_end(holder);
		recorder_leave();
	}
}

#define GROUP_PARAMETERS (GLenum source, GLuint id, GLsizei length, const GLchar *name)
HOOK_EXPORTED(void, glPushDebugGroup, push_group, GROUP_PARAMETERS, (source, id, length, name), 0)
HOOK_EXPORTED(void, glPushDebugGroupKHR, push_group, GROUP_PARAMETERS, (source, id, length, name), 0)
HOOK_EXPORTED(void, glPopDebugGroup, pop, (void), (OF_GROUPS), 0)
HOOK_EXPORTED(void, glPopDebugGroupKHR, pop, (void), (OF_GROUPS), 0)
HOOK(void, glPushGroupMarkerEXT, WIRE_ON_PRESENT, push_marker, (GLsizei length, const GLchar *name),
     (length, name))
HOOK(void, glPopGroupMarkerEXT, WIRE_ON_PRESENT, pop, (void), (OF_MARKERS))
