/* Checks the figures of single runs against those that the workload took itself. */
#pragma once

#include "selftest/tester.h"

void check_frames(struct tester *tester);
void check_caps(struct tester *tester);
void check_timers(struct tester *tester);
void check_samplers(struct tester *tester);
