/* Finds secrets by their names, and keeps them out of what framelab writes. Results get attached to bug
 * reports. */
#pragma once

#include "base/secrets.h"

/*
 * Copies text without the known secrets, the values of secret names (NAME=v, --name v, "name": "v", ?name=v),
 * and the user and password of URLs.
 */
char *redact_text(const char *text);
/* The same for a line of a program's output, from which short known secrets go too. */
char *redact_quote(const char *text);
/* The same for an argument vector or an environment, where a value runs to the end of its word. */
void redact_words(const struct strings *words, struct strings *redacted);

/* These make the values that the two above would take out known secrets. They are for what the user gives. */
void redact_learn(const char *text);
void redact_learn_words(const struct strings *words);
/* For words of which some are whole command lines, so that a value may end before its word does. */
void redact_learn_lines(const struct strings *words);
/* Whether a command spells a secret out, and does not just refer to one. */
bool redact_finds_literal(const char *command);
