/* Steps and slow creep in a series of sittings. docs/gates.md has the method. */
#pragma once

#include "model/history.h"

/* Fills in the noise, and the movements of at least that share. */
void movements_find(struct series *series, double threshold);
