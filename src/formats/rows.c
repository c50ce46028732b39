#include "formats/rows.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/memory.h"

enum {
	BLOCK_BYTES = 16,
	LONGEST_RUN_ON = 4096 /* of a row, past its first line */
};

/* A bit for each byte of the block that is one of the two. */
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

/* Finds the line's length and its separators in one pass. *is_plain: there is no more to it than those. */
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

/* Any of them, as lines are read before the table's own is known. */
static bool is_separator(char byte)
{
	return byte == ',' || byte == ';' || byte == '\t' || byte == '|';
}

/*
 * In a remark, a word follows each comma, and after a number a blank comes first. What lies between two stray
 * quotes or ditto marks is rows.
 */
static bool is_remark(const char *at, const char *end)
{
	for (; at < end; at++) {
		if (!is_separator(*at))
			continue;
		unsigned char next = (unsigned char)at[1 + strspn(at + 1, " \r\n")];
		if ((!isalpha(next) && next < 0x80) || (isdigit((unsigned char)at[-1]) && at[1] != ' '))
			return false;
	}
	return true;
}

/* The length of a row whose quoted cells may hold line breaks, as spreadsheets write them. */
static size_t run_on(const char *start, size_t line_length, size_t held)
{
	const char *end = start + MIN(held, line_length + LONGEST_RUN_ON);
	const char *at = start;
	for (bool may_open = true; at < end && !is_break(*at); at++) {
		if (*at != '"' || !may_open) {
			may_open = is_separator(*at) || (may_open && *at == ' ');
			continue;
		}
		const char *opening = at;
		bool is_broken = false;
		while (++at < end && (*at != '"' || (at[1] == '"' && at++)))
			is_broken = is_broken || is_break(*at);
		if (at >= end || (is_broken && !((!at[1] || is_break(at[1]) || is_separator(at[1])) &&
		                                 is_remark(opening, at))))
			return line_length;
		may_open = false;
	}
	return at < end || end == start + held ? (size_t)(at - start) : line_length;
}

void rows_cut(struct rows *rows, char separator)
{
	struct text *out = &rows->unquoted;
	const char *at = rows->line.start;
	const char *end = rows->line.end;
	rows->separator = separator;
	rows->count = out->length = 0;
	/* Only for the room: the cells and their NULs take no more than the line and its own. */
	text_add_part(out, at, cell_length(rows->line));
	char *into = out->data;
	for (bool has_more = true; has_more; at++) {
		make_room(rows, rows->count);
		rows->cuts[rows->count++] = (uint32_t)(into - out->data);
		while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t')))
			at++;
		/* A quote elsewhere is a character, as in 27" monitor. */
		bool is_quoted = at < end && *at == '"';
		for (at += is_quoted;
		     at < end &&
		     (is_quoted || !(separator && (*at == separator || (separator == ' ' && *at == '\t'))));
		     at++) {
			if (!is_quoted || *at != '"' || (at + 1 < end && at[1] == '"' && at++))
				*into++ = (char)(*at && !is_break(*at) ? *at : ' ');
			else
				is_quoted = false;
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
		bool has_quote = !is_plain && memchr(input->next, '"', length);
		/* The byte after a CR decides whether it is half of an ending. */
		if (length + (has_quote ? LONGEST_RUN_ON : 0) + 1 >= input_length(input) && !input->is_over) {
			input_extend(input);
			continue;
		}
		if (input_length(input) == 0)
			break;
		size_t first_length = length;
		length = has_quote ? run_on(input->next, length, input_length(input)) : length;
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
