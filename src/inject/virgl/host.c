/* Wraps virglrenderer's entry points, in a render server or in QEMU. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "inject/libc.h"
#include "inject/virgl/slices.h"

enum {
	BIND_OBJECT = 2,
	SET_SAMPLER_VIEWS = 10,
	SET_CONSTANT_BUFFER = 12,
	BIND_SAMPLER_STATES = 18,
	SET_UNIFORM_BUFFER = 27,
	SET_SUB_CTX = 28,
	BIND_SHADER = 31,
	SET_SHADER_BUFFERS = 34,
	SET_SHADER_IMAGES = 35,
	LAST_VIRGL_CAPSET = 2,
	STATE_SLOTS = 4096,
	CONTEXT_SLOTS = 1024
};

/* By their numbers in VirGL's protocol. */
/* clang-format off */
static struct virgl_subject commands[] = {
	{"NOP"}, {"CREATE_OBJECT"}, {"BIND_OBJECT"}, {"DESTROY_OBJECT"}, {"SET_VIEWPORT_STATE"},
	{"SET_FRAMEBUFFER_STATE"}, {"SET_VERTEX_BUFFERS"}, {"CLEAR"}, {"DRAW_VBO"}, {"RESOURCE_INLINE_WRITE"},
	{"SET_SAMPLER_VIEWS"}, {"SET_INDEX_BUFFER"}, {"SET_CONSTANT_BUFFER"}, {"SET_STENCIL_REF"}, {"SET_BLEND_COLOR"},
	{"SET_SCISSOR_STATE"}, {"BLIT"}, {"RESOURCE_COPY_REGION"}, {"BIND_SAMPLER_STATES"}, {"BEGIN_QUERY"},
	{"END_QUERY"}, {"GET_QUERY_RESULT"}, {"SET_POLYGON_STIPPLE"}, {"SET_CLIP_STATE"}, {"SET_SAMPLE_MASK"},
	{"SET_STREAMOUT_TARGETS"}, {"SET_RENDER_CONDITION"}, {"SET_UNIFORM_BUFFER"}, {"SET_SUB_CTX"}, {"CREATE_SUB_CTX"},
	{"DESTROY_SUB_CTX"}, {"BIND_SHADER"}, {"SET_TESS_STATE"}, {"SET_MIN_SAMPLES"}, {"SET_SHADER_BUFFERS"},
	{"SET_SHADER_IMAGES"}, {"MEMORY_BARRIER"}, {"LAUNCH_GRID"}, {"SET_FRAMEBUFFER_STATE_NO_ATTACH"}, {"TEXTURE_BARRIER"},
	{"SET_ATOMIC_BUFFERS"}, {"SET_DEBUG_FLAGS"}, {"GET_QUERY_RESULT_QBO"}, {"TRANSFER3D"}, {"END_TRANSFERS"},
	{"COPY_TRANSFER3D"}, {"SET_TWEAKS"}, {"CLEAR_TEXTURE"}, {"PIPE_RESOURCE_CREATE"}, {"PIPE_RESOURCE_SET_TYPE"},
	{"GET_MEMORY_INFO"}, {"SEND_STRING_MARKER"}, {"LINK_SHADER"}, {"CREATE_VIDEO_CODEC"}, {"DESTROY_VIDEO_CODEC"},
	{"CREATE_VIDEO_BUFFER"}, {"DESTROY_VIDEO_BUFFER"}, {"BEGIN_FRAME"}, {"DECODE_MACROBLOCK"}, {"DECODE_BITSTREAM"},
	{"ENCODE_BITSTREAM"}, {"END_FRAME"}, {"CLEAR_SURFACE"}, {"GET_PIPE_RESOURCE_LAYOUT"}, {"UNKNOWN"},
};
/* clang-format on */
#define LAST_COMMAND (sizeof(commands) / sizeof(commands[0]) - 1)

/* virglrenderer is called from one thread. */
static struct {
	uint32_t sub_context;
	bool is_foreign; /* it speaks another protocol, such as Venus */
} contexts[CONTEXT_SLOTS];
static uint64_t states[STATE_SLOTS];
/* For each command, a hash of all that it has set and that still holds. */
static uint64_t whole_states[LAST_COMMAND + 1];

/* QEMU loads the library with a module, where RTLD_NEXT does not see it. */
static void *find_real(void *_Atomic *kept, const char *name)
{
	int saved = errno;
	void *library = NULL;
	if (!*kept)
		library = dlopen("libvirglrenderer.so.1", RTLD_LAZY | RTLD_NOLOAD);
	if (!*kept)
		*kept = libc_dlsym(library ? library : RTLD_NEXT, name);
	errno = saved;
	return *kept;
}

/* Whether it sets what the last of its kind set, in that context and for that shader stage. */
static bool is_redundant(uint32_t context, const uint32_t *words, uint32_t length)
{
	uint32_t command = words[0] & 0xff;
	const char *name = commands[command < LAST_COMMAND ? command : LAST_COMMAND].name;
	uint32_t *sub_context = &contexts[context % CONTEXT_SLOTS].sub_context;
	bool names_stage_first = command == SET_SAMPLER_VIEWS || command == SET_CONSTANT_BUFFER ||
	                         command == BIND_SAMPLER_STATES || command == SET_UNIFORM_BUFFER ||
	                         command == SET_SHADER_BUFFERS || command == SET_SHADER_IMAGES;
	if (length < 2 || (strncmp(name, "SET_", 4) != 0 && strncmp(name, "BIND_", 5) != 0))
		return false;
	if (command == SET_SUB_CTX) {
		bool is_same = *sub_context == words[1];
		*sub_context = words[1];
		return is_same;
	}
	uint32_t stage = 0;
	if (names_stage_first)
		stage = words[1];
	else if (command == BIND_SHADER)
		stage = words[length - 1];
	uint64_t key = tally_mix(tally_mix(tally_mix(context, *sub_context), words[0] & 0xffff), stage);
	uint64_t state = tally_mix(key, virgl_content(words, length));
	bool is_same = states[key % STATE_SLOTS] == state;
	whole_states[command] ^= states[key % STATE_SLOTS] ^ state;
	states[key % STATE_SLOTS] = state;
	return is_same;
}

static bool is_well_formed(const uint32_t *words, size_t count)
{
	size_t at = 0;
	while (at < count)
		at += 1 + (words[at] >> 16);
	return at == count && count > 0;
}

/* The first version has no use for the last two, and gets none. */
typedef int submit_function(void *buffer, int context, int count, uint64_t *fences, uint32_t fence_count);

struct submission {
	submit_function *real;
	uint32_t *words;
	int context, count;
	uint64_t *fences; /* that it has to wait for */
	uint32_t fence_count;
};

static int submit_whole(const struct submission *call)
{
	return call->real(call->words, call->context, call->count, call->fences, call->fence_count);
}

/* The decoder's own loop cannot be hooked, so it is given one command at a time. */
static int submit_singly(const struct submission *call)
{
	int failure = 0;
	for (size_t at = 0, length = 0; at < (size_t)call->count && !failure; at += length) {
		uint32_t *words = call->words + at;
		uint32_t command = (*words & 0xff) < LAST_COMMAND ? *words & 0xff : LAST_COMMAND;
		length = 1 + (*words >> 16);
		bool repeats = is_redundant((uint32_t)call->context, words, (uint32_t)length);
		uint32_t state =
			repeats || !whole_states[command] ? 0 : (uint32_t)(whole_states[command] >> 32) | 1;
		uint64_t start = tally_ticks();
		failure = call->real(words, call->context, (int)length, call->fences,
		                     at == 0 ? call->fence_count : 0);
		virgl_add_slice(&commands[command], WIRE_ROLE_VIRGL_COMMAND, start, state, repeats);
	}
	return failure;
}

/* Both versions go by the name of the first. */
static int submit(const struct submission *call)
{
	static struct virgl_subject subject = {.name = "virgl_renderer_submit_cmd"};
	if (!call->real)
		return EINVAL;
	if (!virgl_is_probed() || call->count < 0 || (uintptr_t)call->words % sizeof(uint32_t))
		return submit_whole(call);
	uint32_t content = virgl_content(call->words, (size_t)call->count);
	bool splits = !contexts[(unsigned)call->context % CONTEXT_SLOTS].is_foreign &&
	              is_well_formed(call->words, (size_t)call->count);
	uint64_t start = tally_ticks();
	int failure = splits ? submit_singly(call) : submit_whole(call);
	virgl_add_slice(&subject, WIRE_ROLE_VIRGL_ENTRY, start, content, false);
	return failure;
}

EXPORT int virgl_renderer_submit_cmd(void *buffer, int context, int count);
int virgl_renderer_submit_cmd(void *buffer, int context, int count)
{
	static void *_Atomic kept;
	return submit(
		&(struct submission){.real = (submit_function *)find_real(&kept, "virgl_renderer_submit_cmd"),
	                             .words = buffer,
	                             .context = context,
	                             .count = count});
}

EXPORT submit_function virgl_renderer_submit_cmd2;
int virgl_renderer_submit_cmd2(void *buffer, int context, int count, uint64_t *fences, uint32_t fence_count)
{
	static void *_Atomic kept;
	return submit(&(struct submission){
		.real = (submit_function *)find_real(&kept, "virgl_renderer_submit_cmd2"),
		.words = buffer,
		.context = context,
		.count = count,
		.fences = fences,
		.fence_count = fence_count});
}

typedef int create_function(uint32_t context, uint32_t flags, uint32_t length, const char *name);

EXPORT create_function virgl_renderer_context_create_with_flags;
int virgl_renderer_context_create_with_flags(uint32_t context, uint32_t flags, uint32_t length,
                                             const char *name)
{
	static void *_Atomic kept;
	create_function *real =
		(create_function *)find_real(&kept, "virgl_renderer_context_create_with_flags");
	contexts[context % CONTEXT_SLOTS].is_foreign = (flags & 0xff) > LAST_VIRGL_CAPSET;
	if (!real)
		return EINVAL;
	return real(context, flags, length, name);
}

/* These take whole numbers and pointers, ten words at most, and give one or nothing. */
typedef uintptr_t word;
typedef word entry_function(word, word, word, word, word, word, word, word, word, word);

#define ENTRY(function)                                                                                      \
	EXPORT entry_function function;                                                                      \
	word function(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j)        \
	{                                                                                                    \
		static struct virgl_subject subject = {.name = #function};                                   \
		static void *_Atomic kept;                                                                   \
		entry_function *real = (entry_function *)find_real(&kept, subject.name);                     \
		uint64_t start = virgl_is_probed() ? tally_ticks() : 0;                                      \
		word result = real ? real(a, b, c, d, e, f, g, h, i, j) : EINVAL;                            \
		if (start)                                                                                   \
			virgl_add_slice(&subject, WIRE_ROLE_VIRGL_ENTRY, start, 0, false);                   \
		return result;                                                                               \
	}

ENTRY(virgl_renderer_transfer_read_iov)
ENTRY(virgl_renderer_transfer_write_iov)
ENTRY(virgl_renderer_create_fence)
ENTRY(virgl_renderer_context_create_fence)
ENTRY(virgl_renderer_poll)
ENTRY(virgl_renderer_context_poll)
ENTRY(virgl_renderer_resource_create)
ENTRY(virgl_renderer_resource_unref)
