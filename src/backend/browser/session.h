/* The DevTools session: opens the page, and hands each message to whom it concerns. */
#pragma once

#include "backend/browser/page.h"

/* Takes what the browser has sent, without waiting. */
bool web_step(struct web *web, struct error *error);
/* Before the processes are ended: fetches what the browser still has. */
bool web_end(struct web *web, struct error *error);
