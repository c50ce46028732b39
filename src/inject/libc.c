#include "inject/libc.h"

#include <string.h>

typedef void *dlsym_function(void *handle, const char *name);

/* Both are NULL where nothing uses NEXT(). */
extern struct libc_symbol symbols_start[] __asm__("__start_libc_symbols")
	__attribute__((weak, visibility("hidden")));
extern struct libc_symbol symbols_stop[] __asm__("__stop_libc_symbols")
	__attribute__((weak, visibility("hidden")));

void *libc_dlsym(void *handle, const char *name)
{
	/* glibc 2.34 moved dlsym from libdl into libc; before, it had each architecture's first version. */
	static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.0", NULL};
	static dlsym_function *_Atomic real;
	for (const char *const *version = versions; !real && *version; version++)
		real = dlvsym(RTLD_NEXT, "dlsym", *version);
	void *found = real ? real(handle, name) : NULL;
	/* This prevents a tail call, which would change the caller. */
	__asm__ volatile("" ::: "memory");
	return found;
}

const struct link_map *libc_object_at(const void *address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;
	if (_dl_find_object((void *)address, &found) != 0)
		return NULL;
	return found.dlfo_link_map;
#else
	Dl_info info;
	struct link_map *object = NULL;
	if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP))
		return NULL;
	return object;
#endif
}

void *libc_resolve(struct libc_symbol *symbol)
{
	void *next = NULL;
#if !__GLIBC_PREREQ(2, 36)
	/* Here RTLD_NEXT finds a symbol's oldest version, and these have changed their meaning. */
	if (strcmp(symbol->name, "pthread_cond_timedwait") == 0)
		next = dlvsym(RTLD_NEXT, symbol->name, "GLIBC_2.3.2");
	else if (strcmp(symbol->name, "timer_settime") == 0 || strcmp(symbol->name, "timer_delete") == 0)
		next = dlvsym(RTLD_NEXT, symbol->name, "GLIBC_2.3.3");
	else if (strcmp(symbol->name, "fopen") == 0)
		next = dlvsym(RTLD_NEXT, symbol->name, "GLIBC_2.1");
#endif
	if (!next)
		next = libc_dlsym(RTLD_NEXT, symbol->name);
	symbol->next = next;
	return next;
}

__attribute__((constructor)) static void resolve_all(void)
{
	for (struct libc_symbol *symbol = symbols_start; symbol < symbols_stop; symbol++)
		libc_resolve(symbol);
	dlerror();
}
