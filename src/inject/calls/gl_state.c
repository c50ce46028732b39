#include "inject/calls/gl_state.h"

#include <GL/gl.h>
#include <GL/glext.h>

enum {
	/* Two keys that share a place push each other out, which only hides a redundant call. */
	PLACES = 1 << 16,
	GROUP_COUNT = 4,
	LONGEST_FOLLOWED_ARRAY = 256,
	TEXTURE_EXTERNAL_OES = 0x8D65,
	TEXTURE_GEN_STR_OES = 0x8D60,
};

enum key {
	KEY_ENABLE = 1 << 16, /* above the generator's */
	KEY_TEXTURE,
	KEY_BUFFER,
	KEY_INDEXED,
	KEY_FRAMEBUFFER,
	KEY_ARRAY_ENABLE,
	KEY_POINTER,
};

/* The groups that a selector scopes, and the one that it is itself part of. */
static const struct {
	unsigned scoped, own;
} selectors[SELECTOR_COUNT] = {
	[SELECTED_UNIT] = {GROUP_FIXED | GROUP_BINDINGS, GROUP_FIXED},
	[SELECTED_CLIENT_UNIT] = {GROUP_ARRAYS, GROUP_ARRAYS},
	[SELECTED_PROGRAM] = {GROUP_UNIFORMS, GROUP_UNIFORMS},
	[SELECTED_VERTEX_ARRAY] = {GROUP_ARRAYS, GROUP_ARRAYS},
	[SELECTED_ARRAY_BUFFER] = {0, GROUP_BINDINGS},
};

/* Hashes of a key and its value. Keys hold their thread's generations, so threads share the table. */
static _Atomic uint64_t known[PLACES];
static _Atomic uint64_t generation_count;
static _Atomic uint32_t thread_count;

static THREAD_LOCAL struct {
	uint64_t generations[GROUP_COUNT];
	uint64_t selected[SELECTOR_COUNT]; /* the value plus one, or 0 if unknown */
	bool is_listing, is_counted;
} state;

static void renew(unsigned groups)
{
	for (unsigned i = 0; i < GROUP_COUNT; i++)
		state.generations[i] = groups >> i & 1 ? 0 : state.generations[i];
}

void gl_state_forget(unsigned groups)
{
	for (size_t i = 0; i < SELECTOR_COUNT; i++) {
		if (selectors[i].own & groups && state.selected[i]) {
			state.selected[i] = 0;
			renew(selectors[i].scoped);
		}
	}
	renew(groups);
}

void gl_state_set_listing(bool is_listing)
{
	state.is_listing = is_listing;
	gl_state_forget(GROUP_ALL);
}

void gl_state_note_thread(void)
{
	thread_count += !state.is_counted;
	state.is_counted = true;
}

/* Another thread's context may share the objects. Binding one again is then how its changes are taken up. */
static bool may_be_redundant(enum gl_group group)
{
	return !state.is_listing &&
	       (group == GROUP_FIXED || atomic_load_explicit(&thread_count, memory_order_relaxed) <= 1);
}

/* Returns whether the key had that value already. */
static bool store(enum gl_group group, uint64_t key, uint64_t value)
{
	uint64_t *generation = &state.generations[__builtin_ctz(group)];
	if (!*generation)
		*generation = tally_mix(0, ++generation_count);
	key = tally_mix(*generation, key);
	value = tally_mix(key, value);
	_Atomic uint64_t *place = &known[(key >> 32) % PLACES];
	bool is_held = atomic_load_explicit(place, memory_order_relaxed) == value;
	atomic_store_explicit(place, value, memory_order_relaxed);
	return is_held && may_be_redundant(group);
}

static uint64_t key_of(enum key key, uint64_t first, uint64_t second)
{
	return tally_mix(tally_mix(tally_mix(0, key), first), second);
}

void gl_state_select(struct call *call, enum gl_selector selector, uint32_t value)
{
	/* What was set while it was unknown may have been set for any. */
	if (!state.selected[selector])
		renew(selectors[selector].scoped);
	call->is_redundant =
		state.selected[selector] == value + UINT64_C(1) && may_be_redundant(selectors[selector].own);
	state.selected[selector] = value + UINT64_C(1);
}

void gl_state_set(struct call *call, enum gl_group group, uint64_t key, uint64_t value)
{
	call->is_redundant = store(group, key, value);
}

static bool is_of_unit(uint32_t capability)
{
	switch (capability) {
	case GL_TEXTURE_1D:
	case GL_TEXTURE_2D:
	case GL_TEXTURE_3D:
	case GL_TEXTURE_CUBE_MAP:
	case GL_TEXTURE_RECTANGLE:
	case TEXTURE_EXTERNAL_OES:
	case TEXTURE_GEN_STR_OES:
		return true;
	default:
		return capability >= GL_TEXTURE_GEN_S && capability <= GL_TEXTURE_GEN_Q;
	}
}

void gl_state_enable(struct call *call, uint32_t capability, bool is_on)
{
	/* Drivers let these two calls switch the old vertex arrays too. */
	if (capability >= GL_VERTEX_ARRAY && capability <= GL_EDGE_FLAG_ARRAY)
		gl_state_forget(GROUP_ARRAYS);
	else
		gl_state_set(call, GROUP_FIXED,
		             key_of(KEY_ENABLE, capability,
		                    is_of_unit(capability) ? state.selected[SELECTED_UNIT] : 0),
		             is_on);
}

void gl_state_bind_texture(struct call *call, uint32_t target, uint32_t texture)
{
	/* Binding an external image again is how its new content is taken up. */
	if (target != TEXTURE_EXTERNAL_OES)
		gl_state_set(call, GROUP_BINDINGS, key_of(KEY_TEXTURE, target, state.selected[SELECTED_UNIT]),
		             texture);
}

void gl_state_bind_buffer(struct call *call, uint32_t target, uint32_t buffer)
{
	if (target == GL_ARRAY_BUFFER)
		gl_state_select(call, SELECTED_ARRAY_BUFFER, buffer);
	else if (target == GL_ELEMENT_ARRAY_BUFFER)
		gl_state_set(call, GROUP_ARRAYS,
		             key_of(KEY_BUFFER, target, state.selected[SELECTED_VERTEX_ARRAY]), buffer);
	else
		gl_state_set(call, GROUP_BINDINGS, key_of(KEY_BUFFER, target, 0), buffer);
}

void gl_state_bind_indexed(struct call *call, uint32_t target, uint32_t index, uint32_t buffer,
                           uint64_t range)
{
	gl_state_bind_buffer(call, target, buffer);
	call->is_redundant &=
		store(GROUP_BINDINGS, key_of(KEY_INDEXED, target, index), tally_mix(range, buffer));
}

void gl_state_bind_framebuffer(struct call *call, uint32_t target, uint32_t framebuffer)
{
	bool is_drawn = true;
	bool is_read = true;
	if (target != GL_READ_FRAMEBUFFER)
		is_drawn = store(GROUP_BINDINGS, key_of(KEY_FRAMEBUFFER, 0, 0), framebuffer);
	if (target != GL_DRAW_FRAMEBUFFER)
		is_read = store(GROUP_BINDINGS, key_of(KEY_FRAMEBUFFER, 1, 0), framebuffer);
	call->is_redundant = is_drawn && is_read;
}

static uint64_t array_key(enum key key, uint32_t array)
{
	uint64_t unit = array == GL_TEXTURE_COORD_ARRAY ? state.selected[SELECTED_CLIENT_UNIT] : 0;
	return key_of(key, unit << 32 | array, state.selected[SELECTED_VERTEX_ARRAY]);
}

void gl_state_enable_array(struct call *call, uint32_t array, bool is_on)
{
	gl_state_set(call, GROUP_ARRAYS, array_key(KEY_ARRAY_ENABLE, array), is_on);
}

void gl_state_point_array(struct call *call, uint32_t array, uint64_t value, bool uses_bound_buffer)
{
	uint64_t buffer = uses_bound_buffer ? state.selected[SELECTED_ARRAY_BUFFER] : 1;
	gl_state_set(call, GROUP_ARRAYS, array_key(KEY_POINTER, array), tally_mix(value, buffer));
	call->is_redundant &= buffer != 0;
}

void gl_state_uniform(struct call *call, int64_t program, int location, int count, uint64_t value)
{
	/* With no program in use, it goes to a pipeline's, which could be any. */
	bool is_unsure = state.selected[SELECTED_PROGRAM] <= 1;
	if (count > LONGEST_FOLLOWED_ARRAY || (is_unsure && program >= 0)) {
		renew(GROUP_UNIFORMS);
		return;
	}
	uint64_t owner = program < 0 ? state.selected[SELECTED_PROGRAM] : (uint64_t)program + 1;
	value = tally_mix(value, (uint64_t)location << 32 | (uint32_t)count);
	call->is_redundant = location >= 0 && count > 0;
	for (int i = 0; location >= 0 && i < count; i++)
		call->is_redundant &=
			store(GROUP_UNIFORMS, owner << 32 | ((uint32_t)location + (uint32_t)i), value);
}
