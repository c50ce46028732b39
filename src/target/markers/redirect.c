/*
 * For --with markers: a program that opens the kernel's trace_marker gets that of the run's private tracefs
 * instance. So no other process is traced, and no other tracer is disturbed.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "target/field.h"
#include "target/libc.h"
#include "wire/wire.h"

#define SYSTEM_MARKER "/tracing/trace_marker"

EXPORT int __open_2(const char *path, int flags);
EXPORT int __open64_2(const char *path, int flags);

static char private_marker[PATH_MAX];

/* Before the program can clear its environment. */
__attribute__((constructor)) static void remember(void)
{
	if (!*private_marker)
		FIELD_APPEND(private_marker, getenv(WIRE_MARKER_VARIABLE));
}

static const char *redirected(const char *path)
{
	const char *volatile may_be_null = path;
	size_t length = may_be_null ? strlen(path) : 0;
	if (length < strlen(SYSTEM_MARKER) ||
	    strcmp(path + length - strlen(SYSTEM_MARKER), SYSTEM_MARKER) != 0)
		return path;
	remember();
	return *private_marker ? private_marker : path;
}

#define MODE_AFTER(flags)                                                                                    \
	({                                                                                                   \
		va_list rest;                                                                                \
		va_start(rest, flags);                                                                       \
		mode_t mode =                                                                                \
			(flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;      \
		va_end(rest);                                                                                \
		mode;                                                                                        \
	})

#define OPENERS(suffix)                                                                                      \
	EXPORT int open##suffix(const char *path, int flags, ...)                                            \
	{                                                                                                    \
		return NEXT(open##suffix)(redirected(path), flags, MODE_AFTER(flags));                       \
	}                                                                                                    \
	EXPORT int openat##suffix(int folder, const char *path, int flags, ...)                              \
	{                                                                                                    \
		return NEXT(openat##suffix)(folder, redirected(path), flags, MODE_AFTER(flags));             \
	}                                                                                                    \
	int __open##suffix##_2(const char *path, int flags)                                                  \
	{                                                                                                    \
		return NEXT(__open##suffix##_2)(redirected(path), flags);                                    \
	}                                                                                                    \
	EXPORT FILE *fopen##suffix(const char *restrict path, const char *restrict mode)                     \
	{                                                                                                    \
		return NEXT(fopen##suffix)(redirected(path), mode);                                          \
	}

OPENERS()
OPENERS(64)

EXPORT int access(const char *path, int mode)
{
	return NEXT(access)(redirected(path), mode);
}
