/* Parses and formats quantities as people type and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define MEBIBYTE (UINT64_C(1) << 20)

/* Returned by value, so that `format_duration(ns).text` can stand in an argument list. */
struct formatted {
	char text[64];
};

struct formatted format_duration(double ns);
/* For waits and running times, where "14 s" says as much as "14.2 s". */
struct formatted format_rough_duration(double ns);
struct formatted format_bytes(double bytes);
/* Three significant digits, or all whole digits. */
struct formatted format_number(double value);
struct formatted format_percent(double fraction);
struct formatted format_signed_percent(double fraction);
/* "1 pair", "8 pairs". */
struct formatted format_count(uint64_t count, const char *noun);

/* "500ms", "5s", "2m", "1m30s", "1h". A unit is required of all but "0". */
bool parse_duration(const char *string, int64_t *ns, struct error *error);
/* "2%". Without the sign, 0.02 and 2 could each mean either, so it is required of all but "0". */
bool parse_percent(const char *string, double *fraction, struct error *error);
/* Takes an optional sign, and is exact however long the time is, as the offset between two clocks needs. */
bool parse_signed_duration(const char *string, int64_t *ns, struct error *error);

struct count_range {
	uint64_t first, last; /* from 1; both count */
};

/* "100..150", "100..", "..150" or "7". */
bool parse_range(const char *string, struct count_range *range, struct error *error);
bool parse_count(const char *string, uint64_t min, uint64_t max, uint64_t *count, struct error *error);

/* CLOCK_MONOTONIC, the clock of every time in framelab. */
int64_t monotonic_ns(void);
