/* Writes a large file in pieces. The file takes its name only when it is whole. */
#pragma once

#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "base/writing.h"

struct sink {
	struct text text; /* add to this, and call sink_step() often */
	char *path;
	struct replacement replacement; /* zeroed for standard output */
	gzFile file;
	int failure; /* an errno */
};

/* "-" is standard output. A name that ends in .gz gets gzip. */
bool sink_open(struct sink *sink, const char *path, struct error *error);
void sink_step(struct sink *sink);
/* Closes and frees the sink. On failure, what was at the path stays. */
bool sink_close(struct sink *sink, struct error *error);
