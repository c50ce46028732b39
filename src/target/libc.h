/* The C library's own functions, past framelab's wrappers. Each injected library has its own copy of this. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* dlsym as the C library has it. RTLD_NEXT counts from the calling library. */
void *libc_dlsym(void *handle, const char *name);

struct libc_symbol {
	const char *name;
	void *_Atomic next;
};

void *libc_resolve(struct libc_symbol *symbol);

/*
 * The function that a wrapper of this name hides. All are looked up at load time, by way of the section: a
 * later lookup could run in a signal handler, or wipe a dlerror() that the program has yet to read.
 */
#define NEXT(function)                                                                                       \
	({                                                                                                   \
		__attribute__((section("libc_symbols"), used)) static struct libc_symbol symbol = {          \
			#function, NULL};                                                                    \
		void *found = symbol.next;                                                                   \
		(__typeof__(&(function)))(found ? found : libc_resolve(&symbol));                            \
	})
