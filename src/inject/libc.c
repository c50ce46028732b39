#include "inject/libc.h"

#include <gnu/libc-version.h>
#include <string.h>

#if defined(__x86_64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__i386__)
#define FIRST_DLSYM_VERSION "GLIBC_2.0"
#else
#define FIRST_DLSYM_VERSION "GLIBC_2.17"
#endif

typedef void *dlsym_function(void *handle, const char *name);

/* Both are NULL where nothing uses NEXT(). */
extern struct libc_symbol symbols_start[] __asm__("__start_libc_symbols")
	__attribute__((weak, visibility("hidden")));
extern struct libc_symbol symbols_stop[] __asm__("__stop_libc_symbols")
	__attribute__((weak, visibility("hidden")));

void *libc_dlsym(void *handle, const char *name)
{
	static dlsym_function *_Atomic real;
	/* This must not fail: the error would be allocated, by a malloc() that has yet to be looked up. */
	if (!real)
		real = dlvsym(RTLD_NEXT, "dlsym", FIRST_DLSYM_VERSION);
	void *found = real ? real(handle, name) : NULL;
	/* This prevents a tail call, which would change the caller. */
	__asm__ volatile("" ::: "memory");
	return found;
}

#if __GLIBC_PREREQ(2, 35)
/* NULL under an older C library, and until this library's constructor has run. */
static __typeof__(&_dl_find_object) find_object;
#endif

const struct link_map *libc_object_at(const void *address)
{
#if __GLIBC_PREREQ(2, 35)
	struct dl_find_object found;
	if (find_object)
		return find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
#endif
	Dl_info info;
	struct link_map *object = NULL;
	if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP))
		return NULL;
	return object;
}

/* Before glibc 2.36, RTLD_NEXT finds a symbol's oldest version, and these have changed their meaning. */
static void *find_changed(const char *name)
{
	if (strverscmp(gnu_get_libc_version(), "2.36") >= 0)
		return NULL;
	if (strcmp(name, "pthread_cond_timedwait") == 0)
		return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
	if (strcmp(name, "timer_settime") == 0 || strcmp(name, "timer_delete") == 0)
		return dlvsym(RTLD_NEXT, name, "GLIBC_2.3.3");
	if (strcmp(name, "fopen") == 0)
		return dlvsym(RTLD_NEXT, name, "GLIBC_2.1");
	return NULL;
}

void *libc_resolve(struct libc_symbol *symbol)
{
	void *next = find_changed(symbol->name);
	if (!next)
		next = libc_dlsym(RTLD_NEXT, symbol->name);
	symbol->next = next;
	return next;
}

__attribute__((constructor)) static void resolve_all(void)
{
	for (struct libc_symbol *symbol = symbols_start; symbol < symbols_stop; symbol++)
		libc_resolve(symbol);
#if __GLIBC_PREREQ(2, 35)
	find_object = libc_dlsym(RTLD_DEFAULT, "_dl_find_object");
#endif
	dlerror();
}
