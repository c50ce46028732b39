/* Shows an inspection. As HTML it has its thumbnails, and all of its draws for the page's script to page
 * through. */
#pragma once

#include "model/inspection.h"
#include "report/printer.h"

void render_inspection(struct printer *printer, const struct inspection *inspection, const char *folder);
