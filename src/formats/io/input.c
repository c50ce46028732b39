#include "formats/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/io/decoders.h"

enum {
	/* The buffer is small enough to stay in the second-level cache. */
	BUFFER_BYTES = 1 << 18,
	MAX_LAYERS = 4,
	/* Traces and logs compress 5 to 60 times. A small file of equal rows does far better, and is
	 * harmless. */
	MAX_EXPANSION = 250,
	FREE_EXPANSION_BYTES = 32 << 20,
};

static void init_buffer(struct input *input, size_t capacity)
{
	input->capacity = capacity;
	input->next = input->end = input->buffer = memory_resize(NULL, capacity + INPUT_PADDING, 1);
	memset(input->end, 0, INPUT_PADDING);
}

bool input_fail(struct input *input, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	if (!input->has_failed)
		error_set(&input->error, ERROR_INPUT, "%s", message);
	input->has_failed = input->is_over = true;
	return false;
}

/* Returns the layer that reads the file, below all decoders. */
static struct input *file_of(struct input *input)
{
	while (input->below || input->container)
		input = input->below ? input->below : input->container;
	return input;
}

/*
 * One count serves every layer and every compressed packet of a file, so that nesting gains a bomb nothing.
 */
static void count_decoded(struct input *input, size_t length)
{
	struct input *file = file_of(input);
	file->decoded_bytes += length;
	if (file->decoded_bytes > INPUT_MAX_BYTES)
		input_exceed(input, INPUT_TOO_LARGE);
	if (file->decoded_bytes > FREE_EXPANSION_BYTES + MAX_EXPANSION * input_offset(file, file->next))
		input_exceed(input, "it expands beyond the limit of %d times its size", MAX_EXPANSION);
}

static size_t pull(struct input *input, size_t room)
{
	if (!input->below) {
		ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, input->end, room));
		if (got < 0) {
			input_fail(input, "%s", strerror(errno));
			return 0;
		}
		return (size_t)got;
	}
	size_t got = decoders[input->coding].pull(input, input->end, room);
	input->is_cut = input->is_cut || input->below->is_cut;
	input->is_past_limit = input->is_past_limit || input->below->is_past_limit;
	if (input->below->has_failed)
		input_fail(input, "%s", input->below->error.message);
	count_decoded(input, got);
	return got;
}

bool input_extend(struct input *input)
{
	size_t held = input_length(input);
	if (input->is_over)
		return false;
	memmove(input->buffer, input->next, held);
	if (held * 2 > input->capacity) {
		input->capacity *= 2;
		input->buffer = memory_resize(input->buffer, input->capacity + INPUT_PADDING, 1);
	}
	input->next = input->buffer;
	input->end = input->buffer + held;
	/* The held bytes at least double, so that a reader which starts its record again stays linear. */
	while (!input->is_over && input_length(input) < MIN(MAX(held * 2, 1), input->capacity)) {
		size_t got = pull(input, input->capacity - input_length(input));
		input->end += got;
		input->delivered_bytes += got;
		input->is_over = input->is_over || got == 0;
	}
	memset(input->end, 0, INPUT_PADDING);
	if (input->delivered_bytes > INPUT_MAX_BYTES)
		input_exceed(input, INPUT_TOO_LARGE);
	return !input->is_past_limit && input_length(input) > held;
}

bool input_need(struct input *input, size_t length)
{
	while (input_length(input) < length) {
		if (!input_extend(input))
			return false;
	}
	return true;
}

bool input_skip(struct input *input, uint64_t length)
{
	while (length > input_length(input)) {
		length -= input_length(input);
		input->next = input->end;
		if (!input_extend(input))
			return false;
	}
	input->next += length;
	return true;
}

bool input_hold_all(struct input *input, unsigned max_mebibytes, struct error *error)
{
	size_t max_bytes = (size_t)max_mebibytes << 20;
	bool is_larger = input->file_bytes > input_offset(input, input->next) + max_bytes;
	if (!is_larger)
		is_larger = input_need(input, max_bytes + 1);
	if (is_larger || input->is_past_limit) {
		input->has_failed = false;
		input_exceed(input, "it is larger than the limit of %u MiB", max_mebibytes);
	}
	if (input->has_failed)
		*error = input->error;
	return !input->has_failed;
}

char *input_line(struct input *input, size_t *length, bool *is_whole)
{
	char *end = memchr(input->next, '\n', input_length(input));
	while (!end && input_length(input) <= INPUT_LONGEST_LINE) {
		if (!input_extend(input))
			break;
		end = memchr(input->next, '\n', input_length(input));
	}
	char *line = input->next;
	*is_whole = end != NULL;
	*length = (size_t)((end ? end : input->end) - line);
	if (*length > INPUT_LONGEST_LINE)
		input_exceed(input, "a line is over the limit of 16 MiB");
	if (input->has_failed || (!end && *length == 0))
		return NULL;
	input->next += *length + *is_whole;
	*length -= *length > 0 && line[*length - 1] == '\r';
	line[*length] = '\0';
	return line;
}

void input_decode(struct input *input, enum input_coding coding)
{
	struct input *below = memory_zeroed(1, sizeof(*below));
	*below = *input;
	*input = (struct input){.fd = -1, .below = below, .coding = coding};
	init_buffer(input, BUFFER_BYTES);
	input->decoding = decoders[coding].create(below);
}

static bool begins_with(struct input *input, const char *bytes, size_t length)
{
	if (!input_need(input, length))
		return false;
	return memcmp(input->next, bytes, length) == 0;
}

/* Adds a decoder for each layer. Zstandard has two signatures, as pzstd puts a skippable frame first. */
static void unwrap(struct input *input)
{
	for (size_t layers = 0; layers < MAX_LAYERS; layers++) {
		if (begins_with(input, "\x1f\x8b", 2))
			input_decode(input, CODING_DEFLATE);
		else if (begins_with(input, "\x28\xb5\x2f\xfd", 4) ||
		         begins_with(input, "\x50\x2a\x4d\x18", 4))
			input_decode(input, CODING_ZSTD);
	}
	if (begins_with(input, "\xff\xfe", 2) || begins_with(input, "\xfe\xff", 2))
		input_decode(input, CODING_UTF16);
	if (begins_with(input, "\xef\xbb\xbf", 3))
		input->next += 3;
}

struct input *input_open(const char *path, struct error *error)
{
	struct stat status;
	int fd = string_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	inputs_note(path);
	struct input *input = memory_zeroed(1, sizeof(*input));
	input->fd = fd;
	init_buffer(input, BUFFER_BYTES);
	off_t start = lseek(fd, 0, SEEK_CUR);
	if (start >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		input->file_bytes = (uint64_t)MAX(status.st_size - start, 0);
	if (input->file_bytes > INPUT_MAX_BYTES)
		input_exceed(input, INPUT_TOO_LARGE);
	unwrap(input);
	return input;
}

struct input *input_of_bytes(const void *bytes, size_t length)
{
	struct input *input = memory_zeroed(1, sizeof(*input));
	*input = (struct input){.is_over = true, .fd = -1, .delivered_bytes = length};
	init_buffer(input, length);
	if (length > 0)
		memcpy(input->buffer, bytes, length);
	input->end += length;
	memset(input->end, 0, INPUT_PADDING);
	return input;
}

void input_destroy(struct input *input)
{
	while (input) {
		struct input *below = input->below;
		if (below)
			decoders[input->coding].destroy(input->decoding);
		descriptor_close(&input->fd);
		free(input->buffer);
		free(input);
		input = below;
	}
}
