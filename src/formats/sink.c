#include "formats/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	PIECE_BYTES = 1 << 18
};

static void release(struct sink *sink)
{
	text_finish(&sink->text);
	free(sink->path);
	free(sink->partial);
	*sink = (struct sink){0};
}

bool sink_open(struct sink *sink, const char *path, struct error *error)
{
	struct stat status;
	int fd = -1;
	*sink = (struct sink){.path = string_copy(path)};
	if (string_equal(path, "-")) {
		fd = dup(STDOUT_FILENO);
	} else if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	} else {
		sink->partial = string_format("%s.part", path);
		fd = open(sink->partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
	}
	sink->file = fd < 0 ? NULL : gzdopen(fd, string_ends_with(path, ".gz") ? "wb3" : "wbT");
	if (sink->file)
		return true;
	error_set(error, ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
	release(sink);
	return false;
}

static void flush(struct sink *sink)
{
	if (!sink->failure &&
	    gzfwrite(sink->text.data, 1, sink->text.length, sink->file) != sink->text.length)
		sink->failure = errno ? errno : EIO;
	sink->text.length = 0;
}

void sink_step(struct sink *sink)
{
	if (sink->text.length >= PIECE_BYTES)
		flush(sink);
}

bool sink_close(struct sink *sink, struct error *error)
{
	flush(sink);
	if (gzclose(sink->file) != Z_OK && !sink->failure)
		sink->failure = errno ? errno : EIO;
	if (!sink->failure && sink->partial && rename(sink->partial, sink->path) != 0)
		sink->failure = errno;
	/* A reader that has seen enough is no failure. */
	bool is_whole = !sink->failure || sink->failure == EPIPE;
	if (!is_whole)
		error_set(error, ERROR_SYSTEM, "cannot write %s: %s", sink->path, strerror(sink->failure));
	if (!is_whole && sink->partial)
		unlink(sink->partial);
	release(sink);
	return is_whole;
}
