/* The units of a table's times: as they are named, as other columns imply them, or as is usual. */
#include "formats/logs/preview.h"
#include "stats/summary.h"

/* A frame time without a unit is taken in the one that gives from 20 to 500 frames a second. */
#define MIN_USUAL_NS 2e6
#define MAX_USUAL_NS 5e7
/* In powers of ten: how near a ratio must be to a unit. */
#define UNIT_TOLERANCE 0.1

/* The median of the interval times the rate, or of the interval over the clock's step within one stream. */
static double usual_ratio(const struct layout *layout, const struct preview *preview, enum role other)
{
	double ratios[SEEN_ROWS];
	size_t count = 0;
	for (size_t row = 0; row < preview->count; row++) {
		double interval = cell_number_of(
			preview_cell(preview, row - (layout->has_start_times && other == ROLE_TIME && row),
		                     layout->columns[ROLE_INTERVAL]),
			layout->decimal_mark);
		double value = cell_number_of(preview_cell(preview, row, layout->columns[other]),
		                              layout->decimal_mark);
		bool follows = row > 0;
		for (size_t role = ROLE_APPLICATION; follows && role < ROLE_COUNT; role++)
			follows = string_equal(preview_cell(preview, row, layout->columns[role]).start,
			                       preview_cell(preview, row - 1, layout->columns[role]).start);
		if (other == ROLE_RATE)
			ratios[count] = interval * value;
		else if (follows)
			ratios[count] =
				interval / (value - cell_number_of(preview_cell(preview, row - 1,
			                                                        layout->columns[other]),
			                                           layout->decimal_mark));
		else
			ratios[count] = NAN;
		count += ratios[count] > 0 && isfinite(ratios[count]);
	}
	return count ? summary_select(ratios, count, 500) : NAN;
}

/* The power of `base` from 1 ns to 1 s that it is near, or 0. */
static double nearest_unit(double ns, double base, double tolerance)
{
	double unit_ns = pow(base, round(log(ns) / log(base)));
	return unit_ns >= 1 && unit_ns <= 1e9 && fabs(log10(ns / unit_ns)) <= tolerance ? unit_ns : 0;
}

/*
 * Picks the unit that makes the median interval, or the clock's median step, last from 2 to 50 ms. So 16.7 is
 * in milliseconds and 16700 in microseconds. No unit fits 250, and the user is asked for one.
 */
static bool assume_unit(struct layout *layout, struct glimpse glimpse, int column, double *unit_ns,
                        struct error *error)
{
	bool is_time = column == layout->columns[ROLE_TIME];
	for (size_t i = 0; is_time && i + 1 < glimpse.count; i++)
		glimpse.values[i] = glimpse.values[i + 1] - glimpse.values[i];
	glimpse.count -= is_time && glimpse.count > 0;
	double usual = glimpse.count ? summary_select(glimpse.values, glimpse.count, 500) : NAN;
	*unit_ns = nearest_unit(sqrt(MIN_USUAL_NS * MAX_USUAL_NS) / usual, 1000,
	                        log10(MAX_USUAL_NS / MIN_USUAL_NS) / 2);
	layout->has_assumed_unit = true;
	if (*unit_ns > 0)
		return true;
	error_set(error, ERROR_INPUT,
	          "line %zu: the column \"%s\" names no unit, and its %s, such as %g, leave it open",
	          glimpse.first_line, layout->names.items[column], is_time ? "steps" : "values", usual);
	return error_hint(error, "give --unit ns, us, ms or s");
}

static double named_unit(const struct layout *layout, const struct glimpse *glimpse, int column)
{
	double unit_ns = 0;
	if (column < 0)
		return 0;
	if (glimpse->has_clock_times)
		return 1;
	if (glimpse->unit_ns > 0)
		return glimpse->unit_ns;
	layout_role_of(layout->keys.items[column], &unit_ns);
	return unit_ns > 0 ? unit_ns : layout_unit_of(layout->names.items[column]);
}

bool layout_find_units(struct layout *layout, const struct preview *preview, const struct log_hints *hints,
                       struct error *error)
{
	int interval = layout->columns[ROLE_INTERVAL];
	int time = layout->columns[ROLE_TIME];
	struct glimpse intervals = preview_glimpse(preview, layout, interval);
	struct glimpse times = preview_glimpse(preview, layout, time);
	double *unit_ns = &layout->interval_unit_ns;
	layout->has_clock_times = times.has_clock_times;
	layout->time_unit_ns = named_unit(layout, &times, time);
	/* Until it had a column of frame times, MangoHud's clock was in microseconds. */
	if (layout->tool == TOOL_MANGOHUD)
		layout->time_unit_ns = layout_has(layout, "frametime") ? 1 : 1e3;
	if (interval < 0) {
		if (hints->unit_ns > 0 && !times.has_clock_times)
			layout->time_unit_ns = hints->unit_ns;
		if (layout->time_unit_ns > 0 || layout->columns[ROLE_RATE] >= 0 ||
		    layout->tool == TOOL_NVIDIA_SMI)
			return true;
		return assume_unit(layout, times, time, &layout->time_unit_ns, error);
	}
	double per_step = usual_ratio(layout, preview, ROLE_TIME);
	if (hints->unit_ns > 0)
		*unit_ns = hints->unit_ns;
	else if (layout->tool == TOOL_PRESENTMON || layout->tool == TOOL_AFTERBURNER ||
	         layout->tool == TOOL_UNREAL)
		*unit_ns = 1e6;
	else
		*unit_ns = named_unit(layout, &intervals, interval);
	/* MangoHud has changed its unit under one header. */
	if (*unit_ns == 0)
		*unit_ns = nearest_unit(1e9 / usual_ratio(layout, preview, ROLE_RATE), 1000, 1);
	if (*unit_ns == 0)
		*unit_ns = nearest_unit(layout->time_unit_ns / per_step, 1000, UNIT_TOLERANCE);
	if (*unit_ns == 0 && !assume_unit(layout, intervals, interval, unit_ns, error))
		return false;
	double tick_ns = *unit_ns * per_step;
	/* PresentMon's times are in seconds, milliseconds or ticks of any length, whatever their name. */
	if (layout->tool == TOOL_PRESENTMON && !times.has_clock_times && per_step > 0) {
		double implied_ns = nearest_unit(tick_ns, 10, UNIT_TOLERANCE);
		if (implied_ns > 0)
			layout->time_unit_ns = implied_ns;
	} else if (layout->time_unit_ns == 0 && per_step > 0) {
		bool is_near_unit = nearest_unit(tick_ns, 1000, UNIT_TOLERANCE) > 0;
		layout->time_unit_ns = nearest_unit(is_near_unit ? tick_ns : tick_ns * 20, 1000, 1.5);
	}
	return true;
}
