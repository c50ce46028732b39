#include "base/secret_names.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Next to "pass", as a word, as its prefix or as its value, one of these makes it no password. */
static const char *const pass_terms[] = {
	"render",      "rendering",   "shadow",   "shadows",   "shadowing",  "depth",       "z",
	"pre",         "prepass",     "post",     "sub",       "multi",      "single",      "main",
	"base",        "color",       "colour",   "light",     "lights",     "lighting",    "forward",
	"deferred",    "gbuffer",     "buffer",   "geometry",  "compute",    "draw",        "blur",
	"bloom",       "ao",          "ssao",     "ssr",       "taa",        "fxaa",        "smaa",
	"tonemap",     "tonemapping", "particle", "particles", "sky",        "skybox",      "water",
	"fog",         "terrain",     "decal",    "decals",    "reflection", "reflections", "composite",
	"ui",          "hud",         "upscale",  "cull",      "culling",    "opaque",      "transparent",
	"translucent", "gpu",         "shader",   "raster",    "resolve",    "velocity",    "stencil",
	"nir",         "llvm",        "opt",      "skip",      "first",      "second",      "one",
	"two",         "low",         "high",     "count",     "index",      "name",        "order",
	"time",        "timing",      "through",  "by",        "com",
};

/* Likewise next to "key", "auth" or "cookie". */
static const char *const key_terms[] = {
	"sort",   "light", "color",  "colour", "chroma", "luma",   "texture", "frame",
	"frames", "cache", "repeat", "toggle", "mode",   "method", "type",
};

/* No secret has one of these as its value. */
static const char *const switches[] = {"0",   "1",  "on",   "off",     "true",    "false",
                                       "yes", "no", "none", "enabled", "disabled"};

static const char *const key_names[] = {"Enter",   "Return",    "Escape",    "Space",      "Tab",
                                        "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Up",
                                        "Down",    "Left",      "Right"};

enum {
	MAX_KEY_NAME_LENGTH = 12 /* "Scroll_Lock" */
};

#define IS_AMONG(word, list)                                                                                 \
	strings_contain(&(struct strings){.items = (char **)(list), .count = ARRAY_LENGTH(list)}, (word))

/* Splits a name into lower-case words, at whatever is no letter and at the humps of camel case. */
static struct strings words_of(const char *name, size_t length)
{
	struct strings words = {0};
	struct text word = {0};
	/* A compiler's and CMake's -DNAME. */
	size_t first =
		length > 2 && string_starts_with(name, "-D") && isupper((unsigned char)name[2]) ? 2 : 0;
	for (size_t i = first; i <= length; i++) {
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
	                                       "credential", "apikey",   "cookie", "sessionid",  "webhook"};
	static const char *const whole[] = {"pwd", "jwt", "pat", "dsn"};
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
	bool is_key = string_starts_with(word, "key") || string_ends_with(word, "key") ||
	              string_ends_with(word, "keys");
	bool is_auth = string_starts_with(word, "auth") || string_ends_with(word, "auth");
	return is_key || is_auth || IS_AMONG(word, whole);
}

static bool has_neighbour(const struct strings *words, size_t index, const char *const *terms, size_t count)
{
	struct strings list = {.items = (char **)terms, .count = count};
	return (index > 0 && strings_contain(&list, words->items[index - 1])) ||
	       (index + 1 < words->count && strings_contain(&list, words->items[index + 1]));
}

static bool is_ordinary_key(const struct strings *words, size_t index)
{
	static const char *const ambiguous[] = {"key", "keys", "auth", "cookie"};
	return IS_AMONG(words->items[index], ambiguous) &&
	       has_neighbour(words, index, key_terms, ARRAY_LENGTH(key_terms));
}

static bool is_password(const struct strings *words, size_t index)
{
	const char *word = words->items[index];
	if (!string_ends_with(word, "pass"))
		return false;
	AUTO_FREE char *prefix = string_copy_part(word, strlen(word) - strlen("pass"));
	if (*prefix)
		return !IS_AMONG(prefix, pass_terms);
	return !has_neighbour(words, index, pass_terms, ARRAY_LENGTH(pass_terms));
}

/*
 * A name is secret if one of its words is, as in API_KEY, authToken and db-pass. Graphics terms that look
 * alike are not, such as keyframe, sort_key and shadow_pass. "sig" and "signature" count only in a URL.
 */
bool name_is_secret(const char *name, size_t length, bool is_in_url)
{
	/* Elsewhere, a signature is that of a shader's resources or of a function. */
	static const char *const of_urls[] = {"sig", "signature", "hmac"};
	struct strings words = words_of(name, length);
	bool is_secret = false;
	for (size_t i = 0; i < words.count && !is_secret; i++) {
		bool is_secret_word = word_is_secret(words.items[i]) && !is_ordinary_key(&words, i);
		bool is_signature = is_in_url && IS_AMONG(words.items[i], of_urls);
		is_secret = is_secret_word || is_signature || is_password(&words, i);
	}
	strings_finish(&words);
	return is_secret;
}

static bool is_function_key(const char *value)
{
	size_t digits = strspn(value + (*value == 'F'), "0123456789");
	return *value == 'F' && digits >= 1 && digits <= 2 && !value[1 + digits];
}

/* As in --pass lighting,bloom. */
static bool names_passes(const char *name, const char *value)
{
	size_t length = strlen(name);
	struct strings words = words_of(value, strlen(value));
	bool ends_with_pass =
		length >= strlen("pass") && strcasecmp(name + length - strlen("pass"), "pass") == 0;
	bool are_passes = ends_with_pass && words.count > 0 && !strpbrk(value, "0123456789");
	for (size_t i = 0; i < words.count; i++)
		are_passes = are_passes && IS_AMONG(words.items[i], pass_terms);
	strings_finish(&words);
	return are_passes;
}

/* As in pass=depth 512x512 #1/gpu_per_frame_ns, where the value runs on past blanks. */
static bool is_pass_metric(const char *name, const char *rest)
{
	static const char *const figures[] = {"/gpu_per_frame_ns", "/draws_per_frame", "/vertices_per_frame",
	                                      "/dispatches_per_frame"};
	for (size_t i = 0; i < ARRAY_LENGTH(figures) && string_equal(name, "pass"); i++) {
		if (memmem(rest, strcspn(rest, "=\n"), figures[i], strlen(figures[i])))
			return true;
	}
	return false;
}

static bool is_switch(const char *value)
{
	for (size_t i = 0; i < ARRAY_LENGTH(switches); i++) {
		if (strcasecmp(value, switches[i]) == 0)
			return true;
	}
	return false;
}

bool value_is_innocent(const char *name, size_t name_length, char sign, const char *value,
                       size_t value_length)
{
	AUTO_FREE char *own_name = string_copy_part(name, name_length);
	AUTO_FREE char *own_value = string_copy_part(value, value_length);
	AUTO_FREE char *first_word = string_copy_part(own_value, strcspn(own_value, " \t,"));
	bool is_quoted = *own_value == '"' || *own_value == '\'';
	AUTO_FREE char *bare = is_quoted ? string_copy_part(own_value + 1, MAX(value_length, 2) - 2) : NULL;
	const char *text = bare ? bare : own_value;
	bool names_key = strcasestr(own_name, "key") && IS_AMONG(text, key_names);
	if (is_switch(text) || names_passes(own_name, text) || names_key || is_pass_metric(own_name, value))
		return true;
	if (string_equal(own_name, "PWD"))
		return *own_value == '/';
	/* A test's output has lines such as "PASS: name". */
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
