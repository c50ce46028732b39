/* What reached the screen. */
#pragma once

#include "analyze/period.h"
#include "model/findings.h"
#include "model/metrics.h"
#include "model/observations.h"

/* The window/… metrics, over as much of the period as was watched; and `watch_overrun`. */
void pictures_analyse(const struct pictures *pictures, struct period period, struct metrics *metrics,
                      struct findings *findings);
