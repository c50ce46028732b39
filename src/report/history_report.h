/* Trends by lane. */
#pragma once

#include "model/history.h"
#include "report/page.h"

/* Without `shows_all`, the trends of only the first series that matter. */
void history_report(struct page *page, const struct history *history, bool shows_all);
/* "3 change points and 1 creep in 120 series". */
char *history_headline(const struct history *history);
/* The commit, or else the date. */
char *night_label(const struct night *night);
/* 0 for one that moved, 1 for a main metric, and otherwise 2. */
int series_rank(const struct series *series);
