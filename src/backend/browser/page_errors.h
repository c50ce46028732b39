/* Copies the page's console to output.log, and turns its errors into findings. */
#pragma once

#include "backend/browser/page.h"

bool web_take_event(struct web *web, const char *method, const json_t *event, struct error *error);
/* Adds the finding, unless there is one of its kind. Some end the run. */
void web_page_error(struct web *web, enum finding_id id, const char *text);
void web_check_loading(struct web *web);
