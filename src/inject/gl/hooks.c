#include "inject/gl/hooks.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "inject/calls/exports.h"
#include "inject/gl/work.h"

static struct hook *const hooks[] = {
	&hook_glXSwapBuffers,
	&hook_glXSwapBuffersMscOML,
	&hook_glXGetProcAddress,
	&hook_glXGetProcAddressARB,
	&hook_eglSwapBuffers,
	&hook_eglSwapBuffersWithDamageKHR,
	&hook_eglSwapBuffersWithDamageEXT,
	&hook_eglSwapInterval,
	&hook_eglDestroySurface,
	&hook_eglGetProcAddress,
	&hook_glFinish,
	&hook_glFlush,
	&hook_glGetGraphicsResetStatus,
	&hook_glGetGraphicsResetStatusARB,
	&hook_glGetGraphicsResetStatusEXT,
	&hook_glGetGraphicsResetStatusKHR,
	&hook_glPushDebugGroup,
	&hook_glPushDebugGroupKHR,
	&hook_glPopDebugGroup,
	&hook_glPopDebugGroupKHR,
	&hook_glPushGroupMarkerEXT,
	&hook_glPopGroupMarkerEXT,
	&hook_glDebugMessageCallback,
	&hook_glDebugMessageCallbackARB,
	&hook_glDebugMessageCallbackKHR,
	&hook_XDestroyWindow,
	&hook_XCloseDisplay,
	&hook_glXDestroyWindow,
	NULL,
};

static const char *const gl_libraries[] = {"libGL.so.1",     "libGLX.so.0",    "libEGL.so.1",
                                           "libOpenGL.so.0", "libGLESv2.so.2", NULL};

static bool is_of_xlib(const char *name)
{
	return name[0] == 'X';
}

struct hook *hook_find(const char *name)
{
	if (!name)
		return NULL;
	if (!symbol_is_of_gl(name) && !symbol_is_of_egl(name) && !is_of_xlib(name))
		return NULL;
	for (struct hook *const *hook = hooks; *hook; hook++) {
		if (strcmp((*hook)->name, name) == 0)
			return *hook;
	}
	return NULL;
}

bool symbol_is_ours(const void *address)
{
	Dl_info info;
	if (!dladdr(address, &info))
		return false;
	return info.dli_fname && strstr(info.dli_fname, "/libframelab-");
}

/*
 * Opens the library that holds `address`. A wrapper outlives dlclose(), and must not be left pointing at a
 * library that is gone.
 */
static void *open_holder(const void *address)
{
	const struct link_map *object = libc_object_at(address);
	if (!object || !object->l_name[0])
		return NULL;
	return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

static void *find_in(void *library, const char *name)
{
	void *found = NULL;
	if (library)
		found = libc_dlsym(library, name);
	dlerror();
	return found && !symbol_is_ours(found) ? found : NULL;
}

void *symbol_find_hidden(const char *name, const void *caller)
{
	void *found = libc_dlsym(RTLD_NEXT, name);
	if (found && !symbol_is_ours(found))
		return found;
	/* RTLD_NEXT cannot see what a plug-in that was opened with RTLD_LOCAL has brought along. */
	void *plug_in = open_holder(caller);
	found = find_in(plug_in, name);
	if (plug_in)
		dlclose(plug_in);
	return found;
}

void *symbol_find_beside(const void *sibling, const char *name)
{
	void *found = NULL;
	if (sibling)
		found = find_in(open_holder(sibling), name);
	for (const char *const *library = gl_libraries; !found && *library; library++)
		found = find_in(dlopen(*library, RTLD_LAZY | RTLD_NOLOAD), name);
	return found;
}

static void keep_loaded(const void *function)
{
	int saved = errno;
	open_holder(function);
	dlerror();
	errno = saved;
}

/* Programs that never load GL call Xlib's hooks too. */
static void flag_if_of_gl(const struct hook *hook)
{
	if (!is_of_xlib(hook->name))
		recorder_set_flag(WIRE_FLAG_GL);
}

void *hook_wrap(struct hook *hook, void *real)
{
	if (!real)
		return NULL;
	flag_if_of_gl(hook);
	if (hook->needed_for != WIRE_ON_PRESENT && !recorder_counts(hook->needed_for))
		return real;
	for (size_t slot = 0; slot < HOOK_SLOTS; slot++) {
		void *held = NULL;
		if (real == hook->wrappers[slot])
			return real;
		if (atomic_compare_exchange_strong(&hook->reals[slot], &held, real))
			keep_loaded(real);
		else if (held != real)
			continue;
		return hook->wrappers[slot];
	}
	return real;
}

bool hook_is_wanted(const char *name)
{
	if (hook_find(name) || work_hook_find(name))
		return true;
	return name && framelab_calls_know && framelab_calls_know(name);
}

void *hook_wrap_lookup(const char *name, void *real)
{
	struct hook *hook = hook_find(name);
	void *wrapped = real;
	if (hook)
		wrapped = hook_wrap(hook, real);
	if (name && framelab_calls_wrap_gl)
		wrapped = framelab_calls_wrap_gl(name, wrapped);
	struct hook *counter = work_hook_find(name);
	if (!counter)
		return wrapped;
	return hook_wrap(counter, wrapped);
}

void *framelab_find_linked(const char *name, const void *caller)
{
	void *real = symbol_find_hidden(name, caller);
	/* A tail call hides the caller. */
	if (!real && is_of_xlib(name))
		real = find_in(dlopen("libX11.so.6", RTLD_LAZY | RTLD_NOLOAD), name);
	return real ? real : symbol_find_beside(NULL, name);
}

/* A library's exports end at some version, and its lookup function has them all. */
void *framelab_find_gl(const char *name)
{
	void *found = symbol_find_beside(NULL, name);
	if (found)
		return found;
	void *(*lookup)(const char *) = symbol_find_beside(NULL, "eglGetProcAddress");
	if (!lookup)
		lookup = symbol_find_beside(NULL, "glXGetProcAddressARB");
	if (!lookup)
		return NULL;
	return lookup(name);
}

void *hook_resolve_linked(struct hook *hook, const void *caller)
{
	int saved = errno;
	void *real = framelab_find_linked(hook->name, caller);
	if (real) {
		keep_loaded(real);
		flag_if_of_gl(hook);
	}
	hook->linked = real;
	errno = saved;
	return real;
}

void *framelab_linked_wrapper(const char *name, const void *caller)
{
	struct hook *hook = hook_find(name);
	if (!hook)
		return NULL;
	return hook_wrap(hook, hook_resolve_linked(hook, caller));
}

static int flag_if_gl(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (const char *const *library = gl_libraries; *library; library++) {
		if (strstr(object->dlpi_name, *library))
			recorder_set_flag(WIRE_FLAG_GL);
	}
	return 0;
}

__attribute__((constructor)) static void flag_linked_gl(void)
{
	dl_iterate_phdr(flag_if_gl, NULL);
}
