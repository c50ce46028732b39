/* Two sides of stored runs. */
#pragma once

#include "model/offline_comparison.h"
#include "report/page.h"

void standing_report(struct page *page, const struct standing *standing);
