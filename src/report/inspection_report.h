/* Shows an inspected frame: its waste, its passes, and its draws and dispatches. */
#pragma once

#include "model/inspection.h"
#include "report/printer.h"

enum {
	WORK_COLUMNS = 11
};

/* The titles of the table of works, up to a NULL, and their alignment. */
extern const char *const work_titles[WORK_COLUMNS + 1];
#define WORK_ALIGNMENT "rlllrrrllll"

/* Appends a row's cells. */
void inspection_describe_work(const struct inspection *inspection, size_t index, struct strings *cells);
char *inspection_describe_target(const struct inspected_pass *pass);
void inspection_report(struct printer *printer, const struct inspection *inspection);
