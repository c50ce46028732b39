#include "formats/png_quick.h"

#ifdef __SSE2__
#include <emmintrin.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	/* Places in the file. */
	FIRST_CHUNK = 8,
	BIT_DEPTH = 24,
	COLOUR_TYPE = 25,
	INTERLACE = 28,
	COLOUR_RGB = 2,
	COLOUR_RGBA = 6,
	SLACK_BYTES = 16,
};

enum filter {
	FILTER_NONE,
	FILTER_SUB,
	FILTER_UP,
	FILTER_AVERAGE,
	FILTER_PAETH,
	FILTER_COUNT
};

static uint32_t load(const uint8_t *bytes)
{
	uint32_t word = 0;
	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Joins the IDAT chunks. */
static bool gather(const struct png_bytes *file, struct png_bytes *packed)
{
	for (size_t at = FIRST_CHUNK; file->length - at >= PNG_CHUNK_FRAME_BYTES;) {
		size_t length = png_number(file->data + at);
		const uint8_t *type = file->data + at + 4;
		if (length > file->length - at - PNG_CHUNK_FRAME_BYTES ||
		    libdeflate_crc32(0, type, length + 4) != png_number(type + 4 + length))
			return false;
		if (memcmp(type, "IEND", 4) == 0)
			return true;
		if (memcmp(type, "IDAT", 4) == 0) {
			memcpy(packed->data + packed->length, type + 4, length);
			packed->length += length;
		} else if (at > FIRST_CHUNK && png_chunk_affects_pixels(file->data + at)) {
			return false;
		}
		at += length + PNG_CHUNK_FRAME_BYTES;
	}
	return false;
}

static __m128i distance(__m128i difference)
{
	return _mm_max_epi16(difference, _mm_sub_epi16(_mm_setzero_si128(), difference));
}

static __m128i choose(__m128i condition, __m128i then, __m128i otherwise)
{
	return _mm_or_si128(_mm_and_si128(condition, then), _mm_andnot_si128(condition, otherwise));
}

/* The channels of one pixel are in 16-bit lanes. */
static inline __m128i predict(enum filter filter, __m128i left, __m128i above, __m128i corner)
{
	if (filter == FILTER_AVERAGE)
		return _mm_srli_epi16(_mm_add_epi16(left, above), 1);
	if (filter != FILTER_PAETH)
		return filter == FILTER_SUB ? left : filter == FILTER_UP ? above : _mm_setzero_si128();
	__m128i down = _mm_sub_epi16(above, corner);
	__m128i across = _mm_sub_epi16(left, corner);
	__m128i to_above = distance(across);
	__m128i to_corner = distance(_mm_add_epi16(down, across));
	return choose(_mm_cmpgt_epi16(distance(down), _mm_min_epi16(to_above, to_corner)),
	              choose(_mm_cmpgt_epi16(to_above, to_corner), corner, above), left);
}

static __m128i widen(const uint8_t *pixel)
{
	return _mm_unpacklo_epi8(_mm_cvtsi32_si128((int)load(pixel)), _mm_setzero_si128());
}

struct row {
	const uint8_t *filtered, *above;
	uint8_t *pixels;
	size_t width, pixel_bytes;
};

static inline __attribute__((always_inline)) void unfilter_by(enum filter filter, struct row row)
{
	/* Without alpha, the fourth lane holds nonsense that goes no further. */
	uint32_t opaque = row.pixel_bytes == 3 ? 0xff000000 : 0;
	__m128i left = _mm_setzero_si128();
	__m128i corner = left;
	for (size_t x = 0; x < row.width; x++) {
		__m128i above = widen(row.above + x * 4);
		left = _mm_add_epi8(predict(filter, left, above, corner),
		                    widen(row.filtered + x * row.pixel_bytes));
		corner = above;
		uint32_t pixel = (uint32_t)_mm_cvtsi128_si32(_mm_packus_epi16(left, left)) | opaque;
		memcpy(row.pixels + x * 4, &pixel, sizeof(pixel));
	}
}

/* Each call becomes a loop of its own, with no choice left inside it. */
static void unfilter(enum filter filter, struct row row)
{
	if (filter == FILTER_PAETH)
		unfilter_by(FILTER_PAETH, row);
	else if (filter == FILTER_AVERAGE)
		unfilter_by(FILTER_AVERAGE, row);
	else if (filter == FILTER_UP)
		unfilter_by(FILTER_UP, row);
	else if (filter == FILTER_SUB)
		unfilter_by(FILTER_SUB, row);
	else
		unfilter_by(FILTER_NONE, row);
}

/* The filtered rows go to the end of the image's own memory, where the pixels never catch up with them. */
static bool unpack(const struct png_bytes *packed, size_t pixel_bytes, struct image *image)
{
	size_t stride = 1 + image->width * pixel_bytes;
	size_t end = image_pixels(image) * 4 + image->height + SLACK_BYTES;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	AUTO_FREE uint8_t *nothing_above = memory_zeroed(image->width, 4);
	image->bytes = memory_for_bulk(end + SLACK_BYTES);
	uint8_t *filtered = image->bytes + end - stride * image->height;
	bool is_sound =
		inflater && libdeflate_zlib_decompress(inflater, packed->data, packed->length, filtered,
	                                               stride * image->height, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	for (size_t y = 0; is_sound && y < image->height; y++, filtered += stride) {
		uint8_t *pixels = image->bytes + y * image->width * 4;
		is_sound = *filtered < FILTER_COUNT;
		unfilter(*filtered,
		         (struct row){filtered + 1, y ? pixels - (size_t)image->width * 4 : nothing_above,
		                      pixels, image->width, pixel_bytes});
	}
	if (!is_sound) {
		free(image->bytes);
		image->bytes = NULL;
	}
	return is_sound;
}

bool png_decode_quickly(const struct png_bytes *file, struct image *image)
{
	uint8_t colour = file->data[COLOUR_TYPE];
	if (file->data[BIT_DEPTH] != 8 || file->data[INTERLACE] ||
	    (colour != COLOUR_RGB && colour != COLOUR_RGBA))
		return false;
	struct png_bytes packed = {memory_for_bulk(file->length)};
	bool is_decoded = gather(file, &packed) && unpack(&packed, colour == COLOUR_RGB ? 3 : 4, image);
	free(packed.data);
	return is_decoded;
}
#else
bool png_decode_quickly(const struct png_bytes *file, struct image *image)
{
	return false;
}
#endif
