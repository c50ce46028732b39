/* Checks comparisons and diagnoses against what was planted. */
#pragma once

#include "selftest/tester.h"

void check_verdicts(struct tester *tester);
void check_bounds(struct tester *tester);
