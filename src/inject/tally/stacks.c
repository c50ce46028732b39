#include "inject/tally/stacks.h"

#include <errno.h>
#include <execinfo.h>
#include <string.h>
#include <unistd.h>

#include "inject/field.h"

enum {
	OWN_FRAMES = 6, /* at most */
	KNOWN_SLOTS = 1 << 14,
	PROBES = 16,
	SUBJECT_BITS = 16,
};

THREAD_LOCAL bool stacks_is_busy;
static bool can_unwind;

/* The first call loads the unwinder, which must not happen inside malloc. */
__attribute__((constructor)) static void load_unwinder(void)
{
	void *address = NULL;
	tally_attach();
	stacks_is_busy = true;
	if (tally_shared)
		can_unwind = backtrace(&address, 1) > 0;
	stacks_is_busy = false;
}

static uint16_t module_of(const struct link_map *object)
{
	char executable[sizeof(tally_shared->modules[0])] = {0};
	if (!object)
		return WIRE_NO_MODULE;
	if (!object->l_name[0]) {
		if (readlink("/proc/self/exe", executable, sizeof(executable) - 1) < 0)
			return WIRE_NO_MODULE;
	}
	const char *path = object->l_name[0] ? object->l_name : executable;
	uint32_t count = tally_shared->module_count;
	for (uint32_t i = 0; i < count && i < WIRE_MODULE_COUNT; i++) {
		if (strncmp(tally_shared->modules[i], path, sizeof(executable) - 1) == 0)
			return (uint16_t)i;
	}
	if (count >= WIRE_MODULE_COUNT)
		return WIRE_NO_MODULE;
	uint32_t index = tally_shared->module_count++;
	if (index >= WIRE_MODULE_COUNT)
		return WIRE_NO_MODULE;
	FIELD_SET(tally_shared->modules[index], path);
	return (uint16_t)index;
}

static uint32_t describe(enum wire_role role, void *const *addresses, int depth)
{
	struct wire_subject *entry = NULL;
	uint32_t subject = tally_new_subject(&entry);
	if (!subject)
		return 0;
	for (int i = 0; i < depth; i++) {
		const struct link_map *object = libc_object_at(addresses[i]);
		entry->modules[i] = module_of(object);
		entry->addresses[i] = object ? (uint32_t)((uintptr_t)addresses[i] - object->l_addr) : 0;
	}
	entry->depth = (uint32_t)depth;
	entry->role = role;
	return subject;
}

static uint32_t find_or_describe(enum wire_role role, void *const *addresses, int depth)
{
	/* The high bits of a hash, and the subject. */
	static _Atomic uint64_t known[KNOWN_SLOTS];
	uint64_t hash = 0;
	for (int i = 0; i < depth; i++)
		hash = tally_mix(hash, (uintptr_t)addresses[i]);
	for (uint64_t i = 0; i < PROBES; i++) {
		_Atomic uint64_t *place = &known[(hash + i) % KNOWN_SLOTS];
		uint64_t held = *place;
		if (held == 0) {
			uint32_t subject = describe(role, addresses, depth);
			*place = hash >> SUBJECT_BITS << SUBJECT_BITS | subject;
			return subject;
		}
		if (held >> SUBJECT_BITS == hash >> SUBJECT_BITS)
			return (uint16_t)held;
	}
	return 0;
}

uint32_t stacks_subject(enum wire_role role, const void *caller)
{
	void *addresses[OWN_FRAMES + WIRE_STACK_DEPTH];
	const struct link_map *object = can_unwind ? libc_object_at(caller) : NULL;
	/* The unwinder allocates while it holds its own lock. */
	if (!object || strstr(object->l_name, "/libgcc_s"))
		return 0;
	int saved = errno;
	int first = 0;
	stacks_is_busy = true;
	int count = backtrace(addresses, OWN_FRAMES + WIRE_STACK_DEPTH);
	while (first < count && addresses[first] != caller)
		first++;
	int depth = count - first < WIRE_STACK_DEPTH ? count - first : WIRE_STACK_DEPTH;
	uint32_t subject = 0;
	if (depth > 0)
		subject = find_or_describe(role, addresses + first, depth);
	stacks_is_busy = false;
	errno = saved;
	return subject;
}
