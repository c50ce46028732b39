/* Finds the header among a file's first lines, and learns from the rows after it what the header does not
 * say. */
#include "formats/logs/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/words.h"
#include "stats/summary.h"

/* A frame time without a unit is taken in the one that gives from 20 to 500 frames a second. */
#define SHORTEST_USUAL_NS 2e6
#define LONGEST_USUAL_NS 5e7
/* In powers of ten: how near a ratio must be to a unit. */
#define UNIT_TOLERANCE 0.1

enum {
	SEEN_BYTES = 1 << 18,
	MOST_TITLE_LINES = 500,
	SEEN_ROWS = 200,
	LEAST_RISING_ROWS = 8
};

/* A column of the first rows. */
struct glimpse {
	double values[SEEN_ROWS];
	size_t count;
	double unit_ns; /* written in its cells */
	bool has_clock_times;
	size_t first_line;
};

/* The start of the file, as its cells. */
struct preview {
	struct strings rows[SEEN_ROWS];
	size_t lines[SEEN_ROWS];
	size_t count;
};

static struct cell_text cell_of(const char *text)
{
	return (struct cell_text){text, text + strlen(text)};
}

static struct cell_text preview_cell(const struct preview *preview, size_t row, int column)
{
	return cell_of((size_t)column < preview->rows[row].count ? preview->rows[row].items[column] : "");
}

static bool is_number(struct cell_text cell)
{
	return !isnan(cell_number_of(cell, '.')) || !isnan(cell_number_of(cell, ',')) ||
	       !isnan(cell_time_of_day(cell));
}

static size_t count_numbers(const struct rows *rows)
{
	size_t count = 0;
	for (size_t i = 0; i < rows->count; i++)
		count += is_number(rows_cell(rows, (int)i));
	return count;
}

/* CapFrameX's //Key=value, MangoHud's two lines of names and values, and Afterburner's line with the GPU. */
static void note_title(struct rows *rows, struct strings *names, struct strings *facts)
{
	for (const char *separator = ",;\t"; *separator && rows->count == 1; separator++)
		rows_cut(rows, *separator);
	AUTO_FREE char *first = cell_copy(rows_cell(rows, 0));
	AUTO_FREE char *key = cell_key((struct cell_text){first, first + strcspn(first, "=")});
	AUTO_FREE char *third = cell_copy(rows_cell(rows, 2));
	if (string_starts_with(first, "//") && strchr(first, '='))
		strings_add_owned(
			facts,
			string_format("%s%s",
		                      string_ends_with(first, "#") || strstr(first, "#=") ? "count" : key,
		                      strchr(first, '=')));
	if ((string_equal(key, "01") || string_equal(key, "1")) && *third)
		strings_add_owned(facts, string_format("gpu=%s", third));
	for (size_t i = 0; i < names->count && rows_filled(rows) <= names->count; i++) {
		AUTO_FREE char *value = cell_copy(rows_cell(rows, (int)i));
		strings_add_owned(facts, string_format("%s=%s", names->items[i], value));
	}
	strings_finish(names);
	for (size_t i = 0; string_equal(key, "os") && i < rows->count; i++)
		strings_add_owned(names, cell_key(rows_cell(rows, (int)i)));
}

static bool is_asked_for(const struct layout *layout, size_t column, const char *asked)
{
	AUTO_FREE char *key = cell_key(cell_of(asked));
	return string_equal(layout->names.items[column], asked) ||
	       (*key && string_equal(layout->keys.items[column], key));
}

static bool names_a_time(const struct layout *layout, const struct log_hints *hints)
{
	for (size_t i = 0; i < layout->keys.count; i++) {
		if (hints->column ? is_asked_for(layout, i, hints->column)
		                  : layout_role_of(layout->keys.items[i], &(double){0}) != ROLE_COUNT ||
		                            (int)i == layout->columns[ROLE_RATE])
			return true;
	}
	return false;
}

/* The one that gives most cells; blanks only where nothing else parts it. */
static char likeliest_separator(struct rows *rows)
{
	char best = 0;
	size_t most = 1;
	for (const char *separator = "\t;|,"; *separator; separator++) {
		rows_cut(rows, *separator);
		bool is_decimal = *separator == ',' && count_numbers(rows) == rows->count &&
		                  (best || (rows->count == 2 &&
		                            !memchr(rows->line.start, '"', cell_length(rows->line)) &&
		                            !memchr(rows->line.start, '.', cell_length(rows->line))));
		best = (char)(rows->count > most && !is_decimal ? *separator : best);
		most = best == *separator ? rows->count : most;
	}
	return best;
}

struct search {
	struct rows rows;
	size_t line; /* of the best header so far; 0 for none */
	char separator;
	size_t numbers_line; /* the first that has only numbers */
	char numbers_separator;
	size_t last_words_line;
	char last_words_separator;
};

/* A known tool's header wins at once. Otherwise it is the last line that names a time before the numbers
 * begin. */
static bool consider(struct search *search, const struct log_hints *hints, struct layout *layout)
{
	struct rows *rows = &search->rows;
	char separator = likeliest_separator(rows);
	rows_cut(rows, separator);
	if (layout_read_header(layout, rows))
		return true;
	if ((search->line || search->last_words_line) && row_is_units(rows))
		return false;
	bool names_one = names_a_time(layout, hints);
	if (!separator && !names_one) {
		rows_cut(rows, separator = ' ');
		layout_read_header(layout, rows);
		names_one = names_a_time(layout, hints);
	}
	size_t numbers = count_numbers(rows);
	if (search->numbers_line && search->line)
		return false;
	if (names_one && numbers == 0) {
		search->line = rows->line_number;
		search->separator = separator;
		search->numbers_line = 0;
	} else if (!search->numbers_line && (search->line ? numbers > 0 : numbers * 2 >= rows_filled(rows))) {
		search->numbers_line = rows->line_number;
		search->numbers_separator = (char)(rows->count > 1 ? separator : 0);
	} else if (!search->numbers_line && numbers == 0) {
		search->last_words_line = rows->line_number;
		search->last_words_separator = separator;
	}
	return false;
}

static void take_units(const struct rows *rows, struct layout *layout)
{
	for (size_t i = 0; i < layout->names.count; i++) {
		AUTO_FREE char *unit = cell_key(rows_cell(rows, (int)i));
		AUTO_FREE char *name = string_format("%s (%s)", layout->names.items[i], unit);
		if (time_unit_ns(unit) > 0 && layout_unit_of(layout->names.items[i]) == 0)
			string_replace(&layout->names.items[i], name);
	}
}

static void take_preview(struct rows *rows, struct layout *layout, bool is_all, struct preview *preview)
{
	while (preview->count < SEEN_ROWS && rows_next(rows) &&
	       (rows->is_whole || (is_all && preview->count == 0))) {
		if (preview->count == 0 && layout->tool == TOOL_TABLE && row_is_units(rows))
			take_units(rows, layout);
		if (rows->line_number <= layout->header_line || cell_names_a_total(rows_cell(rows, 0)) ||
		    (layout->tool == TOOL_AFTERBURNER && !cell_is(rows_cell(rows, 0), "80")) ||
		    count_numbers(rows) == 0)
			continue;
		preview->lines[preview->count] = rows->line_number;
		for (size_t i = 0; i < rows->count; i++)
			strings_add_owned(&preview->rows[preview->count], cell_copy(rows_cell(rows, (int)i)));
		preview->count++;
	}
}

static void restart(struct rows *rows, const struct input *input, char separator)
{
	input_destroy(rows->input);
	rows_finish(rows);
	*rows = (struct rows){input_of_bytes(input->next, input_length(input)), separator};
}

/* Leaves the rows after the header. Columns without names get their numbers. */
static void settle_for_plain(struct search *search, const struct input *input, struct layout *layout)
{
	struct rows *rows = &search->rows;
	size_t line = search->line              ? search->line
	              : search->last_words_line ? search->last_words_line
	                                        : search->numbers_line;
	/* A header of several words over one column of numbers is one name. */
	char separator =
		(char)(search->line                ? search->separator
	               : search->numbers_separator ? (search->last_words_line ? search->last_words_separator
	                                                                      : search->numbers_separator)
	                                           : 0);
	restart(rows, input, (char)(separator == ' ' && !search->numbers_separator ? 0 : separator));
	while (rows->line_number < line && rows_next(rows))
		continue;
	layout_read_header(layout, rows);
	if (line != search->numbers_line)
		return;
	for (size_t i = 0; i < layout->names.count; i++) {
		free(layout->names.items[i]);
		layout->names.items[i] = string_format("%zu", i + 1);
		string_replace(&layout->keys.items[i], layout->names.items[i]);
	}
	layout->header_line = line - 1;
	restart(rows, input, layout->separator);
}

static bool find_header(struct input *input, const struct log_hints *hints, struct layout *layout,
                        struct preview *preview, struct error *error)
{
	struct search search = {0};
	struct strings names = {0};
	bool is_known = false;
	restart(&search.rows, input, 0);
	while (!is_known && search.rows.line_number < MOST_TITLE_LINES && rows_next(&search.rows)) {
		is_known = consider(&search, hints, layout);
		if (!is_known) {
			rows_cut(&search.rows, 0);
			note_title(&search.rows, &names, &layout->facts);
		}
	}
	bool is_found = is_known || search.numbers_line;
	if (is_found && !is_known)
		settle_for_plain(&search, input, layout);
	if (is_found)
		take_preview(&search.rows, layout, input->is_over, preview);
	input_destroy(search.rows.input);
	rows_finish(&search.rows);
	strings_finish(&names);
	if (!is_found)
		error_set(error, ERROR_INPUT,
		          search.line
		                  ? "it has a header, and no row of numbers"
		                  : "this is no result or log that framelab knows, and no table of numbers");
	return is_found &&
	       (preview->count > 0 ||
	        error_set(error, ERROR_INPUT, "it has a header in line %zu, and no row of numbers",
	                  layout->header_line));
}

static struct glimpse glimpse_of(const struct preview *preview, const struct layout *layout, int column)
{
	struct glimpse glimpse = {.first_line = preview->lines[0]};
	for (size_t row = 0; row < preview->count; row++) {
		struct cell_text cell = preview_cell(preview, row, column);
		double unit_ns = 0;
		double value = (double)cell_number_slowly(cell, layout->decimal_mark, &unit_ns);
		glimpse.has_clock_times |= isnan(value) && !isnan(cell_time_of_day(cell));
		glimpse.unit_ns = glimpse.unit_ns > 0 ? glimpse.unit_ns : unit_ns;
		glimpse.values[glimpse.count] = isnan(value) ? cell_time_of_day(cell) : value;
		glimpse.count += !isnan(glimpse.values[glimpse.count]);
	}
	return glimpse;
}

/* Whether it rises like a clock. So may a few frame times, by chance. */
static bool rises(const struct glimpse *glimpse)
{
	size_t falls = 0;
	size_t steps = 0;
	for (size_t i = 1; i < glimpse->count; i++) {
		falls += glimpse->values[i] < glimpse->values[i - 1];
		steps += glimpse->values[i] > glimpse->values[i - 1];
	}
	return glimpse->has_clock_times ||
	       (steps > falls * LEAST_RISING_ROWS && steps * 2 >= glimpse->count - 1);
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
	while (column < layout->names.count && !is_asked_for(layout, column, asked))
		column++;
	if (column == layout->names.count && *asked && !asked[strspn(asked, "0123456789")])
		column = strtoul(asked, NULL, 10) - 1;
	AUTO_FREE char *cause = string_format("there is no column \"%s\"", asked);
	if (column >= layout->names.count)
		return refuse_columns(layout, cause, error);
	struct glimpse glimpse = glimpse_of(preview, layout, (int)column);
	enum role role = layout_role_of(layout->keys.items[column], &(double){0});
	bool is_rate = (int)column == layout->columns[ROLE_RATE];
	bool is_time = role != ROLE_INTERVAL && !is_rate && rises(&glimpse) &&
	               (role == ROLE_TIME || glimpse.count >= LEAST_RISING_ROWS);
	if ((int)column != layout->columns[ROLE_INTERVAL])
		layout->columns[ROLE_WAIT] = -1;
	layout->columns[ROLE_INTERVAL] = is_time || is_rate ? -1 : (int)column;
	layout->columns[ROLE_RATE] = is_time || layout->tool == TOOL_AFTERBURNER
	                                     ? (is_rate ? (int)column : -1)
	                                     : layout->columns[ROLE_RATE];
	if (is_time)
		layout->columns[ROLE_TIME] = (int)column;
	return true;
}

static bool choose_plain_columns(struct layout *layout, const struct preview *preview,
                                 const struct log_hints *hints, struct error *error)
{
	int *columns = layout->columns;
	int rival = -1;
	int vague = -1;
	for (int i = 0; i < (int)layout->keys.count; i++) {
		enum role role = layout_role_of(layout->keys.items[i], &(double){0});
		struct glimpse glimpse = glimpse_of(preview, layout, i);
		role = glimpse.count == 0                                                        ? ROLE_COUNT
		       : layout->keys.count == 1 && role == ROLE_COUNT && columns[ROLE_RATE] < 0 ? ROLE_TIME
		                                                                                 : role;
		/* "time" may be either. */
		if (role == ROLE_TIME && !rises(&glimpse))
			vague = vague == -1 ? i : -2;
		else if (role == ROLE_INTERVAL && columns[role] >= 0)
			rival = i;
		else if (role != ROLE_COUNT && columns[role] < 0)
			columns[role] = i;
	}
	if (hints->column)
		return take_asked_column(layout, preview, hints->column, error);
	if (rival >= 0) {
		AUTO_FREE char *cause = string_format("both \"%s\" and \"%s\" could be the frame time",
		                                      layout->names.items[columns[ROLE_INTERVAL]],
		                                      layout->names.items[rival]);
		return refuse_columns(layout, cause, error);
	}
	if (columns[ROLE_INTERVAL] < 0 && vague >= 0 &&
	    (columns[ROLE_TIME] < 0 || !string_starts_with(layout->keys.items[vague], "present")))
		columns[ROLE_INTERVAL] = vague;
	return columns[ROLE_INTERVAL] >= 0 || columns[ROLE_TIME] >= 0 || columns[ROLE_RATE] >= 0 ||
	       refuse_columns(layout, "no column is named like a frame time or a timestamp", error);
}

/* Of the columns that are read, or where there are none yet, of all. */
static struct mark_evidence weigh_marks(const struct layout *layout, const struct preview *preview)
{
	struct mark_evidence evidence = {0};
	for (size_t row = 0; row < preview->count; row++) {
		for (size_t role = 0; layout->tool != TOOL_TABLE && role <= ROLE_GPU; role++)
			mark_evidence_add(&evidence, preview_cell(preview, row, layout->columns[role]));
		for (size_t i = 0; i < layout->gauge_count; i++)
			mark_evidence_add(&evidence, preview_cell(preview, row, layout->gauges[i].column));
		for (int i = 0; layout->tool == TOOL_TABLE && i < (int)layout->keys.count; i++) {
			if (is_number(preview_cell(preview, row, i)))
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
	for (size_t row = 0; is_doubtful && unit_ns < 1e6 && layout->tool == TOOL_TABLE &&
	                     !layout->has_assumed_unit && row < preview->count;
	     row++) {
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
		ratios[count] =
			other == ROLE_RATE ? interval * value
			: follows          ? interval / (value - cell_number_of(preview_cell(preview, row - 1,
		                                                                             layout->columns[other]),
		                                                                layout->decimal_mark))
					   : NAN;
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

static bool assume_unit(struct layout *layout, struct glimpse glimpse, int column, double *unit_ns,
                        struct error *error)
{
	bool is_time = column == layout->columns[ROLE_TIME];
	for (size_t i = 0; is_time && i + 1 < glimpse.count; i++)
		glimpse.values[i] = glimpse.values[i + 1] - glimpse.values[i];
	glimpse.count -= is_time && glimpse.count > 0;
	double usual = glimpse.count ? summary_select(glimpse.values, glimpse.count, 500) : NAN;
	*unit_ns = nearest_unit(sqrt(SHORTEST_USUAL_NS * LONGEST_USUAL_NS) / usual, 1000,
	                        log10(LONGEST_USUAL_NS / SHORTEST_USUAL_NS) / 2);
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
	if (column < 0 || glimpse->has_clock_times || glimpse->unit_ns > 0)
		return column < 0 ? 0 : glimpse->has_clock_times ? 1 : glimpse->unit_ns;
	layout_role_of(layout->keys.items[column], &unit_ns);
	return unit_ns > 0 ? unit_ns : layout_unit_of(layout->names.items[column]);
}

static bool find_units(struct layout *layout, const struct preview *preview, const struct log_hints *hints,
                       struct error *error)
{
	int interval = layout->columns[ROLE_INTERVAL];
	int time = layout->columns[ROLE_TIME];
	struct glimpse intervals = glimpse_of(preview, layout, interval);
	struct glimpse times = glimpse_of(preview, layout, time);
	double *unit_ns = &layout->interval_unit_ns;
	layout->has_clock_times = times.has_clock_times;
	layout->time_unit_ns = layout->tool == TOOL_MANGOHUD ? 1 : named_unit(layout, &times, time);
	if (interval < 0) {
		layout->time_unit_ns =
			hints->unit_ns > 0 && !times.has_clock_times ? hints->unit_ns : layout->time_unit_ns;
		return layout->time_unit_ns > 0 || layout->columns[ROLE_RATE] >= 0 ||
		       layout->tool == TOOL_NVIDIA_SMI ||
		       assume_unit(layout, times, time, &layout->time_unit_ns, error);
	}
	double per_step = usual_ratio(layout, preview, ROLE_TIME);
	*unit_ns = hints->unit_ns > 0 ? hints->unit_ns
	           : layout->tool == TOOL_PRESENTMON || layout->tool == TOOL_AFTERBURNER
	                   ? 1e6
	                   : named_unit(layout, &intervals, interval);
	/* MangoHud has changed its unit under one header. */
	if (*unit_ns == 0)
		*unit_ns = nearest_unit(1e9 / usual_ratio(layout, preview, ROLE_RATE), 1000, 1);
	if (*unit_ns == 0)
		*unit_ns = nearest_unit(layout->time_unit_ns / per_step, 1000, UNIT_TOLERANCE);
	if (*unit_ns == 0 && !assume_unit(layout, intervals, interval, unit_ns, error))
		return false;
	/* PresentMon's times are in seconds, milliseconds or ticks of any length, whatever their name. */
	if (layout->tool == TOOL_PRESENTMON && !times.has_clock_times && per_step > 0)
		layout->time_unit_ns = nearest_unit(*unit_ns * per_step, 10, UNIT_TOLERANCE) > 0
		                               ? nearest_unit(*unit_ns * per_step, 10, UNIT_TOLERANCE)
		                               : layout->time_unit_ns;
	else if (layout->time_unit_ns == 0 && per_step > 0)
		layout->time_unit_ns = nearest_unit(
			*unit_ns * per_step *
				(nearest_unit(*unit_ns * per_step, 1000, UNIT_TOLERANCE) > 0 ? 1 : 20),
			1000, 1.5);
	return true;
}

static bool learn(struct layout *layout, const struct preview *preview, const struct log_hints *hints,
                  struct error *error)
{
	struct mark_evidence marks = weigh_marks(layout, preview);
	bool is_comma =
		marks.for_comma != marks.for_point ? marks.for_comma : marks.has_comma && !marks.has_point;
	layout->decimal_mark = (char)(hints->decimal_mark ? hints->decimal_mark : is_comma ? ',' : '.');
	layout->has_numbers_first =
		layout->tool == TOOL_TABLE && glimpse_of(preview, layout, 0).count * 2 > preview->count;
	if (!(layout->tool == TOOL_TABLE
	              ? choose_plain_columns(layout, preview, hints, error)
	              : !hints->column || take_asked_column(layout, preview, hints->column, error)) ||
	    !find_units(layout, preview, hints, error))
		return false;
	int column = layout->columns[layout->columns[ROLE_INTERVAL] >= 0 ? ROLE_INTERVAL : ROLE_TIME];
	return hints->decimal_mark || marks.for_comma || marks.for_point ||
	       check_mark(layout, preview, column, error);
}

bool layout_find(struct input *input, const struct log_hints *hints, struct layout *layout,
                 struct error *error)
{
	AUTO_FREE struct preview *preview = memory_zeroed(1, sizeof(*preview));
	*layout = (struct layout){0};
	input_need(input, SEEN_BYTES);
	bool is_found =
		find_header(input, hints, layout, preview, error) && learn(layout, preview, hints, error);
	for (size_t i = 0; i < preview->count; i++)
		strings_finish(&preview->rows[i]);
	return is_found;
}

void layout_finish(struct layout *layout)
{
	strings_finish(&layout->names);
	strings_finish(&layout->keys);
	strings_finish(&layout->facts);
}
