/* Keeps secrets out of what framelab writes. Results get attached to bug reports and CI logs. */
#pragma once

#include "base/text.h"

#define REDACTED "REDACTED"

/*
 * Copies text without the values of secret names (NAME=v, --name v, "name": "v", ?name=v) and without the
 * user and password of URLs. The removed values are added to `secrets`, if given, for redact_known().
 */
char *redact_text(const char *text, struct strings *secrets);
/* The same for an argument vector or an environment, where a value runs to the end of its word. */
void redact_words(const struct strings *words, struct strings *redacted, struct strings *secrets);
/* redact_text(), and also the known secrets wherever they stand: for quoting a program's output. */
char *redact_known(const char *text, const struct strings *secrets);
