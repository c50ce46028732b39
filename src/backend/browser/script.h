/* Assembles the script that is injected into the page, with the run's settings. */
#pragma once

#include "backend/browser/page.h"

char *web_script(const struct web *web);
bool web_counts_errors(const struct web *web);
