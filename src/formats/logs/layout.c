/* Learns from a table's first rows what its header does not say: what to read, and the decimal mark. */
#include "formats/logs/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/logs/preview.h"

enum {
	SEEN_BYTES = 1 << 18,
	MIN_RISING_ROWS = 8
};

/*
 * Returns whether a column rises like a clock. It accepts:
 *
 * - times of day;
 * - a column that never falls and rises at least 8 times, even if rows share a time;
 * - a column that rises in at least half of its rows, and more than 8 times as often as it falls.
 *
 * It rejects frame times, which fall about as often as they rise. A few of them may still pass by chance.
 */
static bool rises(const struct glimpse *glimpse)
{
	size_t falls = 0;
	size_t steps = 0;
	for (size_t i = 1; i < glimpse->count; i++) {
		falls += glimpse->values[i] < glimpse->values[i - 1];
		steps += glimpse->values[i] > glimpse->values[i - 1];
	}
	/* Several rows may share each time, as those of a monitor's counters do. */
	if (falls == 0 && steps >= MIN_RISING_ROWS)
		return true;
	return glimpse->has_clock_times ||
	       (steps > falls * MIN_RISING_ROWS && steps * 2 >= glimpse->count - 1);
}

static bool refuse_columns(const struct layout *layout, const char *cause, struct error *error)
{
	AUTO_FREE char *names = strings_join(&layout->names, ", ");
	error_set(error, ERROR_INPUT, "line %zu: %s", MAX(layout->header_line, 1), cause);
	return error_hint(error, "--column names the one with frame times or timestamps; there are: %.350s",
	                  names);
}

static bool take_asked_column(struct layout *layout, const struct preview *preview, const char *asked,
                              struct error *error)
{
	size_t column = 0;
	while (column < layout->names.count && !layout_is_asked_for(layout, column, asked))
		column++;
	if (column == layout->names.count && *asked && !asked[strspn(asked, "0123456789")])
		column = strtoul(asked, NULL, 10) - 1;
	AUTO_FREE char *cause = string_format("there is no column \"%s\"", asked);
	if (column >= layout->names.count)
		return refuse_columns(layout, cause, error);
	struct glimpse glimpse = preview_glimpse(preview, layout, (int)column);
	enum role role = layout_role_of(layout->keys.items[column], &(double){0});
	bool is_rate = (int)column == layout->columns[ROLE_RATE];
	bool may_be_time = role != ROLE_INTERVAL && !is_rate;
	bool is_convincing = role == ROLE_TIME || glimpse.count >= MIN_RISING_ROWS;
	bool is_time = may_be_time && is_convincing && rises(&glimpse);
	if ((int)column != layout->columns[ROLE_INTERVAL])
		layout->columns[ROLE_WAIT] = -1;
	layout->columns[ROLE_INTERVAL] = is_time || is_rate ? -1 : (int)column;
	if (is_time || layout->tool == TOOL_AFTERBURNER)
		layout->columns[ROLE_RATE] = is_rate ? (int)column : -1;
	if (is_time)
		layout->columns[ROLE_TIME] = (int)column;
	return true;
}

static bool refuse_summary(const struct layout *layout, struct error *error)
{
	bool is_frameviews = layout_has(layout, "logname");
	error_set(error, ERROR_INPUT,
	          "line %zu: this is a summary%s, with a row for each run and not for each frame",
	          MAX(layout->header_line, 1), is_frameviews ? " of FrameView's" : "");
	if (is_frameviews)
		return error_hint(error,
		                  "give the file that its column \"Log Name\" names, which ends in _Log.csv");
	return error_hint(error, "give the log that it was made from");
}

/* How many rows of the preview have a frame number that is `step` more than the one before. */
static size_t count_steps(const struct layout *layout, const struct preview *preview, double step)
{
	struct glimpse numbers = preview_glimpse(preview, layout, layout->columns[ROLE_COUNTER]);
	size_t steps = 0;
	for (size_t i = 1; i < numbers.count; i++)
		steps += numbers.values[i] == numbers.values[i - 1] + step;
	return steps;
}

static bool counts_frames(const struct layout *layout, const struct preview *preview)
{
	return layout->columns[ROLE_COUNTER] >= 0 && count_steps(layout, preview, 1) * 2 >= preview->count;
}

/*
 * Any monitor's rows have a "time" or "ms", so such a column alone does not show that rows are frames. They
 * count as frames if:
 *
 * - nothing else is logged, or the column's name starts with "present";
 * - there is a column of rates, and none of frame numbers;
 * - there are frame numbers, with a column of streams or rising by 1 in at least half of the rows.
 */
static bool times_are_of_frames(const struct layout *layout, const struct preview *preview, int column)
{
	const int *columns = layout->columns;
	size_t known = (columns[ROLE_INTERVAL] >= 0) + (columns[ROLE_TIME] >= 0) + (columns[ROLE_RATE] >= 0) +
	               (columns[ROLE_CHAIN] >= 0);
	if (layout->keys.count <= known || string_starts_with(layout->keys.items[column], "present"))
		return true;
	if (columns[ROLE_COUNTER] < 0)
		return columns[ROLE_RATE] >= 0;
	return columns[ROLE_CHAIN] >= 0 || counts_frames(layout, preview);
}

/* Returns a column whose words are all different, as where rows are scenes or benchmarks; or -1. */
static int column_of_titles(const struct layout *layout, const struct preview *preview)
{
	for (int column = 0; column < (int)layout->keys.count; column++) {
		struct strings titles = {0};
		for (size_t row = 0; row < preview->count; row++) {
			const char *title = preview_cell(preview, row, column).start;
			if (isalpha((unsigned char)*title) && !strings_contain(&titles, title))
				strings_add(&titles, title);
		}
		bool are_titles = titles.count == preview->count && titles.count > 1 &&
		                  preview_glimpse(preview, layout, column).count == 0;
		strings_finish(&titles);
		if (are_titles)
			return column;
	}
	return -1;
}

/*
 * Refuses a plain table whose rows are not frames: one of a single stream where more than a third of the rows
 * repeat a frame number, a summary with a title in each row, or a monitor's log with a vague column of times.
 */
static bool check_rows_are_frames(const struct layout *layout, const struct preview *preview, bool is_vague,
                                  struct error *error)
{
	const int *columns = layout->columns;
	int column = columns[columns[ROLE_INTERVAL] >= 0 ? ROLE_INTERVAL : ROLE_TIME];
	if (columns[ROLE_COUNTER] >= 0 && columns[ROLE_CHAIN] < 0 &&
	    count_steps(layout, preview, 0) * 3 > preview->count)
		return refuse_columns(layout, "each frame has several rows", error);
	if (columns[ROLE_COUNTER] < 0 && columns[ROLE_TIME] < 0 && column_of_titles(layout, preview) >= 0)
		return refuse_summary(layout, error);
	if (columns[ROLE_INTERVAL] < 0 && columns[ROLE_RATE] >= 0)
		return true;
	bool needs_evidence = is_vague || columns[ROLE_INTERVAL] < 0;
	if (needs_evidence && column >= 0 && !times_are_of_frames(layout, preview, column))
		return refuse_columns(layout, "the rows have times, but nothing says that each is a frame",
		                      error);
	return true;
}

/* Mesa's overlay writes a row for each period of fps_sampling_period. If that is 0, each holds one frame. */
static void choose_mesa_columns(struct layout *layout, const struct preview *preview)
{
	struct glimpse rates = preview_glimpse(preview, layout, layout->columns[ROLE_RATE]);
	struct glimpse periods_us = preview_glimpse(preview, layout, layout->columns[ROLE_PERIOD]);
	double max_frames = 0;
	for (size_t i = 0; i < MIN(rates.count, periods_us.count); i++)
		max_frames = fmax(max_frames, round(rates.values[i] * periods_us.values[i] / 1e6));
	if (max_frames > 1)
		layout->rates = RATES_OF_TIMED_PERIODS;
	else
		layout->columns[ROLE_INTERVAL] = layout->columns[ROLE_PERIOD];
}

static bool choose_plain_columns(struct layout *layout, const struct preview *preview,
                                 const struct log_hints *hints, struct error *error)
{
	int *columns = layout->columns;
	int rival = -1;
	int vague = -1;
	for (int i = 0; i < (int)layout->keys.count; i++) {
		enum role role = layout_role_of(layout->keys.items[i], &(double){0});
		struct glimpse glimpse = preview_glimpse(preview, layout, i);
		if (glimpse.count == 0)
			role = ROLE_COUNT;
		else if (layout->keys.count == 1 && role == ROLE_COUNT && columns[ROLE_RATE] < 0)
			role = ROLE_TIME;
		/* A column named "time" may hold timestamps or frame times. If several do not rise, none is
		 * taken. */
		if (role == ROLE_TIME && !rises(&glimpse) && !strstr(layout->keys.items[i], "stamp"))
			vague = vague == -1 ? i : -2;
		else if (role == ROLE_INTERVAL && columns[role] >= 0)
			rival = i;
		else if (role != ROLE_COUNT && columns[role] < 0)
			columns[role] = i;
	}
	if (hints->column)
		return take_asked_column(layout, preview, hints->column, error);
	if (layout_has(layout, "avgfps averagefps fpsavg meanfps 1lowfps") && columns[ROLE_COUNTER] < 0 &&
	    !layout_has(layout, "frametime frametimems"))
		return refuse_summary(layout, error);
	if (rival >= 0) {
		AUTO_FREE char *cause = string_format("both \"%s\" and \"%s\" could be the frame time",
		                                      layout->names.items[columns[ROLE_INTERVAL]],
		                                      layout->names.items[rival]);
		return refuse_columns(layout, cause, error);
	}
	if (columns[ROLE_INTERVAL] < 0 && vague >= 0 &&
	    (columns[ROLE_TIME] < 0 || !string_starts_with(layout->keys.items[vague], "present")))
		columns[ROLE_INTERVAL] = vague;
	if (columns[ROLE_INTERVAL] < 0 && columns[ROLE_RATE] < 0 && columns[ROLE_TIME] < 0)
		return refuse_columns(layout, "no column is named like a frame time or a timestamp", error);
	bool is_vague = columns[ROLE_INTERVAL] == vague ||
	                (columns[ROLE_INTERVAL] >= 0 &&
	                 string_starts_with(layout->keys.items[columns[ROLE_INTERVAL]], "duration"));
	return check_rows_are_frames(layout, preview, is_vague, error);
}

/* Gathers evidence of the decimal mark from a known tool's columns, or from all of a plain table's. */
static struct mark_evidence weigh_marks(const struct layout *layout, const struct preview *preview)
{
	struct mark_evidence evidence = {0};
	for (size_t row = 0; row < preview->count; row++) {
		for (size_t role = 0; layout->tool != TOOL_TABLE && role <= ROLE_GPU; role++)
			mark_evidence_add(&evidence, preview_cell(preview, row, layout->columns[role]));
		for (size_t i = 0; i < layout->gauge_count; i++)
			mark_evidence_add(&evidence, preview_cell(preview, row, layout->gauges[i].column));
		for (int i = 0; layout->tool == TOOL_TABLE && i < (int)layout->keys.count; i++) {
			if (cell_is_number(preview_cell(preview, row, i)))
				mark_evidence_add(&evidence, preview_cell(preview, row, i));
		}
	}
	return evidence;
}

/* "16,667" is a fraction where the unit is large, and may be thousands where it is small. */
static bool check_mark(const struct layout *layout, const struct preview *preview, int column,
                       struct error *error)
{
	double unit_ns =
		column == layout->columns[ROLE_INTERVAL] ? layout->interval_unit_ns : layout->time_unit_ns;
	bool is_doubtful = layout->decimal_mark == ',' || layout->separator == ';';
	bool has_small_unit = unit_ns < 1e6 && !layout->has_assumed_unit;
	if (!is_doubtful || !has_small_unit || layout->tool != TOOL_TABLE)
		return true;
	for (size_t row = 0; row < preview->count; row++) {
		struct cell_text cell = preview_cell(preview, row, column);
		if (!memchr(cell.start, layout->decimal_mark, cell_length(cell)) || layout->has_clock_times)
			continue;
		error_set(error, ERROR_INPUT,
		          "line %zu: in \"%s\", the mark could be a decimal one or part thousands",
		          preview->lines[row], cell.start);
		return error_hint(error,
		                  "say which is the decimal mark, with --decimal point or --decimal comma");
	}
	return true;
}

static bool learn(struct layout *layout, const struct preview *preview, const struct log_hints *hints,
                  struct error *error)
{
	struct mark_evidence marks = weigh_marks(layout, preview);
	bool is_comma =
		marks.for_comma != marks.for_point ? marks.for_comma : marks.has_comma && !marks.has_point;
	char mark = 0;
	if (hints->decimal_mark)
		mark = hints->decimal_mark;
	else if (is_comma)
		mark = ',';
	else
		mark = '.';
	layout->decimal_mark = mark;
	layout->has_numbers_first =
		layout->tool == TOOL_TABLE && preview_glimpse(preview, layout, 0).count * 2 > preview->count;
	layout->rates = layout->tool == TOOL_TABLE ? hints->rates : RATES_OF_PERIODS;
	if (layout->rates == RATES_UNKNOWN && counts_frames(layout, preview))
		layout->rates = RATES_OF_FRAMES;
	if (layout->tool == TOOL_MESA)
		choose_mesa_columns(layout, preview);
	if (layout->tool == TOOL_TABLE) {
		if (!choose_plain_columns(layout, preview, hints, error))
			return false;
	} else if (hints->column) {
		if (!take_asked_column(layout, preview, hints->column, error))
			return false;
	}
	if (!layout_find_units(layout, preview, hints, error))
		return false;
	if (hints->decimal_mark || marks.for_comma || marks.for_point)
		return true;
	int column = layout->columns[layout->columns[ROLE_INTERVAL] >= 0 ? ROLE_INTERVAL : ROLE_TIME];
	return check_mark(layout, preview, column, error);
}

bool layout_find(struct input *input, const struct log_hints *hints, struct layout *layout,
                 struct error *error)
{
	AUTO_FREE struct preview *preview = memory_zeroed(1, sizeof(*preview));
	*layout = (struct layout){0};
	input_need(input, SEEN_BYTES);
	bool is_found = preview_take(preview, input, hints, layout, error);
	if (is_found)
		is_found = learn(layout, preview, hints, error);
	preview_finish(preview);
	return is_found;
}

void layout_finish(struct layout *layout)
{
	strings_finish(&layout->names);
	strings_finish(&layout->keys);
	strings_finish(&layout->facts);
}
