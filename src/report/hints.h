/* What of a result's findings is worth a reader's time. The result's JSON keeps them whole. */
#pragma once

#include "base/text.h"
#include "model/findings.h"

/* The hint without each suggestion to add an option that `command_line` has already. That may be NULL. */
char *hint_without_given_options(const char *hint, const char *command_line);
bool finding_is_routine(const struct finding *finding);
/* The words, such as "software renderer", that stand for routine notes in a line about the set-up. */
void findings_add_routine_words(const struct findings *findings, struct strings *words);
