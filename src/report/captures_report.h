/* A run's windows around events, its checkpoints and its screenshots. */
#pragma once

#include "model/captures.h"
#include "report/page.h"

void captures_report(struct page *page, const struct captures *captures, bool is_verbose);
