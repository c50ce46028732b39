#include "formats/png.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spng.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/writing.h"

#define SIGNATURE "\x89PNG\r\n\x1a\n"
/* The largest image at 16 bits, uncompressed, and half as much again. */
#define MAX_FILE_BYTES (IMAGE_MAX_PIXELS * 12)

enum {
	PNG_CHUNK_FRAME_BYTES = 12, /* its length, type and checksum */
	SIGNATURE_BYTES = sizeof(SIGNATURE) - 1,
	HEAD_BYTES = SIGNATURE_BYTES + PNG_CHUNK_FRAME_BYTES + 13, /* with IHDR */
	PALETTE_COLOURS = 256,
	/* Each row needs a byte of its own, and deflate packs no tighter than this. */
	BEST_COMPRESSION = 1032,
};

struct png_bytes {
	uint8_t *data;
	size_t length;
};

/* Reads a big-endian 32-bit number, such as the length with which a chunk begins. */
static size_t png_number(const uint8_t *bytes)
{
	return (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3];
}

/* A capital marks a chunk that cannot be passed over. */
static bool png_chunk_affects_pixels(const uint8_t *chunk)
{
	return chunk[4] < 'a' || memcmp(chunk + 4, "tRNS", 4) == 0;
}

static bool refuse(int failure, struct error *error)
{
	bool is_cut = failure == SPNG_IO_EOF || failure == SPNG_EOF;
	return error_set(error, ERROR_INPUT, "a broken PNG: %s",
	                 is_cut ? "the file is cut off" : spng_strerror(failure));
}

/* Reads until `file` has `length` bytes, or the file ends. */
static bool read_until(int fd, size_t length, struct png_bytes *file, struct error *error)
{
	for (ssize_t got = 1; got > 0 && file->length < length; file->length += (size_t)got) {
		got = read(fd, file->data + file->length, length - file->length);
		if (got < 0)
			return error_set(error, ERROR_INPUT, "%s", strerror(errno));
	}
	return true;
}

static bool check_head(const struct png_bytes *head, struct spng_ihdr *header, struct error *error)
{
	if (head->length == 0)
		return error_set(error, ERROR_INPUT, "the file is empty");
	if (memcmp(head->data, SIGNATURE, MIN(head->length, SIGNATURE_BYTES)) != 0)
		return error_set(error, ERROR_INPUT, "not a PNG file%s",
		                 head->length > 4 && memcmp(head->data, SIGNATURE, 4) == 0
		                         ? ": it was damaged by being copied as text"
		                         : "");
	const uint8_t *chunk = head->data + SIGNATURE_BYTES;
	size_t width = png_number(chunk + 8);
	size_t height = png_number(chunk + 12);
	/* The size is checked before libspng sees it, as libspng has limits of its own. */
	if (memcmp(chunk + 4, "IHDR", 4) == 0 && (uint64_t)width * height > IMAGE_MAX_PIXELS)
		return error_set(error, ERROR_INPUT, "%zux%zu is past the limit of 2^28 pixels", width,
		                 height);
	spng_ctx *decoder = spng_ctx_new(0);
	spng_set_png_buffer(decoder, head->data, head->length);
	int failure = spng_get_ihdr(decoder, header);
	spng_ctx_free(decoder);
	if (failure)
		return refuse(failure, error);
	return true;
}

/* Takes no memory before the header has passed, as the file may be huge, and a device may have no end. */
static bool read_bytes(const char *path, struct png_bytes *file, struct spng_ihdr *header,
                       struct error *error)
{
	struct stat status;
	struct png_bytes head = {.data = (uint8_t[HEAD_BYTES]){0}};
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_set(error, ERROR_INPUT, "%s", strerror(errno));
	if (!read_until(fd, HEAD_BYTES, &head, error))
		return false;
	if (!check_head(&head, header, error))
		return false;
	for (size_t known = MAX((size_t)status.st_size, head.length); known <= MAX_FILE_BYTES;
	     known = file->length) {
		size_t room = known + (file->data ? known : MEBIBYTE);
		if (file->data)
			file->data = memory_resize(file->data, room, 1);
		else
			*file = (struct png_bytes){
				.data = memcpy(memory_resize(NULL, room, 1), head.data, head.length),
				.length = head.length};
		if (!read_until(fd, room, file, error))
			return false;
		if (file->length < room)
			return true;
	}
	return error_set(error, ERROR_INPUT, "larger than any PNG within the limit of 2^28 pixels");
}

/* libspng would inflate every text and colour profile, and a small one can stand for gigabytes. */
static void drop_ancillary_chunks(struct png_bytes *file)
{
	size_t kept = SIGNATURE_BYTES;
	for (size_t at = kept, size = 0; at < file->length; at += size) {
		const uint8_t *chunk = file->data + at;
		size_t rest = file->length - at;
		size = rest < PNG_CHUNK_FRAME_BYTES ? SIZE_MAX : png_number(chunk) + PNG_CHUNK_FRAME_BYTES;
		bool is_ancillary = size <= rest && !png_chunk_affects_pixels(chunk);
		size = MIN(size, rest);
		if (!is_ancillary && kept < at)
			memmove(file->data + kept, chunk, size);
		kept += is_ancillary ? 0 : size;
	}
	file->length = kept;
}

static bool decode(struct png_bytes *file, const struct spng_ihdr *header, struct image *image,
                   struct error *error)
{
	*image = (struct image){.width = header->width, .height = header->height};
	if (image_pixels(image) * header->bit_depth / 8 > file->length * BEST_COMPRESSION)
		return refuse(SPNG_EOF, error);
	drop_ancillary_chunks(file);
	spng_ctx *decoder = spng_ctx_new(0);
	spng_set_png_buffer(decoder, file->data, file->length);
	image->bytes = memory_resize(NULL, image_pixels(image), 4);
	int failure = spng_decode_image(decoder, image->bytes, image_pixels(image) * 4, SPNG_FMT_RGBA8,
	                                SPNG_DECODE_TRNS);
	if (!failure)
		failure = spng_decode_chunks(decoder);
	spng_ctx_free(decoder);
	if (failure)
		return refuse(failure, error);
	return true;
}

bool png_read(const char *path, struct image *image, struct error *error)
{
	struct png_bytes file = {0};
	struct spng_ihdr header = {0};
	*image = (struct image){0};
	bool is_read = read_bytes(path, &file, &header, error);
	if (is_read)
		is_read = decode(&file, &header, image, error);
	free(file.data);
	if (is_read)
		return true;
	image_finish(image);
	return error_add_context(error, "%s", path);
}

struct read_job {
	const char *path;
	struct image *image;
	struct error error;
	bool is_read;
};

static void *run_read_job(void *self)
{
	struct read_job *job = self;
	job->is_read = png_read(job->path, job->image, &job->error);
	return NULL;
}

bool png_read_both(const char *const paths[2], struct image images[2], struct error *error)
{
	struct read_job second = {.path = paths[1], .image = &images[1]};
	pthread_t thread;
	bool has_thread = pthread_create(&thread, NULL, run_read_job, &second) == 0;
	bool is_read = png_read(paths[0], &images[0], error);
	if (has_thread)
		pthread_join(thread, NULL);
	else
		run_read_job(&second);
	if (is_read && second.is_read)
		return true;
	if (is_read)
		*error = second.error;
	image_finish(&images[0]);
	image_finish(&images[1]);
	return false;
}

static int encode(spng_ctx *encoder, const struct image *image)
{
	struct spng_ihdr header = {.width = image->width,
	                           .height = image->height,
	                           .bit_depth = 8,
	                           .color_type = image->palette ? SPNG_COLOR_TYPE_INDEXED
	                                                        : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
	struct spng_plte palette = {.n_entries = PALETTE_COLOURS};
	spng_set_option(encoder, SPNG_ENCODE_TO_BUFFER, 1);
	/* A comparison writes these for every run, so speed counts for more than size. */
	spng_set_option(encoder, SPNG_IMG_COMPRESSION_LEVEL, 1);
	spng_set_option(encoder, SPNG_FILTER_CHOICE,
	                image->palette ? SPNG_DISABLE_FILTERING : SPNG_FILTER_CHOICE_UP);
	spng_set_ihdr(encoder, &header);
	for (size_t i = 0; image->palette && i < PALETTE_COLOURS; i++)
		memcpy(&palette.entries[i], image->palette + i * 3, 3);
	static struct spng_text mark = {.keyword = "Software",
	                                .type = SPNG_TEXT,
	                                .length = sizeof(PNG_DIFF_MARK) - 1,
	                                .text = PNG_DIFF_MARK};
	if (image->palette) {
		spng_set_plte(encoder, &palette);
		spng_set_text(encoder, &mark, 1);
	}
	return spng_encode_image(encoder, image->bytes, image_pixels(image) * (image->palette ? 1 : 4),
	                         SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
}

bool png_write(const char *path, const struct image *image, struct error *error)
{
	spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
	size_t length = 0;
	int failure = encode(encoder, image);
	AUTO_FREE char *bytes = failure ? NULL : spng_get_png_buffer(encoder, &length, &failure);
	spng_ctx_free(encoder);
	if (!bytes)
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, spng_strerror(failure));
	return file_replace(path, bytes, length, error);
}
