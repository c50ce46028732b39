/* Judges whether each knob of a sweep has an effect, and how the metric scales with it. */
#pragma once

#include "model/comparison.h"

void comparison_judge_knobs(struct comparison *comparison);
