#include "run/output.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#define KEPT_BYTES (256 * MEBIBYTE)
/* Even a pipe of the default size takes 3 MB a second while framelab rests. */
#define REST_NS (20 * MILLISECOND_NS)

enum {
	PIPE_BYTES = 1 << 20,
	CHUNK_BYTES = 1 << 16,
	SMALL_READ_BYTES = 1 << 14
};

bool output_init(struct output *output, const char *folder, struct error *error)
{
	int ends[2] = {-1, -1};
	*output = (struct output){.path = path_join(folder, OUTPUT_LOG)};
	output->file_fd = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	bool made = output->file_fd >= 0 && pipe2(ends, O_CLOEXEC) == 0;
	output->read_fd = ends[0];
	output->write_fd = ends[1];
	if (!made)
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));
	fcntl(output->read_fd, F_SETFL, O_NONBLOCK);
	fcntl(output->read_fd, F_SETPIPE_SZ, PIPE_BYTES);
	return true;
}

int output_descriptor(const struct output *output, int64_t now_ns)
{
	return now_ns < output->resting_until_ns ? -1 : output->read_fd;
}

static void remember(struct output *output, const char *bytes, size_t length)
{
	size_t fresh = MIN(length, (size_t)OUTPUT_TAIL_BYTES);
	size_t held = strlen(output->tail);
	size_t old = MIN(held, OUTPUT_TAIL_BYTES - fresh);
	memmove(output->tail, output->tail + held - old, old);
	for (size_t i = 0; i < fresh; i++)
		output->tail[old + i] = (char)(bytes[length - fresh + i] ? bytes[length - fresh + i] : ' ');
	output->tail[old + fresh] = '\0';
}

bool output_pump(struct output *output, int64_t now_ns, struct error *error)
{
	char chunk[CHUNK_BYTES];
	size_t total = 0;
	/* At most a pipeful, so that a flood cannot keep framelab from its deadlines. */
	while (output->read_fd >= 0 && total < PIPE_BYTES) {
		ssize_t got = read(output->read_fd, chunk, sizeof(chunk));
		if (got == 0)
			descriptor_close(&output->read_fd);
		if (got <= 0)
			break;
		size_t kept = MIN((uint64_t)got, KEPT_BYTES - output->kept_bytes);
		if (!descriptor_write_all(output->file_fd, chunk, kept))
			return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", output->path,
			                 strerror(errno));
		remember(output, chunk, (size_t)got);
		output->kept_bytes += kept;
		output->dropped_bytes += (size_t)got - kept;
		total += (size_t)got;
	}
	if (total > 0)
		output->resting_until_ns = total < SMALL_READ_BYTES ? now_ns + REST_NS : 0;
	return true;
}

char *output_last_line(const struct output *output)
{
	const char *end = output->tail + strlen(output->tail);
	while (end > output->tail && isspace((unsigned char)end[-1]))
		end--;
	const char *start = end;
	while (start > output->tail && start[-1] != '\n' && start[-1] != '\r')
		start--;
	/* A line that has lost its start may have lost the name that marks a secret. */
	bool is_whole = start > output->tail || output->kept_bytes <= OUTPUT_TAIL_BYTES;
	return start < end && is_whole ? string_copy_part(start, (size_t)(end - start)) : NULL;
}

void output_finish(struct output *output)
{
	if (output->path) {
		descriptor_close(&output->file_fd);
		descriptor_close(&output->read_fd);
		descriptor_close(&output->write_fd);
	}
	free(output->path);
	output->path = NULL;
}
