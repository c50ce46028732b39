/* A row for each value of a sweep and a sentence for each knob; and what the probes saw differ between arms.
 */
#pragma once

#include "model/comparison.h"
#include "report/page.h"

void sweep_report(struct page *page, const struct comparison *comparison);
void explanation_report(struct page *page, const struct comparison *comparison, size_t arm);
