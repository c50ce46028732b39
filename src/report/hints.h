/* Decides which of a result's findings, and which parts of their hints, are worth a reader's time. */
#pragma once

#include "base/text.h"
#include "model/findings.h"

/* Returns the hint less its suggestions to add an option that is on `command_line`, which may be NULL. */
char *hint_without_given_options(const char *hint, const char *command_line);
/* Whether the finding is a note that comes with nearly every run on some hosts. */
bool finding_is_routine(const struct finding *finding);
/* Adds the words, such as "software renderer", that stand for routine notes in a line about the set-up. */
void findings_add_routine_words(const struct findings *findings, struct strings *words);
