#include "formats/io/decoders.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

enum {
	ANY_HEADER_WINDOW_BITS = 15 + 32,
	MAX_STEP_BYTES = 1 << 30
};

static void *deflate_create(struct input *below)
{
	z_stream *stream = memory_zeroed(1, sizeof(*stream));
	inflateInit2(stream, ANY_HEADER_WINDOW_BITS);
	return stream;
}

static bool gzip_member_follows(struct input *below)
{
	if (!input_need(below, 2))
		return false;
	return memcmp(below->next, "\x1f\x8b", 2) == 0;
}

static size_t deflate_pull(struct input *input, char *into, size_t room)
{
	z_stream *stream = input->decoding;
	struct input *below = input->below;
	stream->next_out = (Bytef *)into;
	stream->avail_out = (uInt)MIN(room, (size_t)MAX_STEP_BYTES);
	while (!input->is_over && stream->next_out == (Bytef *)into) {
		input_need(below, 1);
		stream->next_in = (Bytef *)below->next;
		stream->avail_in = (uInt)MIN(input_length(below), (size_t)MAX_STEP_BYTES);
		int result = inflate(stream, Z_NO_FLUSH);
		below->next = (char *)stream->next_in;
		/* gzip files may be joined, and padded. */
		if (result == Z_STREAM_END && gzip_member_follows(below))
			inflateReset(stream);
		else if (result == Z_STREAM_END)
			input->is_over = true;
		else if (result == Z_BUF_ERROR)
			input->is_over = input->is_cut = true;
		else if (result != Z_OK)
			input_fail(input, "its compressed data is damaged: %s",
			           stream->msg ? stream->msg : zError(result));
	}
	return (size_t)((char *)stream->next_out - into);
}

static void deflate_destroy(void *decoding)
{
	inflateEnd(decoding);
	free(decoding);
}

struct zstd {
	ZSTD_DStream *stream;
	bool is_in_frame;
};

static void *zstd_create(struct input *below)
{
	struct zstd *zstd = memory_zeroed(1, sizeof(*zstd));
	zstd->stream = ZSTD_createDStream();
	return zstd;
}

static size_t zstd_pull(struct input *input, char *into, size_t room)
{
	struct zstd *zstd = input->decoding;
	ZSTD_outBuffer out = {.dst = into, .size = room};
	while (!input->is_over && out.pos == 0) {
		bool has_more = input_need(input->below, 1);
		ZSTD_inBuffer in = {.src = input->below->next, .size = input_length(input->below)};
		size_t result = ZSTD_decompressStream(zstd->stream, &out, &in);
		input->below->next += in.pos;
		if (ZSTD_isError(result)) {
			input_fail(input, "its compressed data is damaged: %s", ZSTD_getErrorName(result));
		} else if (!has_more && out.pos == 0) {
			input->is_over = true;
			input->is_cut = zstd->is_in_frame;
		}
		zstd->is_in_frame = result != 0;
	}
	return out.pos;
}

static void zstd_destroy(void *decoding)
{
	ZSTD_freeDStream(((struct zstd *)decoding)->stream);
	free(decoding);
}

static void *utf16_create(struct input *below)
{
	bool is_big_endian = below->next[0] == '\xfe';
	return iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
}

static size_t utf16_pull(struct input *input, char *into, size_t room)
{
	struct input *below = input->below;
	char *out = into;
	if (input->decoding == (iconv_t)-1)
		return input_fail(input, "it is in UTF-16, which this system cannot convert");
	while (out == into) {
		bool is_last = !input_need(below, 4);
		size_t length = input_length(below);
		int failure = 0;
		if (iconv(input->decoding, &below->next, &length, &out, &room) == (size_t)-1)
			failure = errno;
		/* A lone half of a surrogate pair becomes a question mark. */
		if (failure == EILSEQ && room > 0) {
			below->next += 2;
			*out++ = '?';
		} else if (is_last || failure == E2BIG) {
			break;
		}
	}
	return (size_t)(out - into);
}

static void utf16_destroy(void *decoding)
{
	if (decoding != (iconv_t)-1)
		iconv_close(decoding);
}

const struct decoder decoders[] = {
	[CODING_DEFLATE] = {.create = deflate_create, .pull = deflate_pull, .destroy = deflate_destroy},
	[CODING_ZSTD] = {.create = zstd_create, .pull = zstd_pull, .destroy = zstd_destroy},
	[CODING_UTF16] = {.create = utf16_create, .pull = utf16_pull, .destroy = utf16_destroy},
};
