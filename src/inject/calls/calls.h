/*
 * Supports the generated wrappers of GL and Vulkan commands. A wrapper runs its command's rule from
 * generate/, which may note or change things, and then calls on between call_begin() and call_end().
 */
#pragma once

#include <stddef.h>

#include "inject/tally/tally.h"

struct command {
	const char *name;
	void *wrapper;
	enum wire_role role;
	const char *object; /* the kind that it creates or destroys, or NULL */
	bool is_of_device;
	void *_Atomic real; /* GL's; Vulkan has one for each device */
	_Atomic uint32_t subject;
};

struct call {
	struct command *command;
	void *real;
	uint64_t amount;
	bool is_redundant, is_skipped, is_inspected;
	struct wire_tally *row;
	uint64_t start;
};

/* Both tables are sorted by name. */
extern struct command gl_commands[], vulkan_commands[];
extern const size_t gl_command_count, vulkan_command_count;

/* Whether the real function is to be called. `from` is GL's caller, or Vulkan's first argument. */
bool call_begin_gl(struct call *call, const void *from);
bool call_begin_vulkan(struct call *call, const void *from);
void call_end(const struct call *call);

static inline bool calls_are_counted(void)
{
	return tally_probing->probes & WIRE_PROBE_CALLS;
}

static inline bool calls_try(enum wire_experiment experiment)
{
	return atomic_load_explicit(&tally_probing->experiments, memory_order_relaxed) & experiment;
}

/* Whether any of these experiments comes and goes while the program runs. */
static inline bool calls_switch(unsigned experiments)
{
	return tally_probing->switched_experiments & experiments;
}

/* Tells the host that live switching cannot work on this program. */
static inline void calls_linger(enum wire_lingering where)
{
	if (!tally_probing->lingering)
		tally_probing->lingering = where;
}

static inline void calls_count(enum wire_fixed_subject subject, uint64_t count, uint64_t amount)
{
	if (calls_are_counted() && count > 0)
		tally_add(subject, count, amount);
}

/* The limit is four, so that a quad is left too. */
#define FEWEST_VERTICES 4
/* For a rule: under one-triangle, lowers an argument to `max`. */
#define SHRINK(argument, max)                                                                                \
	((argument) = calls_try(WIRE_ONE_TRIANGLE) && (argument) > (max) ? (max) : (argument))

/* For a rule: GPU work whose size is no argument goes altogether under one-triangle. */
#define UNSHRINKABLE() (call.is_skipped = calls_try(WIRE_ONE_TRIANGLE))

uint64_t calls_hash(uint64_t hash, const void *bytes, size_t length);
#define HASH_OF(hash, value) calls_hash(hash, &(value), sizeof(value))
