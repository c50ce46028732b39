/*
 * Finds steps and slow creep in a series of suite runs. docs/suites.md has the method.
 *
 *     ______|""""""     a step
 *     ___..--''""""     a creep: slopes and small jumps that go one way add up
 *     ______!______     nothing: one or two stray values are outliers
 *     _.-_.-._-._-.     nothing: noise, or a change below the threshold
 */
#pragma once

#include "model/history.h"

/* Fills in the series' noise, and its steps and creeps of at least `threshold`. */
void history_changes_find(struct series *series, double threshold);
