/* Ranks the scopes that explain a comparison's change. */
#pragma once

#include "model/comparison.h"

/* Fills in the comparison's `scopes`, for each arm by the size of the change in self time. */
void comparison_rank_scopes(struct comparison *comparison);
