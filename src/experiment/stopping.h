/* Decides whether the pairs so far answer all that was asked. For the files of experiment/ alone. */
#pragma once

#include "experiment/plan.h"

/* `is_clear` says that every arm has a verdict on the chosen metric. */
bool stopping_has_answer(const struct plan *plan, const struct comparison *comparison, bool is_clear);
