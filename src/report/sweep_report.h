/* A row for each value of a sweep, and a sentence for each knob. */
#pragma once

#include "model/comparison.h"
#include "report/page.h"

void sweep_report(struct page *page, const struct comparison *comparison);
