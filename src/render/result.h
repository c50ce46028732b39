/* Turns a stored result or a log into a report: for the terminal, or as a page with its charts. */
#pragma once

#include "report/page.h"
#include "result/source.h"

/* Takes a result of any kind but a run. */
bool render_result(const struct source *source, struct page *page, struct error *error);
/* Takes over a run that has been analysed. */
void render_run_as_page(struct source *source, struct page *page);
