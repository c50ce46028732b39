/* What `diagnose` prints. */
#pragma once

#include "model/diagnosis.h"
#include "report/page.h"

/* `folder` may be NULL. */
void diagnosis_report(struct page *page, const struct diagnosis *diagnosis, const char *folder);
