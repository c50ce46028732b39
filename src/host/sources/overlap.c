/*
 * Other framelabs that are measuring on this host. Each holds a read lock on one byte of a file that all can
 * open; the byte's place gives its process id. So no file is made, any user is seen, and a lock goes with its
 * holder.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "host/sources/source.h"

/* Far from any range that another program would lock. */
#define FIRST_BYTE (INT64_C(0x66726c62) << 24)
#define PID_LIMIT (INT64_C(1) << 22)

/* One for the process, so that its own runs do not see each other and the gaps between them are covered. */
static int lock_fd = -1;

static void *overlap_open(const struct sampling *sampling, struct error *why)
{
	struct flock own = {
		.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = FIRST_BYTE + getpid(), .l_len = 1};
	if (lock_fd < 0)
		lock_fd = open(*sampling->root ? sampling->root : "/dev/null", O_RDONLY | O_CLOEXEC);
	if (lock_fd >= 0 && fcntl(lock_fd, F_OFD_SETLK, &own) == 0)
		return &lock_fd;
	error_set(why, ERROR_SYSTEM, "file locks do not work: %s", strerror(errno));
	error_hint(why, "another framelab is then seen only by the CPU time that it takes");
	return NULL;
}

static void overlap_read(void *self, struct sampling *sampling, struct sample *into)
{
	struct flock any = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = FIRST_BYTE, .l_len = PID_LIMIT + 1};
	if (fcntl(lock_fd, F_OFD_GETLK, &any) == 0)
		into->values[FIELD_OTHER_FRAMELAB_PID] =
			any.l_type == F_UNLCK || any.l_len != 1 ? 0 : (double)(any.l_start - FIRST_BYTE);
}

static void overlap_close(void *self)
{
}

const struct sample_source overlap_source = {
	.name = "overlap",
	.provides = "other framelabs that are measuring",
	.open = overlap_open,
	.read = overlap_read,
	.close = overlap_close,
};
