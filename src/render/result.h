/* Turns a stored result or a log into a report: for the terminal, or as HTML with its charts. */
#pragma once

#include "report/printer.h"
#include "result/input.h"

/* Takes a result of any kind but a run. */
bool render_result(const struct result_input *source, struct printer *printer, struct error *error);
/* Takes over a run that has been analysed. */
void render_run_as_html(struct result_input *source, struct printer *printer);
