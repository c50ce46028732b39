#include "process/keeper/relay.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/secrets.h"

enum {
	PIPE_BYTES = 1 << 16 /* Linux's default, so one read takes all that was written before an exit */
};

static int log_fd = -1;
static int read_fd = -1;
static struct secrets_filter filter;

bool relay_begin(void)
{
	int ends[2];
	log_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (log_fd < 0)
		return false;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	read_fd = ends[0];
	fcntl(read_fd, F_SETFL, O_NONBLOCK);
	dup2(ends[1], STDOUT_FILENO);
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);
	return true;
}

int relay_descriptor(void)
{
	return read_fd;
}

static void write_log(struct text *masked)
{
	descriptor_write_all(log_fd, masked->data, masked->length);
	text_finish(masked);
}

void relay_pump(void)
{
	static char chunk[PIPE_BYTES];
	struct text masked = {0};
	if (read_fd < 0)
		return;
	ssize_t got = read(read_fd, chunk, sizeof(chunk));
	if (got <= 0)
		return;
	secrets_filter_add(&filter, chunk, (size_t)got, &masked);
	write_log(&masked);
}

void relay_end(void)
{
	struct text masked = {0};
	relay_pump();
	secrets_filter_end(&filter, &masked);
	write_log(&masked);
}
