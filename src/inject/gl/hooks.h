/*
 * Defines the hooks of the GL entry points that framelab wraps. A program may hold several functions of one
 * name (libGL's and libGLX's, or two EGL libraries'), so each hook has several wrappers, and each wrapper
 * calls the very function that the program's own lookup had found.
 */
#pragma once

#include "inject/libc.h"
#include "inject/recorder/recorder.h"

enum {
	HOOK_SLOTS = 6
};

struct hook {
	const char *name;
	enum wire_frame_on needed_for; /* lookups return the wrapper only then; present hooks always */
	void *wrappers[HOOK_SLOTS];
	void *_Atomic reals[HOOK_SLOTS];
	void *_Atomic linked;
};

#define HOOK_SPREAD(...) __VA_ARGS__
#define HOOK_WRAPPER(slot, type, symbol, handler, parameters, arguments)                                     \
	static type symbol##_wrapper_##slot parameters                                                       \
	{                                                                                                    \
		return handler(hook_##symbol.reals[slot], HOOK_SPREAD arguments);                            \
	}

/* Defines `hook_SYMBOL`, whose wrappers call `handler(real, arguments…)`. */
#define HOOK(type, symbol, frame_on, handler, parameters, arguments)                                         \
	HOOK_WRAPPER(0, type, symbol, handler, parameters, arguments)                                        \
	HOOK_WRAPPER(1, type, symbol, handler, parameters, arguments)                                        \
	HOOK_WRAPPER(2, type, symbol, handler, parameters, arguments)                                        \
	HOOK_WRAPPER(3, type, symbol, handler, parameters, arguments)                                        \
	HOOK_WRAPPER(4, type, symbol, handler, parameters, arguments)                                        \
	HOOK_WRAPPER(5, type, symbol, handler, parameters, arguments)                                        \
	struct hook hook_##symbol = {                                                                        \
		.name = #symbol,                                                                             \
		.needed_for = (frame_on),                                                                    \
		.wrappers = {symbol##_wrapper_0, symbol##_wrapper_1, symbol##_wrapper_2, symbol##_wrapper_3, \
	                     symbol##_wrapper_4, symbol##_wrapper_5},                                        \
	};

/* Also exports the symbol, for programs that link it. `missing` is the result if no library has it. */
#define HOOK_EXPORTED(type, symbol, handler, parameters, arguments, missing)                                 \
	HOOK(type, symbol, WIRE_ON_PRESENT, handler, parameters, arguments)                                  \
	EXPORT type symbol parameters                                                                        \
	{                                                                                                    \
		void *real = atomic_load_explicit(&hook_##symbol.linked, memory_order_relaxed);              \
		if (!real)                                                                                   \
			real = hook_resolve_linked(&hook_##symbol, CALLER);                                  \
		return real ? handler(real, HOOK_SPREAD arguments) : (type)(missing);                        \
	}

extern struct hook hook_glXSwapBuffers, hook_glXSwapBuffersMscOML, hook_glXGetProcAddress,
	hook_glXGetProcAddressARB, hook_eglSwapBuffers, hook_eglSwapBuffersWithDamageKHR,
	hook_eglSwapBuffersWithDamageEXT, hook_eglSwapInterval, hook_eglDestroySurface,
	hook_eglGetProcAddress, hook_glFinish, hook_glFlush, hook_glGetGraphicsResetStatus,
	hook_glGetGraphicsResetStatusARB, hook_glGetGraphicsResetStatusEXT, hook_glGetGraphicsResetStatusKHR,
	hook_glPushDebugGroup, hook_glPushDebugGroupKHR, hook_glPopDebugGroup, hook_glPopDebugGroupKHR,
	hook_glPushGroupMarkerEXT, hook_glPopGroupMarkerEXT, hook_XDestroyWindow, hook_XCloseDisplay,
	hook_glXDestroyWindow, hook_glDebugMessageCallback, hook_glDebugMessageCallbackARB,
	hook_glDebugMessageCallbackKHR;

/* Returns NULL unless the name is hooked. It calls nothing that could look up a symbol. */
struct hook *hook_find(const char *name);
/* Whether a lookup of that name is to be changed: for a hook, or for the library for calls. */
bool hook_is_wanted(const char *name);
void *hook_wrap_lookup(const char *name, void *real);
/* What a lookup that found `real` should return: NULL for NULL. */
void *hook_wrap(struct hook *hook, void *real);
/* The function that `caller` would have been linked to without framelab. */
void *hook_resolve_linked(struct hook *hook, const void *caller);

/* The definition that framelab's own export hides from `caller`, or NULL. These two leave no dlerror(). */
void *symbol_find_hidden(const char *name, const void *caller);
/* A function from the library that holds `sibling`, or else from any loaded GL library. */
void *symbol_find_beside(const void *sibling, const char *name);
bool symbol_is_ours(const void *address);

/* For the small library that exports glFinish and glFlush: the wrapper for a linked call. */
EXPORT void *framelab_linked_wrapper(const char *name, const void *caller);
