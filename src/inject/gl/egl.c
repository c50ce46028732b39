#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <errno.h>

#include "inject/gl/context.h"
#include "inject/gl/hooks.h"
#include "inject/gl/sdl.h"

/*
 * Every EGL call resets the thread's error. These run only before a swap or after a call that succeeded, when
 * there is none to lose, and ask only what cannot fail.
 */

/* A program may bring its own EGL library, as ANGLE's users do, beside the system's. */
struct egl {
	const void *found_beside;
	__typeof__(&eglGetProcAddress) get_proc_address;
	__typeof__(&eglGetCurrentContext) current_context;
	__typeof__(&eglGetCurrentDisplay) current_display;
	__typeof__(&eglGetCurrentSurface) current_surface;
	__typeof__(&eglSwapInterval) swap_interval;
	__typeof__(&eglQuerySurface) query_surface;
	__typeof__(&eglChooseConfig) choose_config;
	__typeof__(&eglGetConfigAttrib) config_attribute;
};

static const struct egl *egl_beside(const void *real)
{
	static THREAD_LOCAL struct egl egl;
	if (!egl.get_proc_address || egl.found_beside != real) {
		egl = (struct egl){
			.found_beside = real,
			.get_proc_address = symbol_find_beside(real, "eglGetProcAddress"),
			.current_context = symbol_find_beside(real, "eglGetCurrentContext"),
			.current_display = symbol_find_beside(real, "eglGetCurrentDisplay"),
			.current_surface = symbol_find_beside(real, "eglGetCurrentSurface"),
			.swap_interval = symbol_find_beside(real, "eglSwapInterval"),
			.query_surface = symbol_find_beside(real, "eglQuerySurface"),
			.choose_config = symbol_find_beside(real, "eglChooseConfig"),
			.config_attribute = symbol_find_beside(real, "eglGetConfigAttrib"),
		};
	}
	bool has_getters = egl.current_context && egl.current_display && egl.current_surface;
	bool has_queries = egl.query_surface && egl.choose_config && egl.config_attribute;
	return egl.get_proc_address && has_getters && has_queries ? &egl : NULL;
}

static gl_lookup_function *egl_lookup(const struct egl *egl)
{
	return (gl_lookup_function *)(void *)egl->get_proc_address;
}

/* EGL cannot be asked for the interval, but defines it: what was set, or 1, in the config's range. */
static void describe_swap_interval(const struct egl *egl, EGLDisplay display, EGLSurface surface,
                                   struct recorder_stream *stream, struct wire_description *into)
{
	EGLint wanted[] = {EGL_CONFIG_ID, 0, EGL_NONE};
	EGLConfig config = NULL;
	EGLint count = 0;
	EGLint min = 0;
	EGLint max = 0;
	if (!egl->query_surface(display, surface, EGL_CONFIG_ID, &wanted[1]))
		return;
	if (!egl->choose_config(display, wanted, &config, 1, &count))
		return;
	if (count != 1)
		return;
	if (!egl->config_attribute(display, config, EGL_MIN_SWAP_INTERVAL, &min))
		return;
	if (!egl->config_attribute(display, config, EGL_MAX_SWAP_INTERVAL, &max))
		return;
	if (recorder_disables_vsync() && !stream->has_asked_swap_interval && egl->swap_interval) {
		if (egl->current_surface(EGL_DRAW) == surface)
			stream->has_asked_swap_interval = egl->swap_interval(display, 0);
	}
	EGLint asked = stream->has_asked_swap_interval ? stream->asked_swap_interval : 1;
	if (asked < min)
		into->swap_interval = min;
	else if (asked > max)
		into->swap_interval = max;
	else
		into->swap_interval = asked;
	if (into->swap_interval == 0)
		into->swap_interval = sdl_swap_interval(egl->current_context());
	into->has_swap_interval = true;
}

static void describe_surface(const struct egl *egl, EGLDisplay display, EGLSurface surface,
                             struct recorder_stream *stream, struct wire_description *into)
{
	EGLint width = 0;
	EGLint height = 0;
	if (egl->current_context())
		gl_context_describe(egl_lookup(egl), egl->current_context(), stream, into);
	if (!surface)
		return;
	if (!egl->query_surface(display, surface, EGL_WIDTH, &width))
		return;
	if (!egl->query_surface(display, surface, EGL_HEIGHT, &height))
		return;
	into->width = (uint32_t)width;
	into->height = (uint32_t)height;
	describe_swap_interval(egl, display, surface, stream, into);
}

static void describe(void *self, struct recorder_stream *stream, struct wire_description *into)
{
	const struct gl_call *call = self;
	const struct egl *egl = egl_beside(call->real);
	if (egl)
		describe_surface(egl, call->display, (EGLSurface)(uintptr_t)call->window, stream, into);
}

static void drain(void *self)
{
	const struct egl *egl = egl_beside(((const struct gl_call *)self)->real);
	if (egl && egl->current_context())
		gl_context_finish(egl_lookup(egl));
}

static const struct recorder_api api_ops = {.describe = describe, .drain = drain};

bool egl_describe_current(struct recorder_stream *stream, struct wire_description *into)
{
	const struct egl *egl = egl_beside(NULL);
	if (!egl || !egl->current_context())
		return false;
	describe_surface(egl, egl->current_display(), egl->current_surface(EGL_DRAW), stream, into);
	return true;
}

static bool find_drawable(const struct gl_call *call, struct gl_drawable *into)
{
	const struct egl *egl = egl_beside(call->real);
	EGLSurface surface = (EGLSurface)(uintptr_t)call->window;
	EGLint width = 0;
	EGLint height = 0;
	if (!egl || !surface)
		return false;
	if (egl->current_surface(EGL_DRAW) != surface || egl->current_surface(EGL_READ) != surface)
		return false;
	if (!egl->query_surface(call->display, surface, EGL_WIDTH, &width))
		return false;
	if (!egl->query_surface(call->display, surface, EGL_HEIGHT, &height))
		return false;
	*into = (struct gl_drawable){
		.lookup = egl_lookup(egl), .width = (uint32_t)width, .height = (uint32_t)height};
	return width > 0;
}

static EGLBoolean finish_swap(struct gl_call *call, int64_t begin_ns, EGLBoolean presented)
{
	if (presented)
		gl_record(WIRE_API_EGL, call, begin_ns, &api_ops);
	else
		recorder_set_flag(WIRE_FLAG_FAILED_PRESENT);
	recorder_leave();
	return presented;
}

static EGLBoolean swap(__typeof__(&eglSwapBuffers) real, EGLDisplay display, EGLSurface surface)
{
	if (!recorder_enter_if_counted(WIRE_ON_PRESENT))
		return real(display, surface);
	struct gl_call call = {.real = real, .display = display, .window = (uintptr_t)surface};
	int64_t begin_ns = gl_begin_call(WIRE_API_EGL, &call, find_drawable);
	return finish_swap(&call, begin_ns, real(display, surface));
}

static EGLBoolean swap_damaged(PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC real, EGLDisplay display,
                               EGLSurface surface, const EGLint *boxes, EGLint count)
{
	if (!recorder_enter_if_counted(WIRE_ON_PRESENT))
		return real(display, surface, boxes, count);
	struct gl_call call = {.real = real, .display = display, .window = (uintptr_t)surface};
	int64_t begin_ns = gl_begin_call(WIRE_API_EGL, &call, find_drawable);
	return finish_swap(&call, begin_ns, real(display, surface, boxes, count));
}

static EGLBoolean set_swap_interval(__typeof__(&eglSwapInterval) real, EGLDisplay display, EGLint interval)
{
	interval = recorder_disables_vsync() ? 0 : interval;
	EGLBoolean done = real(display, interval);
	int saved = errno;
	const struct egl *egl = NULL;
	struct recorder_stream *stream = NULL;
	if (done && recorder_counts(WIRE_ON_PRESENT))
		egl = egl_beside(real);
	if (egl)
		stream = recorder_stream(WIRE_API_EGL, display, (uintptr_t)egl->current_surface(EGL_DRAW));
	if (stream) {
		stream->asked_swap_interval = interval;
		stream->has_asked_swap_interval = true;
	}
	errno = saved;
	return done;
}

static EGLBoolean destroy_surface(__typeof__(&eglDestroySurface) real, EGLDisplay display, EGLSurface surface)
{
	if (surface)
		recorder_streams_retire(WIRE_API_EGL, display, (uintptr_t)surface);
	return real(display, surface);
}

typedef __eglMustCastToProperFunctionPointerType egl_function;

static egl_function look_up(__typeof__(&eglGetProcAddress) real, const char *name)
{
	return (egl_function)hook_wrap_lookup(name, real(name));
}

HOOK_EXPORTED(EGLBoolean, eglSwapBuffers, swap, (EGLDisplay display, EGLSurface surface), (display, surface),
              EGL_FALSE)
HOOK_EXPORTED(EGLBoolean, eglSwapInterval, set_swap_interval, (EGLDisplay display, EGLint interval),
              (display, interval), EGL_FALSE)
HOOK_EXPORTED(EGLBoolean, eglDestroySurface, destroy_surface, (EGLDisplay display, EGLSurface surface),
              (display, surface), EGL_FALSE)
HOOK_EXPORTED(egl_function, eglGetProcAddress, look_up, (const char *name), (name), NULL)
/* No EGL library exports these two. */
HOOK(EGLBoolean, eglSwapBuffersWithDamageKHR, WIRE_ON_PRESENT, swap_damaged,
     (EGLDisplay display, EGLSurface surface, const EGLint *boxes, EGLint count),
     (display, surface, boxes, count))
HOOK(EGLBoolean, eglSwapBuffersWithDamageEXT, WIRE_ON_PRESENT, swap_damaged,
     (EGLDisplay display, EGLSurface surface, const EGLint *boxes, EGLint count),
     (display, surface, boxes, count))
