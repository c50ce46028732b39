#include "process/display.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/words.h"
#include "host/x11/display_mode.h"
#include "process/executable.h"

#define START_TIMEOUT_NS (30 * SECOND_NS)

enum {
	NUMBER_FD = 9
};

static bool write_cookie(struct display *display, int fd)
{
	/* This says any address family, no address and any display. Strings have big-endian lengths. */
	static const char head[] = "\xff\xff\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10";
	if (getrandom(display->cookie, DISPLAY_COOKIE_BYTES, 0) != DISPLAY_COOKIE_BYTES)
		return false;
	if (!descriptor_write_all(fd, head, sizeof(head) - 1))
		return false;
	return descriptor_write_all(fd, display->cookie, DISPLAY_COOKIE_BYTES);
}

/* Writes an X authority file. Without it, other users could connect, read the screen and disturb the run. */
static char *write_authority(struct display *display, struct error *error)
{
	const char *folder = getenv("TMPDIR");
	char *path = path_join(folder && *folder ? folder : "/tmp", "framelab-xauth-XXXXXX");
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0 && write_cookie(display, fd))
		return path;
	error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
	if (fd >= 0)
		unlink(path);
	free(path);
	return NULL;
}

static bool start_server(struct display *display, const char *size, const char *authority, int number_fd,
                         int log_fd, struct error *error)
{
	struct strings arguments = {0};
	struct strings environment = {0};
	/* Without -noreset, the server would start over after each run, during the next one's start. */
	AUTO_FREE char *line = string_format(
		"Xvfb -displayfd %d -screen 0 %s -nolisten tcp -noreset -s 0 -auth", NUMBER_FD, size);
	words_split(line, &arguments, error);
	strings_add(&arguments, authority);
	environment_inherit(&environment);
	AUTO_FREE char *executable = executable_find("Xvfb", &environment, NULL, error);
	struct process_spec spec = {.executable = executable,
	                            .arguments = &arguments,
	                            .environment = &environment,
	                            .output_fd = log_fd,
	                            .extra_fd = number_fd,
	                            .extra_as = NUMBER_FD,
	                            .doomed_path = authority};
	bool started = false;
	if (executable)
		started = process_start(&display->server, &spec, error);
	else
		error_hint(error, "--headless needs Xvfb; on Debian and Ubuntu, install the package xvfb");
	strings_finish(&arguments);
	strings_finish(&environment);
	return started;
}

/* The server writes its number and a newline once it accepts connections. */
static bool await_number(struct display *display, int fd, char *number, size_t size)
{
	int64_t deadline_ns = monotonic_ns() + START_TIMEOUT_NS;
	size_t length = 0;
	while (display_is_running(display) && !interrupt_count() && monotonic_ns() < deadline_ns) {
		struct pollfd watched[] = {{fd, POLLIN, 0}, {display->server.socket, POLLIN, 0}};
		if (poll(watched, ARRAY_LENGTH(watched), 100) <= 0 || !watched[0].revents)
			continue;
		if (length + 1 >= size || read(fd, number + length, 1) != 1)
			return false;
		if (number[length++] == '\n') {
			number[length - 1] = '\0';
			return true;
		}
	}
	return false;
}

static void set_mode(const struct display *display, unsigned width, unsigned height)
{
	struct x11 x11;
	if (x11_connect(&x11, environment_get(&display->changes, "DISPLAY"), display->cookie))
		display_mode_set(&x11, width, height);
	x11_disconnect(&x11);
}

bool display_start(struct display *display, unsigned width, unsigned height, struct error *error)
{
	int ends[2];
	*display = (struct display){0};
	AUTO_CLOSE int log = memfd_create("framelab-xvfb", MFD_CLOEXEC);
	if (log < 0 || pipe2(ends, O_CLOEXEC) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot start Xvfb: %s", strerror(errno));
	AUTO_CLOSE int reader = ends[0];
	AUTO_CLOSE int writer = ends[1];
	AUTO_FREE char *size = string_format("%ux%ux24", width, height);
	AUTO_FREE char *authority = write_authority(display, error);
	if (!authority)
		return false;
	if (!start_server(display, size, authority, writer, log, error)) {
		unlink(authority);
		return false;
	}
	char number[16];
	if (!await_number(display, reader, number, sizeof(number))) {
		char said[400] = {0};
		display_finish(display);
		if (interrupt_count())
			return error_set(error, ERROR_INTERRUPTED, "interrupted");
		bool spoke = pread(log, said, sizeof(said) - 1, 0) > 0;
		return error_set(error, ERROR_WORKLOAD, "Xvfb did not start%s%s", spoke ? ": " : "", said);
	}
	strings_add_owned(&display->changes, string_format("DISPLAY=:%s", number));
	strings_add_owned(&display->changes, string_format("XAUTHORITY=%s", authority));
	/* Toolkits prefer Wayland, and without the variable they would still try its default socket. */
	strings_add(&display->changes, "WAYLAND_DISPLAY");
	if (getenv("WAYLAND_DISPLAY"))
		strings_add(&display->changes, "XDG_SESSION_TYPE=x11");
	set_mode(display, width, height);
	return true;
}

bool display_is_running(struct display *display)
{
	if (display->server.keeper)
		process_update(&display->server);
	return display->server.keeper && !display->server.exited;
}

void display_finish(struct display *display)
{
	process_finish(&display->server);
	strings_finish(&display->changes);
}
