/* Splits and quotes command lines as a shell would, and edits lists of NAME=value. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * Splits at blanks, honouring quotes and backslashes, and expands nothing. A word that only a shell could
 * carry out, such as `|` or `>log`, is refused: passing it on would measure something that was not meant.
 */
bool words_split(const char *line, struct strings *words, struct error *error);
/* A line that words_split() or a shell reads back as these words. */
char *words_join(const struct strings *words);
bool word_is_assignment(const char *word);
/* Whether a shell would put something else in its place: $NAME, ${…} or $(…). */
bool word_is_reference(const char *word);

void environment_inherit(struct strings *variables);
/* A git hook passes on variables that would turn every git command to the user's own tree. */
void environment_leave_repository(struct strings *variables);
const char *environment_get(const struct strings *variables, const char *name);
/* A NULL value removes the variable. */
void environment_set(struct strings *variables, const char *name, const char *value);
/* A name alone removes the variable. */
void environment_assign(struct strings *variables, const char *assignment);
/* Puts a value before what a colon-separated list holds. */
void environment_prepend(struct strings *variables, const char *name, const char *value);
