/* Prints what moved in a history, and the trends of each lane. */
#pragma once

#include "model/history.h"
#include "report/changes.h"
#include "report/printer.h"

/* Without `shows_all`, only the first few series that matter get a trend. */
void history_report(struct printer *printer, const struct history *history, bool shows_all);
/* "3 change points and 1 creep in 120 series". */
char *history_headline(const struct history *history);
/* Returns the report's date, followed by its commit where that is known. */
char *night_label(const struct night *night);
/* Groups the series that moved together. */
void history_find_changes(const struct history *history, struct changes *changes);
/* 0 for a series that stands for a change, 1 for a main metric, and 2 for the rest. */
int series_rank(const struct changes *changes, const struct series *series);
