/* Parses numbers and times as tools write them and spreadsheets save them. */
#pragma once

#include <math.h>

#include "formats/csv/rows.h"

/*
 * Reads what cell_number_quickly() cannot: a number that may be signed, grouped or followed by a unit. It
 * returns NaN for anything else. *unit_ns gets the nanoseconds in the unit, or 0 if it is no unit of time.
 */
long double cell_number_slowly(struct cell_text cell, char decimal_mark, double *unit_ns);

/* Returns NaN unless the cell is a few digits, with at most one decimal mark among them. */
static inline double cell_number_quickly(struct cell_text cell, char decimal_mark)
{
	static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
	                                1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
	const char *at = cell.start;
	uint64_t digits = 0;
	if (cell_length(cell) - 1 >= sizeof(powers) / sizeof(powers[0]) - 1)
		return NAN;
	for (; at < cell.end && (unsigned)(*at - '0') <= 9; at++)
		digits = digits * 10 + (unsigned)(*at - '0');
	if (at == cell.end)
		return (double)(int64_t)digits;
	if (*at != decimal_mark || at == cell.start)
		return NAN;
	const char *fraction = ++at;
	for (; at < cell.end && (unsigned)(*at - '0') <= 9; at++)
		digits = digits * 10 + (unsigned)(*at - '0');
	return at == cell.end ? (double)(int64_t)digits / powers[at - fraction] : NAN;
}

static inline double cell_number_of(struct cell_text cell, char decimal_mark)
{
	double value = cell_number_quickly(cell, decimal_mark);
	return isnan(value) ? (double)cell_number_slowly(cell, decimal_mark, &(double){0}) : value;
}

/* Returns the nanoseconds since midnight of the cell's first H:MM:SS, or NaN. */
double cell_time_of_day(struct cell_text cell);
/* Returns whether the cell is a number with either decimal mark, or a time of day. */
bool cell_is_number(struct cell_text cell);
/* Returns the cell's letters and digits in lower case, with u for µ. */
char *cell_key(struct cell_text cell);
/* Whether it is that word, in any case. */
bool cell_is(struct cell_text cell, const char *word);
/* Whether all of its cells are units, dashes or empty, as in a second header line. */
bool row_is_units(const struct rows *rows);
bool cell_names_a_total(struct cell_text cell);
/* The nanoseconds in a unit such as "ms" or "seconds"; 0 if it is none. */
double time_unit_ns(const char *word);

/* What the numbers of a table say of its decimal mark. Zeroed storage knows nothing. */
struct mark_evidence {
	bool for_point, for_comma;
	bool has_point, has_comma; /* before exactly three digits, which may as well be a group */
};

void mark_evidence_add(struct mark_evidence *evidence, struct cell_text cell);
