/* Trends by lane. */
#pragma once

#include "model/history.h"
#include "report/changes.h"
#include "report/printer.h"

/* Without `shows_all`, the trends of only the first series that matter. */
void history_report(struct printer *printer, const struct history *history, bool shows_all);
/* "3 change points and 1 creep in 120 series". */
char *history_headline(const struct history *history);
/* The commit, or else the date. */
char *night_label(const struct night *night);
/* Groups the series that moved together. */
void history_find_changes(const struct history *history, struct changes *changes);
/* 0 for a series that stands for a change, 1 for a main metric, and 2 for the rest. */
int series_rank(const struct changes *changes, const struct series *series);
