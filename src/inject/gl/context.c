#include "inject/gl/context.h"

#include <GL/gl.h>
#include <errno.h>
#include <string.h>

#include "inject/calls/exports.h"
#include "inject/field.h"
#include "inject/gl/hooks.h"
#include "inject/gl/version.h"
#include "inject/recorder/pictures.h"

void gl_context_describe(gl_lookup_function *lookup, void *context, struct recorder_stream *stream,
                         struct wire_description *into)
{
	/* Asking again would stall a threaded driver, and a context's strings do not change. */
	if (!lookup || context == stream->described_context)
		return;
	__typeof__(&glGetString) get_string = lookup("glGetString");
	const char *version = get_string ? (const char *)get_string(GL_VERSION) : NULL;
	if (!version)
		return;
	stream->described_context = context;
	FIELD_SET(into->renderer, (const char *)get_string(GL_RENDERER));

	struct gl_version parts = gl_version_of(version);
	const char *driver = parts.digits + strcspn(parts.digits, " ");
	char short_number[8] = {0};
	memcpy(short_number, parts.digits, strnlen(parts.digits, 3));
	FIELD_SET(into->api_version, parts.is_es ? "OpenGL ES " : "OpenGL ");
	FIELD_APPEND(into->api_version, short_number);
	if (strncmp(driver, " (", 2) == 0 && strchr(driver, ')'))
		driver = strchr(driver, ')') + 1;
	driver += strspn(driver, " ");
	FIELD_SET(into->driver, *driver ? driver : (const char *)get_string(GL_VENDOR));
}

void gl_context_finish(gl_lookup_function *lookup)
{
	__typeof__(&glFinish) finish = lookup ? lookup("glFinish") : NULL;
	if (finish)
		finish();
}

void framelab_window_size(uint32_t *width, uint32_t *height)
{
	struct recorder_stream stream = {.has_asked_swap_interval = true};
	struct wire_description description = {.width = *width, .height = *height};
	if (!glx_describe_current(&stream, &description))
		egl_describe_current(&stream, &description);
	*width = description.width;
	*height = description.height;
}

static _Atomic bool has_swapped;

int64_t gl_begin_call(enum wire_api api, const struct gl_call *call, gl_finder *find)
{
	if (api != WIRE_API_GL)
		atomic_store_explicit(&has_swapped, true, memory_order_relaxed);
	if (framelab_calls_end_frame)
		framelab_calls_end_frame();
	if (pictures_are_wanted())
		gl_screenshot(api, call, find);
	return recorder_now_ns();
}

bool gl_has_swapped(void)
{
	return has_swapped;
}

void gl_record(enum wire_api api, struct gl_call *call, int64_t begin_ns, const struct recorder_api *ops)
{
	int64_t end_ns = recorder_now_ns();
	int saved = errno;
	struct recorder_stream *stream = recorder_stream(api, call->display, call->window);
	if (stream) {
		recorder_frame(stream, begin_ns, end_ns, ops, call);
		recorder_breakpoint(stream, ops, call);
	}
	errno = saved;
}
