/* Prints the result of `image diff`. */
#pragma once

#include "model/image.h"
#include "report/printer.h"

void image_report_pair(struct printer *printer, const struct image_diff *diff,
                       const struct image_rules *rules);
/* `folder` may be NULL. */
void image_report_folders(struct printer *printer, const struct image_diff *diffs, size_t count,
                          const char *folder);
