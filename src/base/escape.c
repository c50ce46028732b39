#include "base/escape.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/secrets.h"

enum {
	REPLACEMENT = 0xfffd,
	FILE_NAME_BYTES = 48
};

/* Reads one code point and advances. A byte that begins no valid sequence reads as REPLACEMENT. */
static uint32_t decode(const char **cursor)
{
	static const uint32_t min[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)(*cursor)++;
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return REPLACEMENT;
	size_t length = 2;
	if (bytes[0] >= 0xf0)
		length = 4;
	else if (bytes[0] >= 0xe0)
		length = 3;
	uint32_t point = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return REPLACEMENT;
		point = point << 6 | (bytes[i] & 0x3f);
	}
	if (point < min[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return REPLACEMENT;
	*cursor += length - 1;
	return point;
}

static bool is_control(uint32_t point)
{
	bool reorders = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
	return point < 0x20 || (point >= 0x7f && point < 0xa0) || reorders;
}

enum spelling {
	SPELL_NONE,
	SPELL_ALL_BUT_BLANKS,
	SPELL_ALL
};

static char *sanitize(const char *string, enum spelling spelling)
{
	struct text out = {0};
	while (*string) {
		const char *start = string;
		uint32_t point = decode(&string);
		bool is_blank = point == '\n' || point == '\t';
		if (point == REPLACEMENT)
			text_add(&out, "\xef\xbf\xbd");
		else if (spelling == SPELL_NONE || !is_control(point) || (is_blank && spelling != SPELL_ALL))
			text_add_part(&out, start, (size_t)(string - start));
		else if (is_blank)
			text_add(&out, point == '\n' ? "\\n" : "\\t");
		else
			text_printf(&out, point < 0x100 ? "\\x%02x" : "\\u%04x", point);
	}
	return text_take(&out);
}

char *escape_utf8(const char *string)
{
	return sanitize(string, SPELL_NONE);
}

char *escape_terminal(const char *string)
{
	AUTO_FREE char *masked = secrets_mask(string);
	return sanitize(masked, SPELL_ALL);
}

bool text_is_printable(const char *string)
{
	AUTO_FREE char *shown = sanitize(string, SPELL_ALL);
	return strcmp(shown, string) == 0;
}

char *escape_lines(const char *string)
{
	AUTO_FREE char *masked = secrets_mask(string);
	return sanitize(masked, SPELL_ALL_BUT_BLANKS);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c & 0x80 || c == '_' || c == '-';
}

char *escape_for_posting(const char *string)
{
	AUTO_FREE char *plain = escape_terminal(string);
	const char *home = getenv("HOME");
	size_t length = home ? strlen(home) - string_ends_with(home, "/") : 0;
	struct text out = {0};
	for (const char *at = plain; *at;) {
		bool starts_with_home = length > 1 && *at == '/' && strncmp(at, home, length) == 0;
		bool starts_path = at == plain || !is_in_name(at[-1]);
		bool is_home = starts_with_home && starts_path && !is_in_name(at[length]);
		text_add_char(&out, is_home ? '~' : *at);
		at += is_home ? length : 1;
	}
	return text_take(&out);
}

char *escape_markdown(const char *string)
{
	AUTO_FREE char *plain = escape_for_posting(string);
	struct text out = {0};
	for (const char *c = plain; *c; c++) {
		bool inside_word = c > plain && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
		if (*c == '<' || *c == '>' || *c == '&') {
			const char *entity = "&amp;";
			if (*c == '<')
				entity = "&lt;";
			else if (*c == '>')
				entity = "&gt;";
			text_add(&out, entity);
			continue;
		}
		if (strchr("\\`*[]|~$#@", *c) || (*c == '_' && !inside_word))
			text_add_char(&out, '\\');
		text_add_char(&out, *c);
	}
	return text_take(&out);
}

static bool is_unfit_for_xml(uint32_t point)
{
	if (point == REPLACEMENT || point == 0xfffe || point == 0xffff)
		return true;
	return is_control(point) && point != '\n' && point != '\t';
}

char *escape_xml(const char *raw)
{
	AUTO_FREE char *masked = secrets_mask(raw);
	const char *string = masked;
	struct text out = {0};
	while (*string) {
		const char *start = string;
		uint32_t point = decode(&string);
		if (point < 0x80 && strchr("<>&\"'", (int)point))
			text_printf(&out, "&#%u;", point);
		else if (is_unfit_for_xml(point))
			text_add(&out, "\xef\xbf\xbd");
		else
			text_add_part(&out, start, (size_t)(string - start));
	}
	return text_take(&out);
}

char *escape_file_name(const char *string)
{
	struct text out = {0};
	while (*string && out.length < FILE_NAME_BYTES) {
		const char *start = string;
		uint32_t point = decode(&string);
		bool kept = false;
		if (point < 0x80)
			kept = isalnum((int)point) || (out.length && strchr("-.+=", (int)point));
		else
			kept = point != REPLACEMENT && !is_control(point);
		if (kept)
			text_add_part(&out, start, (size_t)(string - start));
		else
			text_add_char(&out, '_');
	}
	if (out.length == 0)
		text_add_char(&out, '_');
	return text_take(&out);
}

size_t escape_width(const char *string)
{
	size_t width = 0;
	while (*string) {
		uint32_t point = decode(&string);
		bool combining = point >= 0x300 && point < 0x370;
		bool wide = (point >= 0x2e80 && point < 0xa4d0) || (point >= 0xac00 && point < 0xd7a4) ||
		            (point >= 0xff01 && point < 0xff61) || (point >= 0x1f300 && point < 0x3fffe);
		width += combining ? 0 : 1 + wide;
	}
	return width;
}

char *url_decode(const char *url)
{
	struct text plain = {0};
	for (const char *at = url; *at; at++) {
		bool is_escape =
			at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
		if (is_escape) {
			text_add_char(&plain, (char)strtol((char[]){at[1], at[2], 0}, NULL, 16));
			at += 2;
		} else {
			text_add_char(&plain, *at);
		}
	}
	return text_take(&plain);
}
