#include "base/secrets.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"

enum {
	/* A shorter value, such as the "1" of USE_AUTH=1, stands in too much innocent text. */
	MIN_QUOTED_LENGTH = 4,
	/* Words such as "default" and numbers such as a frame time stay in a log; "hunter2" does not. */
	MIN_LENGTH = 8,
	MIN_MIXED_LENGTH = 6,
};

struct secrets {
	struct strings values;
	bool begins_one[UCHAR_MAX + 1];
};

static struct secrets long_secrets, all_secrets;
/* The long ones that are no plain words. */
static struct secrets odd_secrets;

static void keep(struct secrets *secrets, const char *value)
{
	secrets->begins_one[(unsigned char)*value] = true;
	if (!strings_contain(&secrets->values, value))
		strings_add(&secrets->values, value);
}

static bool is_long(const char *value)
{
	size_t length = strlen(value);
	bool is_mixed = strpbrk(value, "0123456789") && strspn(value, "0123456789.,-") < length;
	return length >= (is_mixed ? MIN_MIXED_LENGTH : MIN_LENGTH);
}

/* A path is no secret, even one that may be gone, such as the socket of SSH_AUTH_SOCK. */
static bool is_path(const char *value)
{
	AUTO_FREE char *top = string_copy_part(value, 1 + strcspn(value + 1, "/"));
	return value[0] == '/' && value[1] != '/' && file_exists(top);
}

static void add_line(const char *value)
{
	if (strlen(value) < MIN_QUOTED_LENGTH || is_path(value) || word_is_reference(value) ||
	    strstr(REDACTED, value))
		return;
	keep(&all_secrets, value);
	if (is_long(value))
		keep(&long_secrets, value);
	if (is_long(value) && value[strspn(value, "abcdefghijklmnopqrstuvwxyz_")])
		keep(&odd_secrets, value);
}

void secrets_add(const char *value, size_t length)
{
	AUTO_FREE char *lines = string_copy_part(value, length);
	for (char *rest = lines, *line; (line = strsep(&rest, "\r\n"));)
		add_line(string_trim(line));
}

const struct strings *secrets_list(void)
{
	return &long_secrets.values;
}

/* Returns how much it took. That is less than all only if more `may_follow`, and the rest begins a secret. */
static size_t mask(const struct secrets *secrets, const char *bytes, size_t length, bool may_follow,
                   struct text *out)
{
	size_t copied = 0;
	size_t at = 0;
	while (at < length) {
		size_t longest = 0;
		for (size_t i = 0; secrets->begins_one[(unsigned char)bytes[at]] && i < secrets->values.count;
		     i++) {
			size_t size = strlen(secrets->values.items[i]);
			if ((size <= length - at || may_follow) &&
			    memcmp(bytes + at, secrets->values.items[i], MIN(size, length - at)) == 0)
				longest = MAX(longest, size);
		}
		if (longest > length - at)
			break;
		if (longest > 0) {
			text_add_part(out, bytes + copied, at - copied);
			text_add(out, REDACTED);
			copied = at + longest;
		}
		at += MAX(longest, 1);
	}
	text_add_part(out, bytes + copied, at - copied);
	return at;
}

char *secrets_mask(const char *text)
{
	struct text out = {0};
	mask(&long_secrets, text, strlen(text), false, &out);
	return text_take(&out);
}

char *secrets_mask_field(const char *text)
{
	struct text out = {0};
	mask(strchr(text, ' ') ? &long_secrets : &odd_secrets, text, strlen(text), false, &out);
	return text_take(&out);
}

char *secrets_mask_quote(const char *text)
{
	struct text out = {0};
	mask(&all_secrets, text, strlen(text), false, &out);
	return text_take(&out);
}

void secrets_filter_add(struct secrets_filter *filter, const char *bytes, size_t length, struct text *out)
{
	struct text *held = &filter->held;
	text_add_part(held, bytes, length);
	size_t taken = mask(&long_secrets, held->data, held->length, true, out);
	held->length -= taken;
	memmove(held->data, held->data + taken, held->length + 1);
}

void secrets_filter_end(struct secrets_filter *filter, struct text *out)
{
	mask(&long_secrets, text_string(&filter->held), filter->held.length, false, out);
	text_finish(&filter->held);
}
