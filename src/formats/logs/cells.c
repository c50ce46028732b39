#include "formats/logs/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
	MAX_NUMBER_LENGTH = 64,
	GROUP_DIGITS = 3
};

double time_unit_ns(const char *word)
{
	static const struct {
		const char *words[8];
		double ns;
	} units[] = {
		{{"ns", "nsec", "nanos", "nanoseconds"}, 1},
		{{"us", "µs", "μs", "usec", "micros", "microseconds"}, 1e3},
		{{"ms", "msec", "millis", "milliseconds"}, 1e6},
		{{"s", "sec", "secs", "seconds"}, 1e9},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		for (const char *const *known = units[i].words; *known; known++) {
			if ((**known | ' ') == (*word | ' ') && strcasecmp(*known, word) == 0)
				return units[i].ns;
		}
	}
	return 0;
}

/* Returns the length of the thousands separator at `at`, if exactly three digits follow it; otherwise 0. */
static size_t group_mark_length(const char *at, char decimal_mark)
{
	const char *const marks[] = {
		decimal_mark == '.' ? "," : ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "’"};
	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
		if (*at == *marks[i] && string_starts_with(at, marks[i]) &&
		    strspn(at + strlen(marks[i]), "0123456789") == GROUP_DIGITS)
			return strlen(marks[i]);
	}
	return 0;
}

long double cell_number_slowly(struct cell_text cell, char decimal_mark, double *unit_ns)
{
	char text[MAX_NUMBER_LENGTH + 1] = "";
	char plain[MAX_NUMBER_LENGTH + 1] = "";
	size_t length = 0;
	char *end = NULL;
	*unit_ns = 0;
	if (cell_length(cell) - 1 >= MAX_NUMBER_LENGTH || isalpha((unsigned char)*cell.start))
		return NAN;
	memcpy(text, cell.start, cell_length(cell));
	const char *at = text;
	if (string_starts_with(text, "−"))
		at += strlen("−");
	else if (*text == '-' || *text == '+')
		at++;
	bool is_negative = at > text && *text != '+';
	while (isdigit((unsigned char)*at)) {
		plain[length++] = *at++;
		if (*plain != '0')
			at += group_mark_length(at, decimal_mark);
	}
	if (length == 0 && *at != decimal_mark)
		return NAN;
	for (; *at; at++) {
		char letter = 0;
		if (*at == decimal_mark)
			letter = '.';
		else if (*at == '.' || *at == 'x' || *at == 'X')
			letter = '?';
		else
			letter = *at;
		plain[length++] = letter;
	}
	long double value = strtold(plain, &end);
	const char *unit = end + strspn(end, " ");
	*unit_ns = *unit ? time_unit_ns(unit) : 0;
	bool is_unit = *unit_ns > 0 || !*unit || strcasestr("% W MiB MB MHz C °C fps", unit);
	if (end == plain || !is_unit || !isfinite((double)value))
		return NAN;
	if (is_negative)
		return -value;
	return value;
}

double cell_time_of_day(struct cell_text cell)
{
	const char *colon = memchr(cell.start, ':', cell_length(cell));
	const char *hour = colon;
	while (hour && hour > cell.start && colon - hour < 2 && isdigit((unsigned char)hour[-1]))
		hour--;
	if (!colon || hour == colon)
		return NAN;
	if (cell.end - colon < (long)strlen(":00:00") || colon[3] != ':')
		return NAN;
	const char *end = colon + 4;
	while (end < cell.end && (isdigit((unsigned char)*end) || *end == '.' || *end == ','))
		end++;
	double hours = cell_number_quickly((struct cell_text){hour, colon}, '.');
	double minutes = cell_number_quickly((struct cell_text){colon + 1, colon + 3}, '.');
	double seconds = cell_number_quickly((struct cell_text){colon + 4, end},
	                                     memchr(colon, ',', (size_t)(end - colon)) ? ',' : '.');
	struct cell_text half = {cell.end - 2, cell.end};
	if (cell_is(half, "am") || cell_is(half, "pm"))
		hours = fmod(hours, 12) + 12 * cell_is(half, "pm");
	return ((hours * 60 + minutes) * 60 + seconds) * 1e9;
}

bool cell_is_number(struct cell_text cell)
{
	return !isnan(cell_number_of(cell, '.')) || !isnan(cell_number_of(cell, ',')) ||
	       !isnan(cell_time_of_day(cell));
}

char *cell_key(struct cell_text cell)
{
	struct text key = {0};
	for (const char *at = cell.start; at < cell.end; at++) {
		/* The last byte of either mu in UTF-8, and the one of Latin-1. */
		bool is_mu = *at == '\xb5' || (*at == '\xbc' && at > cell.start && at[-1] == '\xce');
		if (isalnum((unsigned char)*at) || is_mu)
			text_add_char(&key, (char)(*at & 0x80 ? 'u' : tolower((unsigned char)*at)));
	}
	return text_take(&key);
}

bool cell_is(struct cell_text cell, const char *word)
{
	return cell_length(cell) == strlen(word) && strncasecmp(cell.start, word, cell_length(cell)) == 0;
}

bool row_is_units(const struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		AUTO_FREE char *key = cell_key(rows_cell(rows, (int)i));
		AUTO_FREE char *spaced = string_format(" %s ", key);
		if (*key && time_unit_ns(key) == 0 &&
		    !strstr(" fps hz mhz w c b kb mb gb mib gib count ", spaced))
			return false;
	}
	return true;
}

static const char *after_number(struct cell_text cell, char other_mark)
{
	while (cell.start < cell.end &&
	       ((unsigned)(*cell.start - '0') <= 9 || *cell.start == '.' || *cell.start == other_mark))
		cell.start++;
	return cell.start;
}

bool cell_names_a_total(struct cell_text cell)
{
	static const char *const words[] = {"total", "totals",  "grand total", "sum",   "average",
	                                    "avg",   "mean",    "median",      "min",   "minimum",
	                                    "max",   "maximum", "stdev",       "stddev"};
	struct cell_text label = {cell.start, cell.end - (cell_length(cell) > 0 && cell.end[-1] == ':')};
	const char *digits_end = after_number(cell, ',');
	/* Percentiles count as totals, as in "1% low" and "p99.9". */
	if (digits_end > cell.start)
		return digits_end < cell.end && *digits_end == '%';
	if (cell_length(label) > 1 && (*label.start | ' ') == 'p')
		return after_number((struct cell_text){label.start + 1, label.end}, '.') == label.end;
	/* This is asked of every row, so the first letter decides where it can. */
	for (size_t i = 0; cell_length(label) > 0 && i < ARRAY_LENGTH(words); i++) {
		if ((*label.start | ' ') == *words[i] && cell_is(label, words[i]))
			return true;
	}
	return false;
}

/*
 * Notes what one number says of the decimal mark:
 *
 *   16.5  0.125  1234.567  1,234.5   The last mark is the decimal one.
 *   1.234.567                        The mark repeats, so the other one is decimal.
 *   16.667                           It may be a fraction or thousands, so the mark is only noted.
 *   12:30:01.5                       A time of day says nothing.
 */
void mark_evidence_add(struct mark_evidence *evidence, struct cell_text cell)
{
	AUTO_FREE char *text = cell_copy(cell);
	char *number = text + strspn(text, "+-");
	number[strspn(number, "0123456789.,")] = '\0';
	const char *first = strpbrk(number, ".,");
	const char *last = MAX(strrchr(number, '.') ? strrchr(number, '.') : number,
	                       strrchr(number, ',') ? strrchr(number, ',') : number);
	if (!first || !isdigit((unsigned char)last[1]) || memchr(cell.start, ':', cell_length(cell)))
		return;
	bool has_leading_group = first > number && first - number <= GROUP_DIGITS && *number != '0';
	bool may_be_group = has_leading_group && strlen(last + 1) == GROUP_DIGITS;
	bool is_point = *last == '.';
	if (first != last && *first == *last) {
		evidence->for_comma |= is_point && may_be_group;
		evidence->for_point |= !is_point && may_be_group;
	} else if (first != last || !may_be_group) {
		evidence->for_point |= is_point;
		evidence->for_comma |= !is_point;
	} else {
		evidence->has_point |= is_point;
		evidence->has_comma |= !is_point;
	}
}
