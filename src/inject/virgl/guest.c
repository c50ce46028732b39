/* What a guest's driver sends to the host: virtio-gpu's ioctls, and the traffic on a vtest socket. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <libdrm/virtgpu_drm.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "inject/libc.h"
#include "inject/virgl/slices.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
	VTEST_SUBMIT = 6
};

/* By their numbers, with 0 for all that are not known. */
static struct virgl_subject ioctls[] = {
	{"virtio-gpu"},
	{"virtio-gpu MAP"},
	{"virtio-gpu EXECBUFFER"},
	{"virtio-gpu GETPARAM"},
	{"virtio-gpu RESOURCE_CREATE"},
	{"virtio-gpu RESOURCE_INFO"},
	{"virtio-gpu TRANSFER_FROM_HOST"},
	{"virtio-gpu TRANSFER_TO_HOST"},
	{"virtio-gpu WAIT"},
	{"virtio-gpu GET_CAPS"},
	{"virtio-gpu RESOURCE_CREATE_BLOB"},
	{"virtio-gpu CONTEXT_INIT"},
};
static struct virgl_subject requests[] = {
	{"vtest"},
	{"vtest GET_CAPS"},
	{"vtest RESOURCE_CREATE"},
	{"vtest RESOURCE_UNREF"},
	{"vtest TRANSFER_GET"},
	{"vtest TRANSFER_PUT"},
	{"vtest SUBMIT_CMD"},
	{"vtest RESOURCE_BUSY_WAIT"},
	{"vtest CREATE_RENDERER"},
	{"vtest GET_CAPS2"},
	{"vtest PING_PROTOCOL_VERSION"},
	{"vtest PROTOCOL_VERSION"},
	{"vtest RESOURCE_CREATE2"},
	{"vtest TRANSFER_GET2"},
	{"vtest TRANSFER_PUT2"},
};

/* Mesa has one socket for each screen, and writes a request's two words of head by themselves. */
static _Atomic int vtest_fd = -1;
static THREAD_LOCAL uint32_t request;
static THREAD_LOCAL bool awaits_body;

static bool is_virtio_gpu(int fd)
{
	char name[16] = {0};
	struct drm_version version = {.name_len = sizeof(name) - 1, .name = name};
	int saved = errno;
	bool is_it = false;
	if (NEXT(ioctl)(fd, DRM_IOCTL_VERSION, &version) == 0)
		is_it = strcmp(name, "virtio_gpu") == 0;
	errno = saved;
	return is_it;
}

static int timed_ioctl(__typeof__(&ioctl) next, int fd, unsigned long code, void *argument)
{
	unsigned number = _IOC_NR(code) - DRM_COMMAND_BASE;
	bool is_known = _IOC_TYPE(code) == DRM_IOCTL_BASE && number < COUNT_OF(ioctls);
	if (!is_known || !virgl_is_probed())
		return next(fd, code, argument);
	if (!is_virtio_gpu(fd))
		return next(fd, code, argument);
	const struct drm_virtgpu_execbuffer *submit = argument;
	uint64_t start = tally_ticks();
	int result = next(fd, code, argument);
	bool is_submit = number == DRM_VIRTGPU_EXECBUFFER && result == 0;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's structure holds it so */
	uint32_t content =
		is_submit ? virgl_content((const void *)(uintptr_t)submit->command, submit->size / 4) : 0;
	virgl_add_slice(&ioctls[number], WIRE_ROLE_TRANSPORT, start, content, false);
	return result;
}

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG given, socklen_t length)
{
	const struct sockaddr *address = NULL;
	memcpy(&address, &given, sizeof(given));
	int result = NEXT(connect)(fd, given, length);
	if (result != 0 || !virgl_is_probed())
		return result;
	if (address->sa_family == AF_UNIX && memmem(address, length, "virgl_test", strlen("virgl_test")))
		vtest_fd = fd;
	return result;
}

EXPORT int close(int fd)
{
	if (fd == vtest_fd)
		vtest_fd = -1;
	return NEXT(close)(fd);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t size)
{
	uint32_t head[2];
	if (fd != vtest_fd || fd < 0)
		return NEXT(write)(fd, bytes, size);
	bool is_head = !awaits_body && size == sizeof(head);
	uint32_t content = awaits_body && request == VTEST_SUBMIT ? virgl_content(bytes, size / 4) : 0;
	if (is_head) {
		memcpy(head, bytes, sizeof(head));
		request = head[1] < COUNT_OF(requests) ? head[1] : 0;
	}
	awaits_body = is_head && head[0] > 0;
	uint64_t start = tally_ticks();
	ssize_t result = NEXT(write)(fd, bytes, size);
	virgl_add_slice(&requests[request], WIRE_ROLE_TRANSPORT, start, content, false);
	return result;
}

EXPORT ssize_t read(int fd, void *bytes, size_t size)
{
	if (fd != vtest_fd || fd < 0)
		return NEXT(read)(fd, bytes, size);
	uint64_t start = tally_ticks();
	ssize_t result = NEXT(read)(fd, bytes, size);
	virgl_add_slice(&requests[request], WIRE_ROLE_TRANSPORT, start, 0, false);
	return result;
}

static ssize_t timed_recvmsg(__typeof__(&recvmsg) next, int fd, struct msghdr *message, int flags)
{
	if (fd != vtest_fd || fd < 0)
		return next(fd, message, flags);
	uint64_t start = tally_ticks();
	ssize_t result = next(fd, message, flags);
	virgl_add_slice(&requests[request], WIRE_ROLE_TRANSPORT, start, 0, false);
	return result;
}

#define IOCTL_AND_RECVMSG(ioctl_name, recvmsg_name)                                                          \
	EXPORT int ioctl_name(int fd, unsigned long code, ...)                                               \
	{                                                                                                    \
		va_list rest;                                                                                \
		va_start(rest, code);                                                                        \
		void *argument = va_arg(rest, void *);                                                       \
		va_end(rest);                                                                                \
		return timed_ioctl(NEXT(ioctl_name), fd, code, argument);                                    \
	}                                                                                                    \
	EXPORT ssize_t recvmsg_name(int fd, struct msghdr *message, int flags)                               \
	{                                                                                                    \
		return timed_recvmsg(NEXT(recvmsg_name), fd, message, flags);                                \
	}

IOCTL_AND_RECVMSG(ioctl, recvmsg)
#if __TIMESIZE == 32
/* Their names in a driver that has a 64-bit time_t. */
__typeof__(ioctl) __ioctl_time64;
__typeof__(recvmsg) __recvmsg64;
IOCTL_AND_RECVMSG(__ioctl_time64, __recvmsg64)
#endif
