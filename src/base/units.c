#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

/* Far beyond any measurement, and small enough that sums of times cannot overflow. */
#define LONGEST_DURATION_NS (365.0 * 24 * 3600 * SECOND_NS)

static struct formatted with_unit(double value, const char *unit)
{
	struct formatted out;
	double size = fabs(value);
	int decimals = 2;
	if (size >= 99.95 || size == 0)
		decimals = 0;
	else if (size >= 9.995)
		decimals = 1;
	if (size >= 1e15 || (size > 0 && size < 0.1))
		snprintf(out.text, sizeof(out.text), "%.3g%s", value, unit);
	else
		snprintf(out.text, sizeof(out.text), "%.*f%s", decimals, value, unit);
	return out;
}

struct formatted format_duration(double ns)
{
	double size = fabs(ns);
	if (size < 999.5)
		return with_unit(ns, " ns");
	if (size < 999.5e3)
		return with_unit(ns / 1e3, " µs");
	if (size < 999.5e6)
		return with_unit(ns / 1e6, " ms");
	return with_unit(ns / 1e9, " s");
}

struct formatted format_rough_duration(double ns)
{
	struct formatted out;
	double seconds = ns / 1e9;
	if (seconds < 0.9995)
		snprintf(out.text, sizeof(out.text), "%.0f ms", seconds * 1e3);
	else if (seconds < 9.95)
		snprintf(out.text, sizeof(out.text), "%.2g s", seconds);
	else if (seconds < 179.5)
		snprintf(out.text, sizeof(out.text), "%.0f s", seconds);
	else if (seconds < 3 * 3600)
		snprintf(out.text, sizeof(out.text), "%.0f min", seconds / 60);
	else
		snprintf(out.text, sizeof(out.text), "%.0f h", seconds / 3600);
	return out;
}

struct formatted format_bytes(double bytes)
{
	static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB"};
	size_t unit = 0;
	for (; fabs(bytes) >= 1024 && unit + 1 < ARRAY_LENGTH(units); unit++)
		bytes /= 1024;
	return with_unit(bytes, units[unit]);
}

struct formatted format_number(double value)
{
	struct formatted out;
	if (value != floor(value) || fabs(value) >= 1e15)
		return with_unit(value, "");
	snprintf(out.text, sizeof(out.text), "%.0f", value);
	return out;
}

static struct formatted percent(double fraction, bool sign)
{
	struct formatted out;
	double size = fabs(fraction) * 100;
	/* A bound just beside zero must not read as zero. */
	int decimals = 1;
	if (size >= 999.5)
		decimals = 0;
	else if (size > 0 && size < 0.05)
		decimals = 2;
	const char *prefix = "";
	if (fraction < 0)
		prefix = "-";
	else if (sign && fraction > 0)
		prefix = "+";
	if (size >= 1e9)
		snprintf(out.text, sizeof(out.text), "%s%.2g%%", prefix, size);
	else
		snprintf(out.text, sizeof(out.text), "%s%.*f%%", prefix, decimals, size);
	return out;
}

struct formatted format_percent(double fraction)
{
	return percent(fraction, false);
}

struct formatted format_signed_percent(double fraction)
{
	return percent(fraction, true);
}

struct formatted format_count(uint64_t count, const char *noun)
{
	struct formatted out;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
	return out;
}

/* Digits with an optional point: strtod alone would also take signs, hexadecimal and "nan". */
static bool read_decimal(const char **cursor, double *value)
{
	char *end = NULL;
	size_t length = strspn(*cursor, "0123456789.");
	*value = strtod(*cursor, &end);
	if (length == 0 || end != *cursor + length)
		return false;
	*cursor = end + strspn(end, " ");
	return true;
}

static double read_time_unit(const char **cursor)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {{"ns", 1},    {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6},  {"min", 60e9},
	             {"sec", 1e9}, {"m", 60e9}, {"s", 1e9},  {"h", 3600e9}};
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		size_t length = strlen(units[i].name);
		if (strncasecmp(*cursor, units[i].name, length) == 0) {
			*cursor += length + strspn(*cursor + length, " ");
			return units[i].ns;
		}
	}
	return 0;
}

/* Reads a number and its unit. Returns the unit in nanoseconds, or 0 if either is missing. */
static double read_time(const char **cursor, double *value)
{
	if (!read_decimal(cursor, value))
		return 0;
	return read_time_unit(cursor);
}

bool parse_duration(const char *string, int64_t *ns, struct error *error)
{
	const char *cursor = string;
	double total_ns = 0;
	bool good = true;
	if (strcmp(string, "0") != 0) {
		do {
			double value = 0;
			double unit_ns = read_time(&cursor, &value);
			good = unit_ns > 0;
			total_ns += value * unit_ns;
		} while (good && *cursor);
	}
	if (!good) {
		error_set(error, ERROR_INPUT, "\"%s\" is not a length of time", string);
		return error_hint(error, "write a number and its unit, such as 500ms, 1.5s or 2m");
	}
	if (total_ns > LONGEST_DURATION_NS)
		return error_set(error, ERROR_INPUT, "\"%s\" is longer than the limit of a year", string);
	*ns = llround(total_ns);
	return true;
}

bool parse_signed_duration(const char *string, int64_t *ns, struct error *error)
{
	const char *start = string + (*string == '-' || *string == '+');
	const char *cursor = start;
	double rough = 0;
	double unit_ns = read_time(&cursor, &rough);
	if (unit_ns > 0 && !*cursor && rough * unit_ns < 9e18) {
		const char *point = start + strspn(start, "0123456789");
		*ns = strtoll(start, NULL, 10) * (int64_t)unit_ns +
		      (*point == '.' ? llround(strtod(point, NULL) * unit_ns) : 0);
	} else if (!parse_duration(start, ns, error)) {
		return false;
	}
	*ns = *string == '-' ? -*ns : *ns;
	return true;
}

bool parse_range(const char *string, struct count_range *range, struct error *error)
{
	char *end = (char *)string;
	*range = (struct count_range){.first = 1, .last = INT64_MAX};
	if (isdigit((unsigned char)*end))
		range->first = strtoull(end, &end, 10);
	if (strncmp(end, "..", 2) != 0) {
		range->last = range->first;
	} else {
		end += 2;
		if (isdigit((unsigned char)*end))
			range->last = strtoull(end, &end, 10);
	}
	bool is_all_read = !*end && end != string;
	if (!is_all_read || range->first == 0 || range->last > INT64_MAX)
		return error_set(error, ERROR_INPUT,
		                 "\"%s\" is not a range such as 100..150, 100.. or 7; frames count from 1",
		                 string);
	if (range->first > range->last)
		return error_set(error, ERROR_INPUT, "\"%s\" ends before it begins", string);
	return true;
}

bool parse_percent(const char *string, double *fraction, struct error *error)
{
	const char *cursor = string;
	double value = 0;
	bool has_number = read_decimal(&cursor, &value);
	bool is_bare_zero = !*cursor && value == 0;
	if (!has_number || (strcmp(cursor, "%") != 0 && !is_bare_zero)) {
		error_set(error, ERROR_INPUT, "\"%s\" is not a percentage", string);
		return error_hint(error, "write it with its sign, such as 2%% or 0.5%%");
	}
	*fraction = value / 100;
	return true;
}

bool parse_count(const char *string, uint64_t min, uint64_t max, uint64_t *count, struct error *error)
{
	char *end = NULL;
	errno = 0;
	uint64_t value = strtoull(string, &end, 10);
	bool is_number = isdigit((unsigned char)string[0]) && !*end && errno == 0;
	if (!is_number || value < min || value > max)
		return error_set(error, ERROR_INPUT,
		                 "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, string, min,
		                 max);
	*count = value;
	return true;
}

int64_t monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND_NS + now.tv_nsec;
}
