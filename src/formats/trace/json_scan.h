/*
 * Scans JSON in an input's buffer, and forgives common faults. Each function takes a position and returns the
 * one after what it read, or NULL with `stopped_at` set. It relies on the zero bytes after the buffered ones.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/text.h"

struct scan {
	const char *stopped_at;
	const char *problem;
	bool is_over_limit; /* more input would not help */
	bool allows_long_strings;
};

/* A value as it is written, without the quotes of a string. `text` is NULL for one that is absent. */
struct token {
	const char *text;
	size_t length;
	bool is_string;
	bool has_escapes;
};

/* Returns a copy of the bytes, followed by `last` and the zeros that scanning relies on. */
char *scan_copy(const void *bytes, size_t length, char last);
const char *scan_stop(struct scan *scan, const char *at, const char *problem);
const char *scan_long_string(struct scan *scan, const char *at, struct token *token);
/* An object or an array. */
const char *scan_container(struct scan *scan, const char *at, struct token *token);
const char *scan_word(struct scan *scan, const char *at, struct token *token);

static inline const char *scan_blanks(const char *at)
{
	while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
		at++;
	return at;
}

/* The first quote, backslash or zero byte. */
static inline const char *scan_plain_text(const char *at)
{
#ifdef __SSE2__
	for (;; at += sizeof(__m128i)) {
		__m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
		__m128i stops = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
		                             _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')),
		                                          _mm_cmpeq_epi8(bytes, _mm_setzero_si128())));
		unsigned mask = (unsigned)_mm_movemask_epi8(stops);
		if (mask)
			return at + __builtin_ctz(mask);
	}
#else
	return at + strcspn(at, "\"\\");
#endif
}

/* `at` is the string's opening quote. */
static inline const char *scan_string(struct scan *scan, const char *at, struct token *token)
{
	enum {
		SURELY_SHORT = 1 << 16
	};
	const char *end = scan_plain_text(at + 1);
	if (__builtin_expect(*end != '"' || end - at > SURELY_SHORT, 0))
		return scan_long_string(scan, at, token);
	*token = (struct token){
		.text = at + 1, .length = (size_t)(end - at - 1), .is_string = true, .has_escapes = false};
	return end + 1;
}

__attribute__((always_inline)) static inline const char *scan_value(struct scan *scan, const char *at,
                                                                    struct token *token)
{
	if (*at == '"')
		return scan_string(scan, at, token);
#ifdef __SSE2__
	/* Most others are short numbers: bytes from '-' to '9', up to a comma or a brace. */
	__m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
	__m128i of_number = _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8(',')),
	                                  _mm_cmplt_epi8(bytes, _mm_set1_epi8(':')));
	size_t length = (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(of_number));
	if (length > 0 && (at[length] == ',' || at[length] == '}')) {
		*token = (struct token){at, length};
		return at + length;
	}
#endif
	if (*at == '{' || *at == '[')
		return scan_container(scan, at, token);
	return scan_word(scan, at, token);
}

/* A key and its colon, up to the value. */
static inline const char *scan_key(struct scan *scan, const char *at, struct token *key)
{
	if (*at != '"')
		return scan_stop(scan, at, "a quoted key is missing");
	at = scan_string(scan, at, key);
	if (!at)
		return NULL;
	if (*at != ':')
		at = scan_blanks(at);
	if (*at != ':')
		return scan_stop(scan, at, "a colon is missing");
	return scan_blanks(at + 1);
}

/* Skips to the next member or item. Commas are optional, and may be doubled. */
static inline const char *scan_separator(const char *at)
{
	while (*at == ',' || *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
		at++;
	return at;
}

static inline bool token_is(const struct token *token, const char *text)
{
	return token->text && token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

/* The next member of an object that has been scanned. *at starts at its opening brace. */
bool token_next_member(const char **at, struct token *key, struct token *value);
/* Returns the object's member of that name, or an absent token. */
struct token token_member(const struct token *object, const char *key);
/* Returns the token without its escapes. The result may point into `spare`. */
struct token token_unescape(const struct token *token, struct text *spare);
/* The number times 10^decimals, rounded, with no detour through a double. */
bool token_scaled(const struct token *token, int decimals, int64_t *value);
bool token_number(const struct token *token, double *value);

/* Adds the bytes as a JSON string. */
void json_quote(struct text *out, const char *bytes, size_t length);
/* The shortest form that reads back the same; null for what is not finite. */
void json_add_number(struct text *out, double value);
