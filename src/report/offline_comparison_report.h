/* Two sides of stored runs. */
#pragma once

#include "model/offline_comparison.h"
#include "report/page.h"

void offline_comparison_report(struct page *page, const struct offline_comparison *offline_comparison);
