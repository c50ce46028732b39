/* The size of Zstandard data by the headers of its frames and blocks, as RFC 8878 lays them out. */
#include <zstd.h>

#include "formats/decoders.h"

enum {
	MAGIC_BYTES = 4,
	LONGEST_HEADER_BYTES = 18,
	BLOCK_HEADER_BYTES = 3,
	CHECKSUM_BYTES = 4,
	/* In the byte after the magic number. */
	HAS_CHECKSUM = 1 << 2,
	IS_SINGLE_SEGMENT = 1 << 5,
};

enum block_type {
	BLOCK_RAW,
	BLOCK_RUN,
	BLOCK_COMPRESSED,
	BLOCK_RESERVED
};

static bool take_number(struct input *coded, size_t size, uint32_t *number)
{
	if (!input_need(coded, size))
		return false;
	*number = 0;
	for (size_t i = 0; i < size; i++)
		*number |= (uint32_t)(unsigned char)*coded->next++ << 8 * i;
	return true;
}

/* Returns whether the last one came. A compressed block does not say what it decodes to. */
static bool measure_blocks(struct input *coded, struct size_bounds *bounds)
{
	for (uint32_t header = 0; !(header & 1);) {
		if (!take_number(coded, BLOCK_HEADER_BYTES, &header))
			return false;
		enum block_type type = header >> 1 & 3;
		uint32_t size = header >> 3;
		if (type == BLOCK_RESERVED || size > ZSTD_BLOCKSIZE_MAX ||
		    !input_skip(coded, type == BLOCK_RUN ? 1 : size))
			return false;
		bounds->least += type == BLOCK_COMPRESSED ? 0 : size;
		bounds->most += type == BLOCK_COMPRESSED ? ZSTD_BLOCKSIZE_MAX : size;
	}
	return true;
}

/* Returns whether another may follow. */
static bool measure_frame(struct input *coded, struct size_bounds *bounds)
{
	static const uint8_t dictionary_bytes[] = {0, 1, 2, 4};
	static const uint8_t size_bytes[] = {0, 2, 4, 8};
	uint32_t magic = 0;
	uint32_t flags = 0;
	input_need(coded, LONGEST_HEADER_BYTES);
	uint64_t declared = ZSTD_getFrameContentSize(coded->next, input_length(coded));
	if (declared == ZSTD_CONTENTSIZE_ERROR || !take_number(coded, MAGIC_BYTES, &magic))
		return false;
	if (magic != ZSTD_MAGICNUMBER)
		return (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START &&
		       take_number(coded, sizeof(uint32_t), &flags) && input_skip(coded, flags);
	/* One more byte is the window's size, or in a single segment perhaps the content's. */
	if (!take_number(coded, 1, &flags) ||
	    !input_skip(coded, dictionary_bytes[flags & 3] + size_bytes[flags >> 6] +
	                               (!(flags & IS_SINGLE_SEGMENT) || flags >> 6 == 0)) ||
	    !measure_blocks(coded, bounds) || !input_skip(coded, flags & HAS_CHECKSUM ? CHECKSUM_BYTES : 0))
		return false;
	/* Only of a whole frame: one that is cut off holds less than it declares. */
	if (declared >= bounds->least && declared <= bounds->most)
		*bounds = (struct size_bounds){declared, declared};
	return true;
}

struct size_bounds zstd_measure(struct input *coded, uint64_t enough)
{
	struct size_bounds all = {0};
	for (bool has_more = true; has_more && all.least <= enough;) {
		struct size_bounds frame = {0};
		has_more = measure_frame(coded, &frame);
		all = (struct size_bounds){all.least + frame.least, all.most + frame.most};
	}
	return all;
}
