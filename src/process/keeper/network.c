#include "process/keeper/network.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

static bool write_setting(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd >= 0 && descriptor_write_all(fd, text, strlen(text));
}

/* The user and the group keep their ids, and the program loses the new privileges when it starts. */
static bool leave_as_user(void)
{
	AUTO_FREE char *user = string_format("%u %u 1", geteuid(), geteuid());
	AUTO_FREE char *group = string_format("%u %u 1", getegid(), getegid());
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
		return false;
	if (!write_setting("/proc/self/setgroups", "deny"))
		return false;
	if (!write_setting("/proc/self/uid_map", user))
		return false;
	return write_setting("/proc/self/gid_map", group);
}

bool network_leave(void)
{
	if (unshare(CLONE_NEWNET) != 0 && !leave_as_user())
		return false;
	AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
	return control >= 0 && ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
}
