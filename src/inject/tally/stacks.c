#include "inject/tally/stacks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#include "inject/field.h"
#include "wire/wine.h"

enum {
	OWN_FRAMES = 6, /* at most */
	KNOWN_SLOTS = 1 << 14,
	PROBES = 16,
	SUBJECT_BITS = 16,
};

THREAD_LOCAL bool stacks_is_busy;
static __typeof__(&_Unwind_Backtrace) unwind;
static __typeof__(&_Unwind_GetIP) address_of;
static bool can_unwind, is_under_wine;

struct walk {
	void *addresses[OWN_FRAMES + WIRE_STACK_DEPTH];
	int count;
};

/* Wine's ntdll.so is called by Windows code, on another stack. The unwinder crashes if it follows. */
static bool is_wines_entrance(const struct link_map *object)
{
	const char *name = object ? strrchr(object->l_name, '/') : NULL;
	return name && strcmp(name, "/ntdll.so") == 0;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *self)
{
	struct walk *walk = self;
	void *address = (void *)address_of(context);
	if (!address)
		return _URC_END_OF_STACK;
	walk->addresses[walk->count++] = address;
	if (walk->count == OWN_FRAMES + WIRE_STACK_DEPTH)
		return _URC_END_OF_STACK;
	if (is_under_wine && is_wines_entrance(libc_object_at(address)))
		return _URC_END_OF_STACK;
	return _URC_NO_REASON;
}

/* Loading the unwinder and its first call must not happen inside malloc. */
__attribute__((constructor)) static void load_unwinder(void)
{
	tally_attach();
	stacks_is_busy = true;
	void *library = tally_shared ? dlopen("libgcc_s.so.1", RTLD_NOW) : NULL;
	if (library) {
		is_under_wine = wine_role_of(0) != WINE_NONE;
		unwind = libc_dlsym(library, "_Unwind_Backtrace");
		address_of = libc_dlsym(library, "_Unwind_GetIP");
	}
	if (unwind && address_of) {
		unwind(take_frame, &(struct walk){0});
		can_unwind = true;
	}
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
	struct walk walk;
	const struct link_map *object = can_unwind ? libc_object_at(caller) : NULL;
	/* The unwinder allocates while it holds its own lock. */
	if (!object || strstr(object->l_name, "/libgcc_s"))
		return 0;
	int saved = errno;
	int first = 0;
	stacks_is_busy = true;
	walk.count = 0;
	unwind(take_frame, &walk);
	while (first < walk.count && walk.addresses[first] != caller)
		first++;
	int depth = walk.count - first < WIRE_STACK_DEPTH ? walk.count - first : WIRE_STACK_DEPTH;
	uint32_t subject = 0;
	if (depth > 0)
		subject = find_or_describe(role, walk.addresses + first, depth);
	stacks_is_busy = false;
	errno = saved;
	return subject;
}
