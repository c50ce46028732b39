/* How an injected library finds the run's shared memory. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wire/wire.h"

static inline void *wire_map(int fd, size_t size)
{
	struct stat status;
	uint64_t magic = 0;
	/* The number may belong to one of the program's own files by now. */
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != sizeof(struct wire) ||
	    pread(fd, &magic, sizeof(magic), 0) != sizeof(magic) || magic != WIRE_MAGIC)
		return NULL;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	return memory;
}

/* Maps the first `size` bytes, or returns NULL outside framelab. Keeps no descriptor that could be closed. */
static inline void *wire_attach(size_t size)
{
	void *memory = wire_map(WIRE_INHERITED_FD, size);
	const char *path = getenv(WIRE_VARIABLE);
	if (memory || !path)
		return memory;
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0) {
		memory = wire_map(fd, size);
		close(fd);
	}
	return memory;
}
