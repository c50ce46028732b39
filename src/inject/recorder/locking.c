/*
 * mlockall() would make all of the shared memory resident, of which a run touches very little. So everything
 * is first locked only as it is touched, and then the program's own mappings are made resident one by one.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "inject/libc.h"
#include "wire/wire.h"

static void settle(const char *line)
{
	char *rest = NULL;
	uintptr_t start = strtoul(line, &rest, 16);
	size_t size = strtoul(rest + 1, NULL, 16) - start;
	/* A sanitizer's mlockall() locks nothing, and its shadow memory must stay so. */
	bool is_locked = false;
	if (msync((void *)start, size, MS_ASYNC | MS_INVALIDATE) != 0)
		is_locked = errno == EBUSY;
	if (strstr(line, "/memfd:" WIRE_FILE_NAME))
		munlock((void *)start, size);
	else if (is_locked)
		mlock((void *)start, size);
}

EXPORT int mlockall(int flags)
{
	int saved = errno;
	FILE *maps = NULL;
	if (flags & MCL_CURRENT && !(flags & MCL_ONFAULT))
		maps = fopen("/proc/self/maps", "re");
	errno = saved;
	if (!maps)
		return NEXT(mlockall)(flags);
	int result = NEXT(mlockall)(flags | MCL_ONFAULT);
	saved = errno;
	char *line = NULL;
	for (size_t capacity = 0; result == 0 && getline(&line, &capacity, maps) > 0;)
		settle(line);
	free(line);
	fclose(maps);
	errno = saved;
	/* Later mappings are resident from the start, as the program asked. */
	if (result == 0 && flags & MCL_FUTURE)
		return NEXT(mlockall)(MCL_FUTURE);
	return result;
}
