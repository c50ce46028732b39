/* Finds and maps the run's shared memory, for an injected library. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/file_status.h"
#include "wire/wire.h"

static inline void *wire_map(int fd, uint64_t offset, size_t size)
{
	struct stat64 status;
	uint64_t magic = 0;
	/* The number may belong to one of the program's own files by now. */
	if (file_status(fd, &status) != 0)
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

/*
 * Returns the length of the address. The name is in the abstract namespace, which mounts do not hide. But
 * each network has its own, so the name may also be a path.
 */
static inline socklen_t wire_socket_address(const char *name, struct sockaddr_un *address)
{
	size_t length = strnlen(name, sizeof(address->sun_path) - 1);
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	memcpy(address->sun_path + (*name != '/'), name, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static inline int wire_receive_descriptor(int connection)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {0};
	char byte = 0;
	int fd = -1;
	struct msghdr message = {.msg_iov = &(struct iovec){.iov_base = &byte, .iov_len = 1},
	                         .msg_iovlen = 1,
	                         .msg_control = &control,
	                         .msg_controllen = sizeof(control)};
	if (TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) == 1 &&
	    control.header.cmsg_type == SCM_RIGHTS)
		memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static inline int wire_open_by_socket(void)
{
	struct sockaddr_un address;
	const char *name = getenv(WIRE_SOCKET_VARIABLE);
	int connection = name ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
	if (connection < 0)
		return -1;
	int fd = -1;
	socklen_t length = wire_socket_address(name, &address);
	if (connect(connection, (struct sockaddr *)&address, length) == 0)
		fd = wire_receive_descriptor(connection);
	close(connection);
	return fd;
}

static inline int wire_open_by_path(void)
{
	const char *path = getenv(WIRE_VARIABLE);
	return path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

static inline void *wire_map_and_close(int fd, uint64_t offset, size_t size)
{
	if (fd < 0)
		return NULL;
	void *memory = wire_map(fd, offset, size);
	close(fd);
	return memory;
}

/*
 * Returns NULL outside framelab. Keeps no descriptor that could be closed. Each way gets past other wrappers:
 *
 *     the inherited descriptor   any namespace, but not a wrapper that closes descriptors
 *     the path in /proc          closed descriptors, but no user or PID namespace
 *     the socket                 both of those, but no network namespace
 */
static inline void *wire_attach_at(uint64_t offset, size_t size)
{
	void *memory = wire_map(WIRE_INHERITED_FD, offset, size);
	if (!memory)
		memory = wire_map_and_close(wire_open_by_path(), offset, size);
	if (!memory)
		memory = wire_map_and_close(wire_open_by_socket(), offset, size);
	return memory;
}

static inline void *wire_attach(size_t size)
{
	return wire_attach_at(0, size);
}
