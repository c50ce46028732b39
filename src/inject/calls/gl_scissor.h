/*
 * no-fragments in GL: pins the scissor to one pixel. In live switching it has to give the program's own
 * scissor back afterwards, so it keeps what the program sets meanwhile.
 */
#pragma once

#include "inject/calls/gl_state.h"

/* Before anything is drawn: pins the scissor or gives it back, as the experiment says. */
void gl_scissor_apply(void);
/* These two skip a call that would undo the pin. */
void gl_scissor_set_box(struct call *call, int32_t x, int32_t y, int32_t width, int32_t height);
void gl_scissor_set_test(struct call *call, bool is_on);
/* Before a call that saves, restores or sets the scissor in another way. */
void gl_scissor_release(void);
/* Before a query of that state. A program that saves the pinned scissor would restore it later. */
void gl_scissor_before_query(uint32_t name);
void gl_scissor_switch_context(const void *context);
