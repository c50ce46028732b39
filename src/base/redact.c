#include "base/redact.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A shorter value, such as the "1" of USE_AUTH=1, would blank innocent text if it were sought everywhere. */
enum {
	SHORTEST_KNOWN_SECRET = 4
};

static bool word_is_secret(const char *word)
{
	static const char *const anywhere[] = {"token",  "password",   "passwd", "passphrase",
	                                       "secret", "credential", "apikey"};
	static const char *const innocent[] = {"keyboard", "keyframe", "keymap", "keyword", "keysym",
	                                       "keycode",  "monkey",   "donkey", "hotkey",  "turkey"};
	for (size_t i = 0; i < ARRAY_LENGTH(anywhere); i++) {
		if (strstr(word, anywhere[i]))
			return true;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(innocent); i++) {
		if (string_starts_with(word, innocent[i]))
			return false;
	}
	if (string_starts_with(word, "author"))
		return string_starts_with(word, "authoriz") || string_starts_with(word, "authoris");
	return string_starts_with(word, "key") || string_ends_with(word, "key") ||
	       string_ends_with(word, "keys") || string_starts_with(word, "auth") ||
	       string_ends_with(word, "auth");
}

/* Of a variable, a flag or a URL parameter. */
static bool name_is_secret(const char *name, size_t length)
{
	struct text word = {0};
	bool secret = false;
	for (size_t i = 0; i <= length && !secret; i++) {
		unsigned char c = i < length ? (unsigned char)name[i] : 0;
		bool hump = i > 0 && isupper(c) && islower((unsigned char)name[i - 1]);
		if (!isalpha(c) || hump) {
			secret = word_is_secret(text_string(&word));
			text_finish(&word);
		}
		if (isalpha(c))
			text_add_char(&word, (char)tolower(c));
	}
	text_finish(&word);
	return secret;
}

static size_t name_length(const char *text)
{
	size_t length = 0;
	while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_-.+", text[length])))
		length++;
	return length;
}

struct scan {
	const char *cursor;
	struct text out;
	struct strings *secrets;
	char quote; /* the quotation that the cursor stands in, or 0 */
	bool in_url;
};

static void keep(struct scan *scan, size_t length)
{
	for (; length > 0; length--, scan->cursor++) {
		char c = *scan->cursor;
		if (c == scan->quote)
			scan->quote = 0;
		else if (!scan->quote && (c == '"' || c == '\''))
			scan->quote = c;
		if (isspace((unsigned char)c))
			scan->in_url = false;
		text_add_char(&scan->out, c);
	}
}

static void remember(struct strings *secrets, const char *value, size_t length)
{
	if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0]) {
		value++;
		length -= 2;
	}
	if (secrets && length >= SHORTEST_KNOWN_SECRET)
		strings_add_owned(secrets, string_copy_part(value, length));
}

static void hide(struct scan *scan, size_t length)
{
	remember(scan->secrets, scan->cursor, length);
	text_add(&scan->out, length ? REDACTED : "");
	scan->cursor += length;
}

/* A value ends where a shell would end the word, or at one of `stops`, or with the quotation around it. */
static size_t value_length(const struct scan *scan, const char *stops)
{
	const char *c = scan->cursor;
	char inner = 0;
	for (; *c; c++) {
		if (*c == '\\' && c[1])
			c++;
		else if (inner && *c == inner)
			inner = 0;
		else if (!inner && (*c == scan->quote || strchr(stops, *c)))
			break;
		else if (!inner && (*c == '"' || *c == '\''))
			inner = *c;
	}
	return (size_t)(c - scan->cursor);
}

/* A token often stands in the user's place, so the user goes too. */
static void hide_url_user(struct scan *scan)
{
	size_t authority = strcspn(scan->cursor, "/ \t\n");
	const char *after_user = memchr(scan->cursor, ':', authority);
	/* What follows the colon is no port, so it is a password, which may hold a slash. */
	if (after_user && scan->cursor[0] != '[' &&
	    after_user + 1 + strspn(after_user + 1, "0123456789") < scan->cursor + authority &&
	    !memchr(scan->cursor, '@', authority))
		authority = strcspn(scan->cursor, " \t\n");
	const char *at = memrchr(scan->cursor, '@', authority);
	if (at) {
		const char *colon = memchr(scan->cursor, ':', (size_t)(at - scan->cursor));
		if (colon)
			remember(scan->secrets, colon + 1, (size_t)(at - colon - 1));
		hide(scan, (size_t)(at - scan->cursor));
	}
	scan->in_url = true;
}

/* The cursor stands after a secret name. `opens_quote`: the name is the first thing in a quotation. */
static void hide_value(struct scan *scan, bool is_flag, bool opens_quote)
{
	if (*scan->cursor == '[' && strchr(scan->cursor, ']'))
		keep(scan, strcspn(scan->cursor, "]") + 1);
	const char *c = scan->cursor;
	size_t closing = *c && *c == scan->quote && (c[1 + strspn(c + 1, " ")] == ':' || is_flag);
	size_t blanks = strspn(c + closing, " \t");
	size_t before = closing + blanks;
	if (c[before] == '=') {
		keep(scan, before + 1 + (blanks ? strspn(c + before + 1, " \t") : 0));
		hide(scan, value_length(scan, scan->in_url ? "&# \t\n" : opens_quote ? "" : " \t\n;"));
	} else if (c[before] == ':') {
		keep(scan, before + 1 + strspn(c + before + 1, " \t"));
		hide(scan, value_length(scan, closing ? ",}\n" : "\n"));
	} else if (is_flag && blanks > 0 && !string_starts_with(c + before, "--")) {
		keep(scan, before);
		hide(scan, value_length(scan, " \t\n"));
	}
}

static bool takes_value(const char *name)
{
	return (*name == '-' || *name == '+') && !string_starts_with(name, "--no-");
}

/* "user:password@host", or "user:password" after -u or --user. Returns the password's length. */
static size_t password_length(const char *text, const char *name, const char *colon)
{
	size_t length = *colon == ':' ? strcspn(colon + 1, "@ \t\n'\"") : 0;
	bool follows_flag = (name - text >= 3 && string_starts_with(name - 3, "-u ")) ||
	                    (name - text >= 7 && string_starts_with(name - 7, "--user "));
	/* An image's "name:tag@sha256:…" is none. */
	bool precedes_host =
		length > 0 && colon[1 + length] == '@' && !string_starts_with(colon + 1 + length, "@sha");
	return follows_flag || precedes_host ? length : 0;
}

char *redact_text(const char *text, struct strings *secrets)
{
	struct scan scan = {.cursor = text, .secrets = secrets};
	while (*scan.cursor) {
		const char *name = scan.cursor;
		size_t length = name_length(name);
		bool opens_quote = name > text && name[-1] == scan.quote;
		keep(&scan, MAX(length, 1));
		if (length > 0 && string_starts_with(scan.cursor, "://")) {
			keep(&scan, 3);
			hide_url_user(&scan);
		} else if (length > 0 && name_is_secret(name, length)) {
			/* A folder in a search path, or a host before its port, is no name of a value. */
			bool is_place = name > text && name[-1] == '/' && *scan.cursor != '=';
			if (!is_place)
				hide_value(&scan, takes_value(name), opens_quote);
		} else if (length > 0 && !scan.in_url && password_length(text, name, scan.cursor) > 0) {
			size_t password = password_length(text, name, scan.cursor);
			keep(&scan, 1);
			hide(&scan, password);
		}
	}
	return text_take(&scan.out);
}

void redact_words(const struct strings *words, struct strings *redacted, struct strings *secrets)
{
	bool after_secret_flag = false;
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];
		size_t length = name_length(word);
		bool secret = name_is_secret(word, length);
		const char *before = i > 0 ? words->items[i - 1] : "";
		bool is_login =
			(strcmp(before, "-u") == 0 || strcmp(before, "--user") == 0) && strchr(word, ':');
		if ((after_secret_flag || is_login) && !string_starts_with(word, "--")) {
			remember(secrets, word, strlen(word));
			strings_add(redacted, REDACTED);
		} else if (secret && word[length] == '=' && strcmp(before, "-c") != 0) {
			remember(secrets, word + length + 1, strlen(word + length + 1));
			strings_add_owned(redacted, string_format("%.*s=" REDACTED, (int)length, word));
		} else {
			strings_add_owned(redacted, redact_text(word, secrets));
		}
		after_secret_flag = secret && !word[length] && takes_value(word);
	}
}

char *redact_known(const char *text, const struct strings *secrets)
{
	struct text out = {0};
	while (*text) {
		size_t longest = 0;
		for (size_t i = 0; i < secrets->count; i++) {
			if (string_starts_with(text, secrets->items[i]))
				longest = MAX(longest, strlen(secrets->items[i]));
		}
		text_add_part(&out, longest ? REDACTED : text, longest ? strlen(REDACTED) : 1);
		text += MAX(longest, 1);
	}
	AUTO_FREE char *known = text_take(&out);
	return redact_text(known, NULL);
}
