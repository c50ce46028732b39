/* A run's windows around events, its checkpoints and its screenshots. */
#pragma once

#include "model/captures.h"
#include "report/page.h"

void moments_report(struct page *page, const struct moments *moments, bool is_verbose);
