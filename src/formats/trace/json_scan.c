#include "formats/trace/json_scan.h"

#include <ctype.h>
#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/memory.h"
#include "formats/io/input.h"

enum {
	MAX_NUMBER_LENGTH = 400,
	REPLACEMENT = 0xfffd
};

char *scan_copy(const void *bytes, size_t length, char last)
{
	char *copy = memory_zeroed(length + 1 + INPUT_PADDING, 1);
	if (length > 0)
		memcpy(copy, bytes, length);
	copy[length] = last;
	return copy;
}

const char *scan_stop(struct scan *scan, const char *at, const char *problem)
{
	scan->stopped_at = at;
	scan->problem = problem;
	return NULL;
}

static const char *stop_at_limit(struct scan *scan, const char *at, const char *problem)
{
	scan->is_over_limit = true;
	return scan_stop(scan, at, problem);
}

const char *scan_long_string(struct scan *scan, const char *at, struct token *token)
{
	bool has_escapes = false;
	const char *end = scan_plain_text(at + 1);
	for (; *end == '\\'; end = scan_plain_text(end + (end[1] ? 2 : 1)))
		has_escapes = true;
	if (end - at - 1 > INPUT_LONGEST_LINE && !scan->allows_long_strings)
		return stop_at_limit(scan, at, INPUT_STRING_TOO_LONG);
	if (*end != '"')
		return scan_stop(scan, end, "a string does not end");
	*token = (struct token){.text = at + 1,
	                        .length = (size_t)(end - at - 1),
	                        .is_string = true,
	                        .has_escapes = has_escapes};
	return end + 1;
}

const char *scan_container(struct scan *scan, const char *at, struct token *token)
{
	const char *start = at;
	struct token string;
	for (size_t depth = 0; at;) {
		char byte = *at;
		if (byte == '"') {
			at = scan_string(scan, at, &string);
			continue;
		}
		/* Brackets differ from braces in this one bit. */
		if ((byte | 0x20) == '{' && ++depth > INPUT_DEEPEST_NESTING)
			return stop_at_limit(scan, at, INPUT_TOO_DEEP);
		if (!byte)
			return scan_stop(scan, at, "an object or array does not end");
		at++;
		if ((byte | 0x20) == '}' && --depth == 0) {
			*token = (struct token){start, (size_t)(at - start)};
			break;
		}
	}
	return at;
}

const char *scan_word(struct scan *scan, const char *at, struct token *token)
{
	const char *end = at;
	while ((unsigned char)(*end - '-') <= '9' - '-' || (unsigned char)((*end | 0x20) - 'a') < 26 ||
	       *end == '+')
		end++;
	/* A number at the end of the buffered bytes may have more digits to come. */
	if (end == at || !*end)
		return scan_stop(scan, end, "a value is missing");
	*token = (struct token){at, (size_t)(end - at)};
	return end;
}

bool token_next_member(const char **at, struct token *key, struct token *value)
{
	struct scan scan = {.allows_long_strings = true};
	const char *next = scan_key(&scan, scan_separator(*at + (**at == '{')), key);
	if (!next)
		return false;
	next = scan_value(&scan, next, value);
	if (!next)
		return false;
	*at = next;
	return true;
}

struct token token_member(const struct token *object, const char *key)
{
	struct token name;
	struct token value;
	const char *at = object->text;
	bool is_object = at && !object->is_string && *at == '{';
	while (is_object && token_next_member(&at, &name, &value)) {
		if (token_is(&name, key))
			return value;
	}
	return (struct token){0};
}

/* Returns the code unit of a \uXXXX escape with bit 16 set, or 0 if there is no such escape at `at`. */
static uint32_t hex_unit(const char *at, const char *end)
{
	char digits[5] = {0};
	if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
		return 0;
	memcpy(digits, at + 2, 4);
	if (strspn(digits, "0123456789abcdefABCDEF") != 4)
		return 0;
	return 0x10000 | (uint32_t)strtoul(digits, NULL, 16);
}

static void add_code_point(struct text *out, uint32_t point)
{
	if (point == 0 || (point >= 0xd800 && point <= 0xdfff))
		point = REPLACEMENT;
	int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	text_add_char(out, (char)(following ? 0xff80U >> following | point >> 6 * following : point));
	while (following-- > 0)
		text_add_char(out, (char)(0x80 | (point >> 6 * following & 0x3f)));
}

struct token token_unescape(const struct token *token, struct text *spare)
{
	static const char letters[] = "\"\\/bfnrt";
	if (!token->has_escapes)
		return *token;
	const char *end = token->text + token->length;
	spare->length = 0;
	for (const char *at = token->text; at < end;) {
		uint32_t unit = hex_unit(at, end);
		const char *letter = *at == '\\' ? strchr(letters, at[1]) : NULL;
		if (unit) {
			uint32_t low = hex_unit(at + 6, end) & 0xffff;
			bool is_pair = (unit & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00;
			add_code_point(spare, is_pair ? 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff))
			                              : unit & 0xffff);
			at += is_pair ? 12 : 6;
		} else {
			/* A backslash that escapes nothing, as in a Windows path, stays. */
			text_add_char(spare, (char)(letter ? "\"\\/\b\f\n\r\t"[letter - letters] : *at));
			at += letter ? 2 : 1;
		}
	}
	return (struct token){
		.text = spare->data, .length = spare->length, .is_string = true, .has_escapes = false};
}

static bool is_digit(char byte)
{
	return (unsigned char)(byte - '0') < 10;
}

/* Handles a number that has an exponent, or more digits than fit. */
static bool scale_slowly(const char *at, const char *end, int decimals, int64_t *value)
{
	const char *stop = at;
	long whole_digits = 0;
	bool has_point = false;
	bool has_digit = false;
	for (; stop < end && (is_digit(*stop) || (*stop == '.' && !has_point)); stop++) {
		has_point = has_point || *stop == '.';
		has_digit = has_digit || *stop != '.';
		whole_digits += !has_point;
	}
	char *rest = (char *)stop;
	long exponent = 0;
	if (stop + 1 < end && (*stop | 0x20) == 'e')
		exponent = strtol(stop + 1, &rest, 10);
	bool has_sane_exponent = exponent >= -MAX_NUMBER_LENGTH && exponent <= MAX_NUMBER_LENGTH;
	if (!has_digit || rest != end || !has_sane_exponent)
		return false;
	*value = 0;
	for (long wanted = whole_digits + exponent + decimals; wanted >= 0; wanted--) {
		at += at < stop && *at == '.';
		int digit = 0;
		if (at < stop)
			digit = *at++ - '0';
		if (wanted == 0)
			return !__builtin_add_overflow(*value, digit >= 5, value);
		if (__builtin_mul_overflow(*value, 10, value))
			return false;
		if (__builtin_add_overflow(*value, digit, value))
			return false;
	}
	return true;
}

/* Neighbours are joined into pairs, fours and then all, each step with one multiplication. */
static bool take_eight_digits(const char *at, uint64_t *value)
{
	uint64_t digits = 0;
	memcpy(&digits, at, sizeof(digits));
	digits = le64toh(digits) ^ UINT64_C(0x3030303030303030);
	if ((digits | (digits + UINT64_C(0x0606060606060606))) & UINT64_C(0xf0f0f0f0f0f0f0f0))
		return false;
	digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
	*value = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
	return true;
}

bool token_scaled(const struct token *token, int decimals, int64_t *value)
{
	enum {
		SAFE_DIGITS = 18
	};
	if (token->length == 0)
		return false;
	bool is_negative = *token->text == '-';
	const char *start = token->text + is_negative;
	const char *end = token->text + token->length;
	const char *at = start;
	uint64_t scaled = 0;
	int missing = decimals;
	if (end - at >= 8 && take_eight_digits(at, &scaled))
		at += 8;
	for (; at < end && is_digit(*at); at++)
		scaled = scaled * 10 + (uint64_t)(*at - '0');
	bool is_short = at > start && at - start + decimals <= SAFE_DIGITS;
	if (at < end && *at == '.') {
		for (at++; at < end && missing > 0 && is_digit(*at); at++, missing--)
			scaled = scaled * 10 + (uint64_t)(*at - '0');
	}
	for (; missing > 0; missing--)
		scaled *= 10;
	*value = (int64_t)scaled;
	if ((at < end || !is_short) && !scale_slowly(start, end, decimals, value))
		return false;
	*value = is_negative ? -*value : *value;
	return true;
}

bool token_number(const struct token *token, double *value)
{
	char copy[MAX_NUMBER_LENGTH];
	char *end = NULL;
	if (token->length == 0 || token->length >= sizeof(copy))
		return false;
	memcpy(copy, token->text, token->length);
	copy[token->length] = '\0';
	*value = strtod(copy, &end);
	return end == copy + token->length && isfinite(*value);
}

static inline bool needs_no_escape(char byte)
{
	bool is_printable = byte >= ' ' && byte <= '~';
	return is_printable && byte != '"' && byte != '\\';
}

void json_quote(struct text *out, const char *bytes, size_t length)
{
	size_t plain = 0;
	while (plain < length && needs_no_escape(bytes[plain]))
		plain++;
	text_add_char(out, '"');
	if (plain > 0)
		text_add_part(out, bytes, plain);
	AUTO_FREE char *rest = plain < length ? string_copy_part(bytes + plain, length - plain) : NULL;
	AUTO_FREE char *valid = rest ? escape_utf8(rest) : NULL;
	for (const char *at = valid; at && *at; at++) {
		if ((unsigned char)*at < ' ')
			text_printf(out, "\\u%04x", *at);
		else
			text_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	}
	text_add_char(out, '"');
}

void json_add_number(struct text *out, double value)
{
	char digits[32] = "null";
	for (int precision = 15; isfinite(value) && precision <= 17; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	text_add(out, digits);
}
