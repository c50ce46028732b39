/* What the page's script sends: see script/start.js. */
#pragma once

#include "backend/browser/page.h"

void web_take_report(struct web *web, const char *payload);
