#include "target/libc.h"

#include <string.h>

typedef void *dlsym_function(void *handle, const char *name);

extern struct libc_symbol symbols_start[] __asm__("__start_libc_symbols")
	__attribute__((visibility("hidden")));
extern struct libc_symbol symbols_stop[] __asm__("__stop_libc_symbols") __attribute__((visibility("hidden")));

void *libc_dlsym(void *handle, const char *name)
{
	/* glibc 2.34 moved dlsym from libdl into libc; before, it had each architecture's first version. */
	static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", NULL};
	static dlsym_function *_Atomic real;
	for (const char *const *version = versions; !real && *version; version++)
		real = dlvsym(RTLD_NEXT, "dlsym", *version);
	void *found = real ? real(handle, name) : NULL;
	/* No tail call, which would change the caller. */
	__asm__ volatile("" ::: "memory");
	return found;
}

void *libc_resolve(struct libc_symbol *symbol)
{
	void *next = NULL;
#if !__GLIBC_PREREQ(2, 36)
	/* Here RTLD_NEXT finds a symbol's oldest version, and these two have changed their meaning. */
	if (strcmp(symbol->name, "pthread_cond_timedwait") == 0)
		next = dlvsym(RTLD_NEXT, symbol->name, "GLIBC_2.3.2");
	else if (strcmp(symbol->name, "timer_settime") == 0)
		next = dlvsym(RTLD_NEXT, symbol->name, "GLIBC_2.3.3");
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
