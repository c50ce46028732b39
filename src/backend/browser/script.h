/* The script that is put into the page. */
#pragma once

#include "backend/browser/page.h"

char *web_script(const struct web *web);
bool web_counts_errors(const struct web *web);
