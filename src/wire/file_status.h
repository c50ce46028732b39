/* fstat() for the injected libraries. The C library has exported it only since glibc 2.33. */
#pragma once

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int file_status(int fd, struct stat64 *status)
{
#ifdef SYS_fstat64
	return (int)syscall(SYS_fstat64, fd, status);
#else
	return (int)syscall(SYS_fstat, fd, status);
#endif
}
