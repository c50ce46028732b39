#include "base/secret_names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Next to "pass", as a word or as its prefix, one of these makes it no password. */
static const char *const pass_terms[] = {
	"render",   "rendering", "shadow",   "shadows",  "depth",   "z",           "pre",         "post",
	"sub",      "multi",     "single",   "main",     "base",    "color",       "colour",      "light",
	"lighting", "forward",   "deferred", "gbuffer",  "buffer",  "geometry",    "compute",     "draw",
	"blur",     "bloom",     "ao",       "ssao",     "opaque",  "transparent", "translucent", "gpu",
	"shader",   "raster",    "resolve",  "velocity", "stencil", "nir",         "llvm",        "skip",
	"first",    "second",    "one",      "two",      "low",     "high",        "count",       "index",
	"name",     "time",      "timing",   "through",  "by",      "com",
};

enum {
	MAX_KEY_NAME_LENGTH = 12 /* "Scroll_Lock" */
};

#define IS_AMONG(word, list) strings_contain(&(struct strings){(char **)(list), ARRAY_LENGTH(list)}, (word))

/* In lower case, parted at whatever is no letter and at humps. */
static struct strings words_of(const char *name, size_t length)
{
	struct strings words = {0};
	struct text word = {0};
	for (size_t i = 0; i <= length; i++) {
		unsigned char c = i < length ? (unsigned char)name[i] : 0;
		bool is_hump = i > 0 && isupper(c) && islower((unsigned char)name[i - 1]);
		if ((!isalpha(c) || is_hump) && word.length > 0)
			strings_add_owned(&words, text_take(&word));
		if (isalpha(c))
			text_add_char(&word, (char)tolower(c));
	}
	return words;
}

static bool word_is_secret(const char *word)
{
	static const char *const anywhere[] = {"token",      "password", "passwd", "passphrase", "secret",
	                                       "credential", "apikey",   "cookie", "sessionid"};
	static const char *const whole[] = {"pwd", "jwt"};
	static const char *const innocent[] = {"keyboard", "keyframe", "keymap", "keyword",
	                                       "keysym",   "keycode",  "monkey", "donkey",
	                                       "hotkey",   "turkey",   "tokeniz"};
	for (size_t i = 0; i < ARRAY_LENGTH(innocent); i++) {
		if (string_starts_with(word, innocent[i]))
			return false;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(anywhere); i++) {
		if (strstr(word, anywhere[i]))
			return true;
	}
	if (string_starts_with(word, "author"))
		return string_starts_with(word, "authoriz") || string_starts_with(word, "authoris");
	return IS_AMONG(word, whole) || string_starts_with(word, "key") || string_ends_with(word, "key") ||
	       string_ends_with(word, "keys") || string_starts_with(word, "auth") ||
	       string_ends_with(word, "auth");
}

static bool is_password(const struct strings *words, size_t index)
{
	const char *word = words->items[index];
	if (!string_ends_with(word, "pass"))
		return false;
	AUTO_FREE char *prefix = string_copy_part(word, strlen(word) - strlen("pass"));
	if (*prefix)
		return !IS_AMONG(prefix, pass_terms);
	return !(index > 0 && IS_AMONG(words->items[index - 1], pass_terms)) &&
	       !(index + 1 < words->count && IS_AMONG(words->items[index + 1], pass_terms));
}

bool name_is_secret(const char *name, size_t length, bool is_in_url)
{
	/* Elsewhere, a signature is that of a shader's resources or of a function. */
	static const char *const of_urls[] = {"sig", "signature", "hmac"};
	struct strings words = words_of(name, length);
	bool is_secret = false;
	for (size_t i = 0; i < words.count && !is_secret; i++)
		is_secret = word_is_secret(words.items[i]) || is_password(&words, i) ||
		            (is_in_url && IS_AMONG(words.items[i], of_urls));
	strings_finish(&words);
	return is_secret;
}

static bool is_function_key(const char *value)
{
	size_t digits = strspn(value + (*value == 'F'), "0123456789");
	return *value == 'F' && digits >= 1 && digits <= 2 && !value[1 + digits];
}

bool value_is_innocent(const char *name, size_t name_length, char sign, const char *value,
                       size_t value_length)
{
	AUTO_FREE char *own_name = string_copy_part(name, name_length);
	AUTO_FREE char *own_value = string_copy_part(value, value_length);
	AUTO_FREE char *first_word = string_copy_part(own_value, strcspn(own_value, " \t,"));
	bool is_quoted = *own_value == '"' || *own_value == '\'';
	if (string_equal(own_name, "PWD"))
		return *own_value == '/';
	/* As a test's output has it. */
	if (strcasecmp(own_name, "pass") == 0)
		return sign == ':' && !is_quoted;
	if (string_equal(own_name, "key") && sign == ':' && value[-1] == ':' && !is_quoted)
		return strlen(first_word) <= MAX_KEY_NAME_LENGTH;
	return strcasestr(own_name, "key") && is_function_key(first_word);
}

bool function_takes_secrets(const char *name, size_t length)
{
	static const char *const endings[] = {"login",    "signin",      "authenticate", "authorize", "token",
	                                      "password", "credentials", "apikey",       "secret"};
	struct strings words = words_of(name, length);
	AUTO_FREE char *joined = strings_join(&words, "");
	strings_finish(&words);
	for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
		if (string_ends_with(joined, endings[i]))
			return true;
	}
	return false;
}
