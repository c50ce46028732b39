/*
 * Masks the secret values that framelab knows of, from its environment and from the commands that it is
 * given. Every document, report, message and log passes through here on its way out.
 */
#pragma once

#include "base/text.h"

#define REDACTED "REDACTED"

/*
 * A path that exists is no secret, and nor is a reference such as $TOKEN. Each line of a value counts alone.
 */
void secrets_add(const char *value, size_t length);
/* Returns the secrets that are long enough to be masked wherever they stand. */
const struct strings *secrets_list(void);
char *secrets_mask(const char *text);
/*
 * Masks a value in JSON. Without a blank it may be one of framelab's own words, such as "headless", which
 * must stay even if that is someone's password. What came from the user was masked when it was taken in.
 */
char *secrets_mask_field(const char *text);
/* Masks a line that is quoted from a program. It masks short secrets too, which could garble a whole log. */
char *secrets_mask_quote(const char *text);

/* Masks a stream that comes in pieces. Zeroed storage is ready. */
struct secrets_filter {
	struct text held; /* it may be the start of a secret */
};

void secrets_filter_add(struct secrets_filter *filter, const char *bytes, size_t length, struct text *out);
/* Adds what was held back, and frees the filter. */
void secrets_filter_end(struct secrets_filter *filter, struct text *out);
