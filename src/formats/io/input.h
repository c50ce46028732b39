/* Reads a file as a buffered stream of bytes, decompressed and in UTF-8, however it was stored. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define INPUT_MAX_BYTES (UINT64_C(16) << 30)
#define INPUT_TOO_LARGE "it is over the limit of 16 GiB"
#define INPUT_STRING_TOO_LONG "a string is over the limit of 16 MiB"
#define INPUT_TOO_DEEP "values nest deeper than the limit of 256"

enum {
	INPUT_LONGEST_LINE = 16 << 20, /* or string */
	INPUT_DEEPEST_NESTING = 256,
	/* After `end` come so many zero bytes, so that scanners can look ahead without checking. */
	INPUT_PADDING = 64,
};

enum input_coding {
	CODING_DEFLATE, /* with a gzip or zlib header */
	CODING_ZSTD,
	CODING_UTF16
};

struct input {
	char *next, *end; /* the buffered bytes; a reader advances `next` */
	bool is_over;     /* nothing comes after the buffered bytes */
	bool is_cut;      /* compressed data stopped short */
	bool has_failed;
	bool is_past_limit; /* which is why it has failed */
	struct error error;

	char *buffer;
	size_t capacity;
	uint64_t delivered_bytes;
	int fd;
	uint64_t file_bytes;     /* of a regular file; otherwise 0 */
	uint64_t decoded_bytes;  /* all that has been made of this one's bytes */
	struct input *below;     /* what it decodes */
	struct input *container; /* the input whose record these bytes are; may be NULL */
	enum input_coding coding;
	void *decoding;
};

/* "-" is standard input. Takes off gzip, Zstandard, UTF-16 and a byte-order mark. NULL on failure. */
struct input *input_open(const char *path, struct error *error);
struct input *input_of_bytes(const void *bytes, size_t length);
/* From here on, the input gives what its remaining bytes decode to. */
void input_decode(struct input *input, enum input_coding coding);
void input_destroy(struct input *input);

/* Buffers more bytes, and may move those that are held. Returns false if there are no more. */
bool input_extend(struct input *input);
/* Returns whether at least `length` bytes could be buffered. */
bool input_need(struct input *input, size_t length);
/* Skips `length` bytes, and returns whether there were that many. */
bool input_skip(struct input *input, uint64_t length);
/* Buffers all that is left, or fails if that is more than `max_mebibytes`. */
bool input_hold_all(struct input *input, unsigned max_mebibytes, struct error *error);
/* Returns the next line without its ending, or NULL at the end. The string lives until the next call. */
char *input_line(struct input *input, size_t *length, bool *is_whole);
/* Stops the input, with that error. Yields false. */
bool input_fail(struct input *input, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* This is input_fail() for an input that is past a limit, and not damaged. */
#define input_exceed(input, ...)                                                                             \
	((input)->is_past_limit |= !(input)->has_failed, input_fail((input), __VA_ARGS__))

static inline size_t input_length(const struct input *input)
{
	return (size_t)(input->end - input->next);
}

static inline uint64_t input_offset(const struct input *input, const char *place)
{
	return input->delivered_bytes - (uint64_t)(input->end - place);
}
