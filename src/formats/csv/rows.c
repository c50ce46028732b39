#include "formats/csv/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/memory.h"

enum {
	BLOCK_BYTES = 16
};

/* Returns a mask with a bit for each byte of the block that equals `one` or `other`. */
static inline unsigned find_in_block(const char *block, char one, char other)
{
#ifdef __SSE2__
	__m128i bytes = _mm_loadu_si128((const __m128i *)block);
	/* NOLINTNEXTLINE(portability-simd-intrinsics): the portable way follows. */
	return (unsigned)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(one)),
	                                                _mm_cmpeq_epi8(bytes, _mm_set1_epi8(other))));
#else
	unsigned bits = 0;
	for (unsigned i = 0; i < BLOCK_BYTES; i++)
		bits |= (unsigned)(block[i] == one || block[i] == other) << i;
	return bits;
#endif
}

static inline void make_room(struct rows *rows, size_t count)
{
	if (count + BLOCK_BYTES + 2 <= rows->capacity)
		return;
	rows->capacity = 2 * (count + BLOCK_BYTES + 2);
	rows->cuts = memory_resize(rows->cuts, rows->capacity, sizeof(*rows->cuts));
}

/* Finds the line's length and its separators in one pass. *is_plain is set if those suffice to cut it. */
static size_t scan(struct rows *rows, bool *is_plain)
{
	const char *start = rows->input->next;
	size_t held = input_length(rows->input);
	char separator = (char)(rows->separator ? rows->separator : '\n');
	size_t count = 1;
	unsigned odd = 0;
	for (size_t offset = 0;; offset += BLOCK_BYTES) {
		unsigned ends = find_in_block(start + offset, '\n', '\r') |
		                (held - offset < BLOCK_BYTES ? 1U << (held - offset) : 0);
		unsigned within = ends ? (ends & -ends) - 1 : ~0U;
		make_room(rows, count);
		odd |= find_in_block(start + offset, '"', '\0') & within;
		for (unsigned bits = find_in_block(start + offset, separator, separator) & within; bits;
		     bits &= bits - 1)
			rows->cuts[count++] = (uint32_t)(offset + (size_t)__builtin_ctz(bits) + 1);
		if (!ends)
			continue;
		size_t length = offset + (size_t)__builtin_ctz(ends);
		rows->cuts[0] = 0;
		rows->cuts[count] = (uint32_t)length + 1;
		rows->count = count;
		*is_plain = !odd && separator != ' ';
		return length;
	}
}

static bool is_break(char byte)
{
	return byte == '\n' || byte == '\r';
}

/* Every usual separator counts, because lines are read before the table's own separator is known. */
static bool is_separator(char byte)
{
	return byte == ',' || byte == ';' || byte == '\t' || byte == '|';
}

/* Returns a mask with a bit for each of the line's first 64 cells that is a number. */
static uint64_t shape_of(const char *at)
{
	uint64_t shape = 0;
	for (uint64_t bit = 1; bit; bit <<= 1, at++) {
		at += strspn(at, " \"-");
		size_t length = strcspn(at, ",;\t|\r\n");
		shape |= isdigit((unsigned char)*at) && strspn(at, "0123456789.:eE+- ") == length ? bit : 0;
		at += length;
		if (!is_separator(*at))
			break;
	}
	return shape;
}

/* Whether the line after this one has its numbers in the same cells, as the next row would. */
static bool is_followed_by_its_like(const char *line, size_t length)
{
	uint64_t shape = shape_of(line);
	return shape != 0 && shape == shape_of(line + length + strspn(line + length, "\r\n"));
}

static bool ends_cell(const char *at)
{
	at += strspn(at, " ");
	return !*at || is_break(*at) || is_separator(*at);
}

/* Returns the quote that closes the one at `opening`, or `end`. A doubled quote does not close. */
static const char *closing_of(const char *opening, const char *end)
{
	const char *at = opening + 1;
	for (; at < end; at++) {
		if (*at != '"')
			continue;
		if (at + 1 >= end || at[1] != '"')
			break;
		at++;
	}
	return at;
}

enum reach {
	REACH_KNOWN,
	REACH_UNSEEN, /* the buffered bytes end too soon to tell */
	REACH_DOUBTFUL
};

/*
 * Lengthens a line to its whole row, whose quoted cells may hold line breaks. For a quote that is still open
 * at the line's end:
 *
 * - If it never closes, or closes in the middle of a cell, it is a stray and joins nothing.
 * - If it closes at a cell's end, the lines are joined, unless the next line has numbers in the same cells.
 * - If the next line does, a quote alone in its cell is a ditto mark. Any other makes the row doubtful.
 */
static enum reach run_on(struct rows *rows, size_t *length)
{
	const struct input *input = rows->input;
	const char *line_end = input->next + *length;
	const char *at = input->next;
	bool may_wait = !input->is_over && input_length(input) <= INPUT_LONGEST_LINE;
	for (bool may_open = true; at < input->end && !is_break(*at); at++) {
		if (*at != '"' || !may_open) {
			may_open = is_separator(*at) || (may_open && *at == ' ');
			continue;
		}
		const char *opening = at;
		at = closing_of(opening, input->end);
		may_open = false;
		if (at < line_end)
			continue;
		if (at == input->end && may_wait)
			return REACH_UNSEEN;
		if (at == input->end || !ends_cell(at + 1)) {
			rows->strays_end = input_offset(input, at);
			return REACH_KNOWN;
		}
		/* A quote alone in its cell is a ditto mark. */
		if (opening < line_end && is_followed_by_its_like(input->next, *length))
			return ends_cell(opening + 1) ? REACH_KNOWN : REACH_DOUBTFUL;
	}
	if (at + 1 >= input->end && may_wait)
		return REACH_UNSEEN;
	*length = (size_t)(at - input->next);
	return REACH_KNOWN;
}

static inline bool is_cut_at(char byte, char separator)
{
	return separator && (byte == separator || (separator == ' ' && byte == '\t'));
}

void rows_cut(struct rows *rows, char separator)
{
	struct text *out = &rows->unquoted;
	const char *at = rows->line.start;
	const char *end = rows->line.end;
	rows->separator = separator;
	rows->count = out->length = 0;
	/* This only reserves room: the cells and their NULs take no more than the line and its NUL. */
	text_add_part(out, at, cell_length(rows->line));
	char *into = out->data;
	for (bool has_more = true; has_more; at++) {
		make_room(rows, rows->count);
		rows->cuts[rows->count++] = (uint32_t)(into - out->data);
		while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t')))
			at++;
		/* A quote elsewhere is a character, as in 27" monitor; and so is one that nothing closes. */
		bool is_quoted = at < end && *at == '"' && (!rows->is_whole || closing_of(at, end) < end);
		for (at += is_quoted; at < end; at++) {
			if (!is_quoted && is_cut_at(*at, separator))
				break;
			if (is_quoted && *at == '"') {
				bool is_doubled = at + 1 < end && at[1] == '"';
				if (!is_doubled) {
					is_quoted = false;
					continue;
				}
				at++;
			}
			*into++ = (char)(*at && !is_break(*at) ? *at : ' ');
		}
		*into++ = '\0';
		has_more = at < end;
	}
	rows->cuts[rows->count] = (uint32_t)(into - out->data);
	rows->text = out->data;
}

static bool is_blank(struct cell_text line)
{
	while (line.start < line.end && (unsigned char)*line.start <= ';' &&
	       strchr(" \t,;\"\x1a", *line.start))
		line.start++;
	return line.start == line.end;
}

bool rows_next(struct rows *rows)
{
	struct input *input = rows->input;
	while (!input->has_failed) {
		bool is_plain = false;
		size_t length = scan(rows, &is_plain);
		if (length > INPUT_LONGEST_LINE)
			return input_exceed(input, "line %zu is longer than the limit of 16 MiB",
			                    rows->line_number + 1);
		size_t first_length = length;
		bool is_alone = is_plain || input_offset(input, input->next + length) < rows->strays_end;
		enum reach reach = REACH_KNOWN;
		if (!is_alone)
			reach = run_on(rows, &length);
		/* The byte after a CR decides whether it is half of an ending. */
		if (reach == REACH_UNSEEN || (length + 1 >= input_length(input) && !input->is_over)) {
			input_extend(input);
			continue;
		}
		if (reach == REACH_DOUBTFUL)
			return input_fail(
				input,
				"line %zu opens a quote that a later line closes, and what lies between "
				"looks like rows: take out the quote, or the line break in that cell",
				rows->line_number + 1);
		if (input_length(input) == 0)
			break;
		for (const char *at = input->next + first_length; at < input->next + length; at++)
			rows->line_number += *at == '\n' || (*at == '\r' && at[1] != '\n');
		rows->line = (struct cell_text){input->next, input->next + length};
		rows->text = input->next;
		rows->is_whole = length < input_length(input);
		rows->line_number++;
		input->next += length + rows->is_whole +
		               (input->next[length] == '\r' && input->next[length + 1] == '\n');
		if (is_blank(rows->line))
			continue;
		if (!is_plain)
			rows_cut(rows, rows->separator);
		return true;
	}
	return false;
}

size_t rows_filled(const struct rows *rows)
{
	size_t count = rows->count;
	while (count > 0 && cell_length(rows_cell(rows, (int)count - 1)) == 0)
		count--;
	return count;
}

void rows_finish(struct rows *rows)
{
	free(rows->cuts);
	text_finish(&rows->unquoted);
	*rows = (struct rows){0};
}
