/*
 * The injected libraries run in the game's container, whose C library may be older than the one that they
 * were built with: Steam's runtime has glibc 2.31. These functions got new versions only when they moved into
 * libc.so, so every file asks for the first ones. The build includes this header everywhere.
 */
#pragma once

#if defined(__x86_64__)
#define GLIBC_FIRST(on_x86_64, on_i386) on_x86_64
#elif defined(__i386__)
#define GLIBC_FIRST(on_x86_64, on_i386) on_i386
#elif defined(__aarch64__)
#define GLIBC_FIRST(on_x86_64, on_i386) "2.17"
#endif

#ifdef GLIBC_FIRST
#define GLIBC_BIND(name, old_name, on_x86_64, on_i386)                                                       \
	__asm__(".symver " #name "," #old_name "@GLIBC_" GLIBC_FIRST(on_x86_64, on_i386))
#define GLIBC_OLD(name, on_x86_64, on_i386) GLIBC_BIND(name, name, on_x86_64, on_i386)

GLIBC_OLD(dladdr, "2.2.5", "2.0");
GLIBC_OLD(dladdr1, "2.3.3", "2.3.3");
GLIBC_OLD(dlclose, "2.2.5", "2.0");
GLIBC_OLD(dlerror, "2.2.5", "2.0");
GLIBC_OLD(dlopen, "2.2.5", "2.1");
GLIBC_OLD(dlvsym, "2.2.5", "2.1");
GLIBC_OLD(pthread_key_create, "2.2.5", "2.0");
GLIBC_OLD(pthread_mutex_trylock, "2.2.5", "2.0");
GLIBC_OLD(pthread_once, "2.2.5", "2.0");
GLIBC_OLD(pthread_rwlock_tryrdlock, "2.2.5", "2.1");
GLIBC_OLD(pthread_rwlock_trywrlock, "2.2.5", "2.1");
GLIBC_OLD(pthread_setspecific, "2.2.5", "2.0");
GLIBC_OLD(pthread_sigmask, "2.2.5", "2.0");
GLIBC_OLD(pthread_spin_trylock, "2.2.5", "2.2");
GLIBC_OLD(timer_gettime, "2.3.3", "2.2");
/* From glibc 2.38 on, the headers choose these, which also read "0b". */
GLIBC_BIND(__isoc23_strtoul, strtoul, "2.2.5", "2.0");
GLIBC_BIND(__isoc23_strtoull, strtoull, "2.2.5", "2.0");
#endif
