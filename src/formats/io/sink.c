#include "formats/io/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	PIECE_BYTES = 1 << 18
};

static void release(struct sink *sink)
{
	text_finish(&sink->text);
	free(sink->path);
	*sink = (struct sink){0};
}

bool sink_open(struct sink *sink, const char *path, struct error *error)
{
	*sink = (struct sink){.path = string_copy(path)};
	int fd = -1;
	if (string_equal(path, "-"))
		fd = dup(STDOUT_FILENO);
	else
		fd = replacement_begin(&sink->replacement, path, error);
	if (fd >= 0)
		sink->file = gzdopen(fd, string_ends_with(path, ".gz") ? "wb3" : "wbT");
	if (sink->file)
		return true;
	if (fd >= 0 || string_equal(path, "-"))
		error_set(error, ERROR_INPUT, "cannot write %s: %s", path, strerror(errno));
	error->kind = ERROR_INPUT;
	replacement_end(&sink->replacement, false);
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
	if (!replacement_end(&sink->replacement, !sink->failure) && !sink->failure)
		sink->failure = errno;
	/* A reader that has seen enough is no failure. */
	bool is_whole = !sink->failure || sink->failure == EPIPE;
	if (!is_whole)
		error_set(error, ERROR_SYSTEM, "cannot write %s: %s", sink->path, strerror(sink->failure));
	release(sink);
	return is_whole;
}
