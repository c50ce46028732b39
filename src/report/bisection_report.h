/* A bisection, with its answer. */
#pragma once

#include "model/bisection.h"
#include "report/page.h"

/* `folder` may be NULL. */
void bisection_report(struct page *page, const struct bisection *bisection, const char *folder);
