/* Reads back what a pass of the inspected frame has drawn. */
#pragma once

#include "inject/passes/gl_context.h"

/* Reads the target of the context's last render pass, if the API can. It leaves all state as it was. */
void gl_thumbnail_take(const struct gl_context *context, struct gl_version version, uint32_t pass,
                       uint32_t window_width, uint32_t window_height);
