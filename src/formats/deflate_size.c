/*
 * The size of gzip or zlib data, as RFCs 1950 to 1952 lay them out. It adds up the lengths of the matches
 * without copying them, so it takes time by the compressed size, where zlib takes it by the other.
 */
#include <string.h>

#include "base/memory.h"
#include "formats/decoders.h"

enum {
	LONGEST_CODE_BITS = 15,
	QUICK_BITS = 9,
	END_OF_BLOCK = 256,
	LAST_LENGTH_SYMBOL = 285,
	LONGEST_MATCH = 258,
	LITERAL_SYMBOLS = 288,
	DISTANCE_SYMBOLS = 32,
	LENGTH_CODE_SYMBOLS = 19,
	GZIP_MAGIC = 0x8b1f,
	GZIP_HAS_CHECKSUM = 1 << 1,
	GZIP_HAS_EXTRA = 1 << 2,
	GZIP_HAS_NAME = 1 << 3,
	GZIP_HAS_COMMENT = 1 << 4,
};

enum block_type {
	BLOCK_STORED,
	BLOCK_FIXED,
	BLOCK_DYNAMIC
};

/* A canonical Huffman code. */
struct code {
	uint16_t quick[1 << QUICK_BITS]; /* by the next bits: the symbol, times 16, plus its length; or 0 */
	uint16_t counts[LONGEST_CODE_BITS + 1]; /* by length */
	uint16_t symbols[LITERAL_SYMBOLS];      /* in the order of their codes */
};

struct walk {
	struct input *coded;
	uint64_t bits;
	unsigned bit_count;
	bool has_stopped; /* at the end of the data, or at damage */
	uint64_t bytes, enough;
};

static inline void refill(struct walk *walk)
{
	struct input *coded = walk->coded;
	for (; walk->bit_count <= 56 && (coded->next < coded->end || input_extend(coded));
	     walk->bit_count += 8)
		walk->bits |= (uint64_t)(unsigned char)*coded->next++ << walk->bit_count;
}

/* At most 16. Past the end they are zeros. */
static inline unsigned take_bits(struct walk *walk, unsigned count)
{
	if (walk->bit_count < count)
		refill(walk);
	unsigned value = (unsigned)walk->bits & ((1U << count) - 1);
	walk->has_stopped |= walk->bit_count < count;
	walk->bits >>= count;
	walk->bit_count -= MIN(count, walk->bit_count);
	return value;
}

static void skip_bytes(struct walk *walk, unsigned count)
{
	for (; count > 0 && walk->bit_count > 0; count--)
		take_bits(walk, 8);
	walk->has_stopped |= !input_skip(walk->coded, count);
}

static unsigned reversed(unsigned value, unsigned length)
{
	unsigned result = 0;
	for (; length > 0; length--, value >>= 1)
		result = result << 1 | (value & 1);
	return result;
}

static void build_code(struct code *code, const uint8_t *lengths, unsigned count)
{
	unsigned places[LONGEST_CODE_BITS + 1] = {0};
	unsigned values[LONGEST_CODE_BITS + 1] = {0};
	memset(code, 0, sizeof(*code));
	for (unsigned symbol = 0; symbol < count; symbol++)
		code->counts[lengths[symbol]] += lengths[symbol] > 0;
	for (unsigned length = 1; length <= LONGEST_CODE_BITS; length++) {
		places[length] = places[length - 1] + code->counts[length - 1];
		values[length] = (values[length - 1] + code->counts[length - 1]) << 1;
	}
	for (unsigned symbol = 0; symbol < count; symbol++) {
		unsigned length = lengths[symbol];
		if (length == 0)
			continue;
		code->symbols[places[length]++] = (uint16_t)symbol;
		for (unsigned at = reversed(values[length]++, length);
		     length <= QUICK_BITS && at < ARRAY_LENGTH(code->quick); at += 1U << length)
			code->quick[at] = (uint16_t)(symbol << 4 | length);
	}
}

static unsigned take_long_symbol(struct walk *walk, const struct code *code)
{
	/* How far the bits so far lie beyond the codes that are shorter. */
	unsigned beyond = 0;
	unsigned place = 0;
	for (unsigned length = 1; length <= LONGEST_CODE_BITS; length++) {
		beyond = beyond << 1 | take_bits(walk, 1);
		if (beyond < code->counts[length])
			return code->symbols[place + beyond];
		beyond -= code->counts[length];
		place += code->counts[length];
	}
	walk->has_stopped = true;
	return 0;
}

static inline unsigned take_symbol(struct walk *walk, const struct code *code)
{
	if (walk->bit_count < QUICK_BITS)
		refill(walk);
	unsigned entry = code->quick[walk->bits % ARRAY_LENGTH(code->quick)];
	if (!entry)
		return take_long_symbol(walk, code);
	take_bits(walk, entry & 15);
	return entry >> 4;
}

/* A dynamic block's code lengths are themselves coded. The symbols from 16 on repeat one. */
static void take_lengths(struct walk *walk, uint8_t *lengths, unsigned count)
{
	static const uint8_t order[LENGTH_CODE_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
	                                                   11, 4,  12, 3, 13, 2, 14, 1, 15};
	uint8_t own_lengths[LENGTH_CODE_SYMBOLS] = {0};
	struct code code;
	for (unsigned i = 0, given = take_bits(walk, 4) + 4; i < given; i++)
		own_lengths[order[i]] = (uint8_t)take_bits(walk, 3);
	build_code(&code, own_lengths, LENGTH_CODE_SYMBOLS);
	for (unsigned at = 0; at < count && !walk->has_stopped;) {
		unsigned symbol = take_symbol(walk, &code);
		unsigned times = symbol < 16    ? 1
		                 : symbol == 16 ? 3 + take_bits(walk, 2)
		                 : symbol == 17 ? 3 + take_bits(walk, 3)
		                                : 11 + take_bits(walk, 7);
		walk->has_stopped |= times > count - at || (symbol == 16 && at == 0);
		if (!walk->has_stopped)
			memset(lengths + at,
			       symbol < 16    ? (int)symbol
			       : symbol == 16 ? lengths[at - 1]
			                      : 0,
			       times);
		at += times;
	}
}

static void take_codes(struct walk *walk, enum block_type type, struct code *literals, struct code *distances)
{
	uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
	unsigned literal_count = type == BLOCK_FIXED ? LITERAL_SYMBOLS : take_bits(walk, 5) + 257;
	unsigned distance_count = type == BLOCK_FIXED ? DISTANCE_SYMBOLS : take_bits(walk, 5) + 1;
	if (type == BLOCK_DYNAMIC)
		take_lengths(walk, lengths, literal_count + distance_count);
	for (unsigned i = 0; type == BLOCK_FIXED && i < sizeof(lengths); i++)
		lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < LITERAL_SYMBOLS ? 8 : 5;
	build_code(literals, lengths, literal_count);
	build_code(distances, lengths + literal_count, distance_count);
}

/* Each four symbols have one more bit after them than the four before. */
static inline unsigned take_match_length(struct walk *walk, unsigned symbol)
{
	unsigned rank = symbol - END_OF_BLOCK - 1;
	if (symbol >= LAST_LENGTH_SYMBOL) {
		walk->has_stopped |= symbol > LAST_LENGTH_SYMBOL;
		return LONGEST_MATCH;
	}
	if (rank < 8)
		return 3 + rank;
	unsigned extra_bits = rank / 4 - 1;
	return 3 + ((4 + rank % 4) << extra_bits) + take_bits(walk, extra_bits);
}

static void measure_symbols(struct walk *walk, const struct code *literals, const struct code *distances)
{
	for (unsigned symbol;
	     walk->bytes <= walk->enough && (symbol = take_symbol(walk, literals)) != END_OF_BLOCK;) {
		unsigned length = 1;
		if (symbol > END_OF_BLOCK) {
			length = take_match_length(walk, symbol);
			unsigned distance = take_symbol(walk, distances);
			take_bits(walk, MAX(distance / 2, 1) - 1);
		}
		if (walk->has_stopped)
			return;
		walk->bytes += length;
	}
}

static void measure_stored(struct walk *walk)
{
	take_bits(walk, walk->bit_count % 8);
	unsigned length = take_bits(walk, 16);
	walk->has_stopped |= (length ^ take_bits(walk, 16)) != UINT16_MAX;
	skip_bytes(walk, length);
	walk->bytes += walk->has_stopped ? 0 : length;
}

static void measure_blocks(struct walk *walk)
{
	struct code literals;
	struct code distances;
	enum block_type built = BLOCK_STORED;
	for (bool is_last = false; !is_last && !walk->has_stopped;) {
		is_last = take_bits(walk, 1);
		enum block_type type = take_bits(walk, 2);
		if (type == BLOCK_STORED) {
			measure_stored(walk);
		} else if (type <= BLOCK_DYNAMIC) {
			if (type == BLOCK_DYNAMIC || built != BLOCK_FIXED)
				take_codes(walk, built = type, &literals, &distances);
			measure_symbols(walk, &literals, &distances);
		}
		walk->has_stopped |= type > BLOCK_DYNAMIC || walk->bytes > walk->enough;
	}
	take_bits(walk, walk->bit_count % 8);
}

/* After its magic number come the method, the flags, the time and two more bytes. */
static void skip_gzip_header(struct walk *walk)
{
	unsigned flags = take_bits(walk, 16) >> 8;
	skip_bytes(walk, 6);
	skip_bytes(walk, flags & GZIP_HAS_EXTRA ? take_bits(walk, 16) : 0);
	while (flags & GZIP_HAS_NAME && take_bits(walk, 8))
		continue;
	while (flags & GZIP_HAS_COMMENT && take_bits(walk, 8))
		continue;
	skip_bytes(walk, flags & GZIP_HAS_CHECKSUM ? 2 : 0);
}

struct size_bounds deflate_measure(struct input *coded, uint64_t enough)
{
	struct walk walk = {coded, .enough = enough};
	/* zlib's header is these two bytes alone. */
	bool is_gzip = take_bits(&walk, 16) == GZIP_MAGIC;
	do {
		if (is_gzip)
			skip_gzip_header(&walk);
		measure_blocks(&walk);
		skip_bytes(&walk, is_gzip ? 8 : 4);
		is_gzip = take_bits(&walk, 16) == GZIP_MAGIC;
	} while (is_gzip && !walk.has_stopped);
	return (struct size_bounds){walk.bytes, walk.bytes};
}
