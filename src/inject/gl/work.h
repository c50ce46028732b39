/*
 * These hooks count GL's draws and uploads. They are the outermost wrappers, so they see what the program
 * asks for even where an experiment then leaves it out.
 */
#pragma once

#include "inject/gl/hooks.h"

/* Returns NULL for a command that is not counted. */
struct hook *work_hook_find(const char *name);

/*
 * For the library that exports some of these commands: the wrapper for a linked call. `next` is the
 * definition that follows that library's, and may be NULL.
 */
EXPORT void *framelab_counting_wrapper(const char *name, void *next, const void *caller);
