/* An effect as a gate and a bisection keep it. */
#pragma once

#include "model/comparison.h"
#include "model/gate.h"

/* From a baseline of zero, a change is infinite: it has a sign, and no figure to show or store. */
struct estimate estimate_of_effect(const struct effect *effect);
