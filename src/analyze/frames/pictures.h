/* Measures the pictures that reached the screen in a watched window. */
#pragma once

#include "analyze/period.h"
#include "model/findings.h"
#include "model/metrics.h"
#include "model/observations.h"

/* Sets the window/… metrics over as much of the period as was watched, and may add `watch_overrun`. */
void pictures_analyse(const struct pictures *pictures, struct period period, struct metrics *metrics,
                      struct findings *findings);
