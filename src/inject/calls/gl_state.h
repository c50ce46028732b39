/*
 * Tracks the current GL context's state, to recognise calls that set it again. It never asks the driver.
 * Whatever might change state in a way that is not followed makes it forget, so it may miss a redundant call
 * but does not invent one.
 */
#pragma once

#include "inject/calls/calls.h"

enum gl_group {
	GROUP_FIXED = 1 << 0, /* enables and plain settings */
	GROUP_BINDINGS = 1 << 1,
	GROUP_UNIFORMS = 1 << 2,
	GROUP_ARRAYS = 1 << 3,
	GROUP_ALL = (1 << 4) - 1,
};

/* Settings that choose what other calls apply to. */
enum gl_selector {
	SELECTED_UNIT,
	SELECTED_CLIENT_UNIT,
	SELECTED_PROGRAM,
	SELECTED_VERTEX_ARRAY,
	SELECTED_ARRAY_BUFFER,
	SELECTOR_COUNT
};

void gl_state_forget(unsigned groups);
/* Between glNewList and glEndList, calls may only be stored. */
void gl_state_set_listing(bool is_listing);
void gl_state_note_thread(void);

/* Each of these marks the call if it is redundant. */
void gl_state_select(struct call *call, enum gl_selector selector, uint32_t value);
/* `key` is a number that the generator gives each setting. */
void gl_state_set(struct call *call, enum gl_group group, uint64_t key, uint64_t value);
void gl_state_enable(struct call *call, uint32_t capability, bool is_on);
void gl_state_bind_texture(struct call *call, uint32_t target, uint32_t texture);
void gl_state_bind_buffer(struct call *call, uint32_t target, uint32_t buffer);
void gl_state_bind_indexed(struct call *call, uint32_t target, uint32_t index, uint32_t buffer,
                           uint64_t range);
void gl_state_bind_framebuffer(struct call *call, uint32_t target, uint32_t framebuffer);
/* `array` is an attribute's index, or a name such as GL_NORMAL_ARRAY. */
void gl_state_enable_array(struct call *call, uint32_t array, bool is_on);
void gl_state_point_array(struct call *call, uint32_t array, uint64_t value, bool uses_bound_buffer);
/* A negative program is the one in use. */
void gl_state_uniform(struct call *call, int64_t program, int location, int count, uint64_t value);
