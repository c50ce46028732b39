#include "inject/calls/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inject/calls/blocking.h"
#include "inject/calls/exports.h"
#include "inject/field.h"
#include "inject/passes/passes.h"
#include "inject/vulkan/objects.h"

enum {
	MAX_OWNERS = 32,
	MAX_VULKAN_COMMANDS = 1024
};

/* An instance or a device, known by the loader's table that all its handles begin with. */
static _Atomic(const void *) owners[MAX_OWNERS];
static void *vulkan_reals[MAX_OWNERS][MAX_VULKAN_COMMANDS];

static int compare_name(const void *name, const void *command)
{
	return strcmp(name, ((const struct command *)command)->name);
}

static struct command *find_gl(const char *name)
{
	if (!symbol_is_of_gl(name) && !symbol_is_of_egl(name))
		return NULL;
	return bsearch(name, gl_commands, gl_command_count, sizeof(*gl_commands), compare_name);
}

bool framelab_calls_know(const char *name)
{
	return find_gl(name) != NULL;
}

/* The system's libraries all lead to the current context, so one's function stands for another's. */
static bool is_interchangeable(const void *function)
{
	static const char *const libraries[] = {"/libGL.so.1",        "/libOpenGL.so.0", "/libGLESv2.so.2",
	                                        "/libGLESv1_CM.so.1", "/libGLX.so.0",    "/libEGL.so.1",
	                                        "/libGLdispatch",     "/libglapi",       "/libframelab-"};
	Dl_info info;
	if (!dladdr(function, &info))
		return true;
	if (!info.dli_fname)
		return true;
	for (size_t i = 0; i < sizeof(libraries) / sizeof(libraries[0]); i++) {
		if (strstr(info.dli_fname, libraries[i]))
			return true;
	}
	return false;
}

/* The wrapper outlives dlclose(). */
static void keep_loaded(const void *function)
{
	Dl_info info;
	if (!dladdr(function, &info))
		return;
	if (!info.dli_fname)
		return;
	if (!dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
		dlerror();
}

void *framelab_calls_wrap_gl(const char *name, void *real)
{
	struct command *command = real ? find_gl(name) : NULL;
	void *held = NULL;
	passes_attach();
	if (!command || real == command->wrapper)
		return real;
	if (atomic_compare_exchange_strong(&command->real, &held, real))
		keep_loaded(real);
	if (!held || held == real)
		return command->wrapper;
	if (is_interchangeable(held) && is_interchangeable(real))
		return command->wrapper;
	calls_count(WIRE_UNSEEN_CALLS, 1, 0);
	return real;
}

void *framelab_calls_wrap_vulkan(const char *name, void *real, const void *handle, bool is_device)
{
	struct command *command =
		bsearch(name, vulkan_commands, vulkan_command_count, sizeof(*command), compare_name);
	const void *key = *(const void *const *)handle;
	if (!real || !command)
		return real;
	/* The loader asks the instance for these, although they take a device. */
	bool is_of_both = strstr(name, "DebugUtils");
	if (command - vulkan_commands >= MAX_VULKAN_COMMANDS ||
	    (command->is_of_device != is_device && !is_of_both))
		return real;
	for (size_t i = 0; i < MAX_OWNERS; i++) {
		const void *held = NULL;
		bool is_claimed = atomic_compare_exchange_strong(&owners[i], &held, key);
		if (is_claimed || held == key) {
			vulkan_reals[i][command - vulkan_commands] = real;
			return command->wrapper;
		}
	}
	calls_count(WIRE_UNSEEN_CALLS, 1, 0);
	return real;
}

__attribute__((noinline)) static uint32_t introduce(struct command *command)
{
	struct wire_subject *entry = NULL;
	uint32_t subject = tally_new_subject(&entry);
	if (!subject) {
		tally_shared->is_full = true;
		command->subject = WIRE_UNSEEN_CALLS;
		return WIRE_UNSEEN_CALLS;
	}
	FIELD_SET(entry->name, command->name);
	FIELD_SET(entry->object, command->object ? command->object : "");
	entry->role = command->role;
	command->subject = subject;
	return subject;
}

static inline bool begin(struct call *call)
{
	if (!call->real || call->is_skipped)
		return false;
	if (calls_are_counted()) {
		uint32_t subject = atomic_load_explicit(&call->command->subject, memory_order_relaxed);
		if (!subject)
			subject = introduce(call->command);
		call->row = tally_row(subject | (call->is_redundant ? WIRE_IS_REDUNDANT : 0));
		call->start = blocking_begin_call();
	}
	return true;
}

__attribute__((noinline)) static void *resolve(struct command *command, const void *caller)
{
	int saved = errno;
	passes_attach();
	/* The hooks export some too, and come next. */
	void *real = libc_dlsym(RTLD_NEXT, command->name);
	if (!real)
		real = framelab_find_linked(command->name, caller);
	if (real)
		keep_loaded(real);
	errno = saved;
	command->real = real;
	return real;
}

bool call_begin_gl(struct call *call, const void *from)
{
	call->real = atomic_load_explicit(&call->command->real, memory_order_relaxed);
	if (__builtin_expect(!call->real, 0))
		call->real = resolve(call->command, from);
	call->is_skipped = call->is_skipped || (call->is_redundant && calls_try(WIRE_DROP_REDUNDANT));
	return begin(call);
}

static inline void *find_vulkan_real(const struct command *command, const void *owner)
{
	for (size_t i = 0; owner && i < MAX_OWNERS; i++) {
		if (atomic_load_explicit(&owners[i], memory_order_relaxed) == *(const void *const *)owner)
			return vulkan_reals[i][command - vulkan_commands];
	}
	return NULL;
}

bool call_begin_vulkan(struct call *call, const void *from)
{
	call->real = find_vulkan_real(call->command, from);
	if (!call->real && from && call->command->is_of_device)
		call->real = find_vulkan_real(call->command, framelab_device_of(from)->instance->handle);
	return begin(call);
}

/* A wait or a compile is asked for, and so keeps all of its time. */
__attribute__((noinline)) static void note_blocking(const struct call *call)
{
	enum wire_role role = call->command->role;
	int saved = errno;
	int64_t blocked_ns = blocking_read();
	if (blocked_ns > 0 && role != WIRE_ROLE_WAITS && role != WIRE_ROLE_COMPILES)
		tally_add_late(call->row->key | WIRE_IS_BLOCKED, call->row->epoch, (uint64_t)blocked_ns);
	errno = saved;
}

void call_end(const struct call *call)
{
	struct wire_tally *row = call->row;
	if (!row)
		return;
	uint64_t ticks = tally_ticks() - call->start;
	row->count++;
	row->ticks += ticks;
	row->amount += call->amount;
	if (ticks > blocking.slow_ticks)
		note_blocking(call);
	uint64_t frame = atomic_load_explicit(&tally_probing->presents, memory_order_relaxed) + 1;
	if (frame <= tally_probing->last_traced && frame >= tally_probing->first_traced) {
		struct wire_tally *slice = tally_new_row(row->key | WIRE_IS_SLICE, row->epoch);
		slice->ticks = ticks;
		slice->amount = call->start;
		slice->count = 1;
	}
}

uint64_t calls_hash(uint64_t hash, const void *bytes, size_t length)
{
	const unsigned char *next = bytes;
	for (; length >= sizeof(uint64_t); length -= sizeof(uint64_t), next += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, next, sizeof(word));
		hash = tally_mix(hash, word);
	}
	uint64_t rest = 0;
	for (size_t i = 0; i < length; i++)
		rest = rest << 8 | next[i];
	return length ? tally_mix(hash, rest) : hash;
}
