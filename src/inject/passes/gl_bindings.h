/* Asks the current GL context which buffers, textures and state a draw or a dispatch is about to use. */
#pragma once

#include "inject/passes/gl_context.h"
#include "inject/passes/inspect.h"

/* It asks only what that version has, so that the program gets no error. */
void gl_bindings_describe(const struct gl_context *context, struct gl_version version, const char *command,
                          struct fields *fields);
