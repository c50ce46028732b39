/* Steps and slow creep in a series of suite runs. docs/gates.md has the method. */
#pragma once

#include "model/history.h"

/* Fills in the noise, and the movements of at least that share. */
void history_changes_find(struct series *series, double threshold);
