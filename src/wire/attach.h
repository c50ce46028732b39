/* Finds and maps the run's shared memory, for an injected library. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/wire.h"

static inline void *wire_map(int fd, uint64_t offset, size_t size)
{
	struct stat status;
	uint64_t magic = 0;
	/* The number may belong to one of the program's own files by now. */
	if (fstat(fd, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size < offset + size)
		return NULL;
	if (pread(fd, &magic, sizeof(magic), 0) != sizeof(magic))
		return NULL;
	if (magic != WIRE_MAGIC)
		return NULL;
	/*
	 * After mlockall(MCL_FUTURE), a new mapping is made resident. One that is unlocked and then grows is
	 * not.
	 */
	void *start = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, (off_t)offset);
	if (start == MAP_FAILED)
		return NULL;
	munlock(start, 1);
	void *memory = mremap(start, 1, size, MREMAP_MAYMOVE);
	if (memory == MAP_FAILED) {
		munmap(start, 1);
		return NULL;
	}
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

/* Returns NULL outside framelab. Keeps no descriptor that could be closed. */
static inline void *wire_attach_at(uint64_t offset, size_t size)
{
	void *memory = wire_map(WIRE_INHERITED_FD, offset, size);
	const char *path = getenv(WIRE_VARIABLE);
	if (memory || !path)
		return memory;
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0) {
		memory = wire_map(fd, offset, size);
		close(fd);
	}
	return memory;
}

static inline void *wire_attach(size_t size)
{
	return wire_attach_at(0, size);
}
