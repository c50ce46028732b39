#define GLX_GLXEXT_PROTOTYPES
#include <GL/glx.h>
#include <stdlib.h>
#include <string.h>

#include "inject/gl/context.h"
#include "inject/gl/hooks.h"

static gl_lookup_function *glx_lookup(const struct gl_call *call)
{
	return (gl_lookup_function *)(void *)BESIDE(call->real, glXGetProcAddressARB);
}

static GLXContext current_context(const struct gl_call *call)
{
	__typeof__(&glXGetCurrentContext) get = BESIDE(call->real, glXGetCurrentContext);
	return get ? get() : NULL;
}

static void describe_swap_interval(const struct gl_call *call, struct wire_description *into)
{
	__typeof__(&glXQueryExtensionsString) list = BESIDE(call->real, glXQueryExtensionsString);
	const char *extensions = list ? list(call->display, DefaultScreen(call->display)) : NULL;
	unsigned interval = 0;
	if (!extensions || !glx_lookup(call))
		return;
	if (strstr(extensions, "GLX_EXT_swap_control")) {
		unsigned tears = 0;
		__typeof__(&glXQueryDrawable) query = BESIDE(call->real, glXQueryDrawable);
		query(call->display, call->window, GLX_SWAP_INTERVAL_EXT, &interval);
		PFNGLXSWAPINTERVALEXTPROC set = NULL;
		if (interval && recorder_disables_vsync())
			set = glx_lookup(call)("glXSwapIntervalEXT");
		if (set) {
			set(call->display, call->window, 0);
			query(call->display, call->window, GLX_SWAP_INTERVAL_EXT, &interval);
		}
		if (strstr(extensions, "GLX_EXT_swap_control_tear"))
			query(call->display, call->window, GLX_LATE_SWAPS_TEAR_EXT, &tears);
		into->swap_interval = tears ? -abs((int)interval) : (int)interval;
		into->has_swap_interval = true;
	} else if (strstr(extensions, "GLX_MESA_swap_control")) {
		PFNGLXGETSWAPINTERVALMESAPROC get = glx_lookup(call)("glXGetSwapIntervalMESA");
		into->swap_interval = get ? get() : 0;
		into->has_swap_interval = get != NULL;
	}
}

static void describe(void *self, struct recorder_stream *stream, struct wire_description *into)
{
	const struct gl_call *call = self;
	GLXContext context = current_context(call);
	__typeof__(&glXGetCurrentDrawable) current_drawable = BESIDE(call->real, glXGetCurrentDrawable);
	__typeof__(&glXQueryDrawable) query = BESIDE(call->real, glXQueryDrawable);
	if (!context)
		return;
	gl_context_describe(glx_lookup(call), context, stream, into);
	/* Asking about any other drawable risks an X error, which by default ends the program. */
	if (!query || !current_drawable)
		return;
	if (!call->window || current_drawable() != call->window)
		return;
	into->x_window = call->window;
	query(call->display, call->window, GLX_WIDTH, &into->width);
	query(call->display, call->window, GLX_HEIGHT, &into->height);
	describe_swap_interval(call, into);
}

static void drain(void *self)
{
	if (current_context(self))
		gl_context_finish(glx_lookup(self));
}

static const struct recorder_api api_ops = {.describe = describe, .drain = drain};

bool glx_describe_current(struct recorder_stream *stream, struct wire_description *into)
{
	struct gl_call call = {0};
	__typeof__(&glXGetCurrentDisplay) display = BESIDE(NULL, glXGetCurrentDisplay);
	__typeof__(&glXGetCurrentDrawable) drawable = BESIDE(NULL, glXGetCurrentDrawable);
	if (!display || !drawable || !current_context(&call))
		return false;
	call.display = display();
	call.window = drawable();
	describe(&call, stream, into);
	return true;
}

static bool find_drawable(const struct gl_call *call, struct gl_drawable *into)
{
	__typeof__(&glXGetCurrentDrawable) drawn = BESIDE(call->real, glXGetCurrentDrawable);
	__typeof__(&glXGetCurrentReadDrawable) read = BESIDE(call->real, glXGetCurrentReadDrawable);
	__typeof__(&glXQueryDrawable) query = BESIDE(call->real, glXQueryDrawable);
	if (!drawn || !read || !query)
		return false;
	if (!call->window || drawn() != call->window || read() != call->window)
		return false;
	query(call->display, call->window, GLX_WIDTH, &into->width);
	query(call->display, call->window, GLX_HEIGHT, &into->height);
	into->lookup = glx_lookup(call);
	return into->width > 0;
}

static void swap(__typeof__(&glXSwapBuffers) real, Display *display, GLXDrawable drawable)
{
	if (!recorder_enter_if_counted(WIRE_ON_PRESENT)) {
		real(display, drawable);
		return;
	}
	struct gl_call call = {.real = real, .display = display, .window = drawable};
	int64_t begin_ns = gl_begin_call(WIRE_API_GLX, &call, find_drawable);
	real(display, drawable);
	gl_record(WIRE_API_GLX, &call, begin_ns, &api_ops);
	recorder_leave();
}

static int64_t swap_at(__typeof__(&glXSwapBuffersMscOML) real, Display *display, GLXDrawable drawable,
                       int64_t target, int64_t divisor, int64_t remainder)
{
	if (!recorder_enter_if_counted(WIRE_ON_PRESENT))
		return real(display, drawable, target, divisor, remainder);
	struct gl_call call = {.real = real, .display = display, .window = drawable};
	int64_t begin_ns = gl_begin_call(WIRE_API_GLX, &call, find_drawable);
	int64_t count = real(display, drawable, target, divisor, remainder);
	if (count >= 0)
		gl_record(WIRE_API_GLX, &call, begin_ns, &api_ops);
	else
		recorder_set_flag(WIRE_FLAG_FAILED_PRESENT);
	recorder_leave();
	return count;
}

static __GLXextFuncPtr look_up(__typeof__(&glXGetProcAddressARB) real, const GLubyte *name)
{
	return (__GLXextFuncPtr)hook_wrap_lookup((const char *)name, real(name));
}

HOOK_EXPORTED(void, glXSwapBuffers, swap, (Display * display, GLXDrawable drawable), (display, drawable), 0)
HOOK_EXPORTED(int64_t, glXSwapBuffersMscOML, swap_at,
              (Display * display, GLXDrawable drawable, int64_t target, int64_t divisor, int64_t remainder),
              (display, drawable, target, divisor, remainder), -1)
HOOK_EXPORTED(__GLXextFuncPtr, glXGetProcAddress, look_up, (const GLubyte *name), (name), NULL)
HOOK_EXPORTED(__GLXextFuncPtr, glXGetProcAddressARB, look_up, (const GLubyte *name), (name), NULL)
