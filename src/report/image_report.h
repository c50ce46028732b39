/* What `image diff` prints. */
#pragma once

#include "model/image.h"
#include "report/page.h"

void image_report_pair(struct page *page, const struct image_diff *diff, const struct image_rules *rules);
/* `folder` may be NULL. */
void image_report_folders(struct page *page, const struct image_diff *diffs, size_t count,
                          const char *folder);
