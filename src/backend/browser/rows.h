/* The probes' counts, written where the injected libraries would have written them. */
#pragma once

#include "backend/browser/page.h"

bool web_open_rows(struct web *web, struct error *error);
void web_take_rows(struct web *web, const json_t *subjects, const json_t *rows);
/* Once it is known which of the browser's processes has the page. */
void web_assign_rows(struct web *web);
