/*
 * For --with markers: a program that opens the kernel's trace_marker gets that of the run's private tracefs
 * instance. So no other process is traced, and no other tracer is disturbed.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/field.h"
#include "inject/openers.h"
#include "wire/wire.h"

#define SYSTEM_MARKER "/tracing/trace_marker"

static char private_marker[PATH_MAX];

/* This runs before the program can clear its environment. */
__attribute__((constructor)) static void remember(void)
{
	if (!*private_marker)
		FIELD_APPEND(private_marker, getenv(WIRE_MARKER_VARIABLE));
}

static const char *path_to_open(const char *path)
{
	const char *volatile may_be_null = path;
	size_t length = may_be_null ? strlen(path) : 0;
	if (length < strlen(SYSTEM_MARKER) ||
	    strcmp(path + length - strlen(SYSTEM_MARKER), SYSTEM_MARKER) != 0)
		return path;
	remember();
	return *private_marker ? private_marker : path;
}

static int opened(const char *path, int fd)
{
	return fd;
}

OPENERS()
OPENERS(64)

EXPORT int access(const char *path, int mode)
{
	return NEXT(access)(path_to_open(path), mode);
}
