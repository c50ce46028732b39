/* The rows of a log that is a table. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/logs/layout.h"

#define DAY_NS 86400e9
/* So that the difference of two cannot overflow. */
#define LATEST_TIME_NS 4e18

#define SUM_TOLERANCE 0.01
#define MIN_SUMMED_ROWS 10
#define CHECKED_LINES 100

struct reading {
	struct frame_log *log;
	struct layout layout;
	struct rows rows;
	size_t stream;
	struct text stream_key;   /* of the last row, as it was written */
	enum role first_key_role; /* ROLE_COUNT where all rows are of one stream */
	double day_ns, last_time_of_day_ns;
	/* These describe the rows so far, so that one that is cut off can be told from them. */
	size_t last_count, shortest_last_cell;
	bool is_cut;
	size_t row_count;
	double sum_ns; /* of their intervals */
	double periods_ns;
	bool is_in_other_table;
};

static inline struct cell_text cell(const struct reading *reading, enum role role)
{
	return rows_cell(&reading->rows, reading->layout.columns[role]);
}

/* A unit in the cell overrides the column's. */
static inline double time_in(const struct reading *reading, enum role role, double unit_ns)
{
	if (reading->layout.columns[role] < 0)
		return NAN;
	struct cell_text text = cell(reading, role);
	double value = cell_number_quickly(text, reading->layout.decimal_mark);
	double own_unit_ns = 0;
	if (isnan(value))
		value = (double)cell_number_slowly(text, reading->layout.decimal_mark, &own_unit_ns);
	return value * (own_unit_ns > 0 ? own_unit_ns : unit_ns);
}

static int64_t clock_time(struct reading *reading)
{
	double ns = cell_time_of_day(cell(reading, ROLE_TIME));
	if (isnan(ns))
		return INT64_MIN;
	reading->day_ns =
		fmin(reading->day_ns + (ns < reading->last_time_of_day_ns - DAY_NS / 2 ? DAY_NS : 0),
	             LATEST_TIME_NS);
	reading->last_time_of_day_ns = ns;
	return (int64_t)reading->day_ns + llround(ns);
}

static inline int64_t row_time(struct reading *reading)
{
	const struct layout *layout = &reading->layout;
	if (layout->has_clock_times)
		return clock_time(reading);
	if (layout->rates == RATES_OF_TIMED_PERIODS) {
		reading->periods_ns = fmin(reading->periods_ns + fmax(time_in(reading, ROLE_PERIOD, 1e3), 0),
		                           LATEST_TIME_NS);
		return (int64_t)reading->periods_ns;
	}
	double ns = layout->time_unit_ns > 0 ? time_in(reading, ROLE_TIME, layout->time_unit_ns) : NAN;
	if (!(fabs(ns) < LATEST_TIME_NS))
		return INT64_MIN;
	/* A double has too few digits for the nanoseconds since 1970. */
	if (fabs(ns) < 0x1p50 || layout->columns[ROLE_INTERVAL] >= 0)
		return (int64_t)(ns + 0.5);
	double unit_ns = 0;
	long double exact = cell_number_slowly(cell(reading, ROLE_TIME), layout->decimal_mark, &unit_ns);
	return llroundl(exact * (unit_ns > 0 ? unit_ns : layout->time_unit_ns));
}

static void describe_stream(struct reading *reading)
{
	const struct layout *layout = &reading->layout;
	struct stream *stream = &reading->log->run.streams.items[reading->stream];
	double pid = cell_number_of(cell(reading, ROLE_PROCESS), layout->decimal_mark);
	stream->pid = pid > 0 && pid <= INT32_MAX ? (int)pid : 0;
	struct cell_text application = cell(reading, ROLE_APPLICATION);
	stream->executable = cell_length(application) ? cell_copy(application) : NULL;
	if (layout->tool == TOOL_NVIDIA_SMI)
		stream->surfaces->renderer = string_copy(stream->executable);
	for (size_t i = 0; layout->tool != TOOL_TABLE && i < layout->facts.count; i++) {
		AUTO_FREE char *key =
			string_copy_part(layout->facts.items[i], strcspn(layout->facts.items[i], "="));
		log_note_fact(reading->log, stream->surfaces, key, layout->facts.items[i] + strlen(key) + 1);
	}
	for (size_t i = 0; layout->tool != TOOL_TABLE && i < layout->keys.count; i++) {
		AUTO_FREE char *value = cell_copy(rows_cell(&reading->rows, (int)i));
		/* "GPU #" has the key of "GPU". */
		if (!strchr(layout->names.items[i], '#'))
			log_note_fact(reading->log, stream->surfaces, layout->keys.items[i], value);
	}
}

static inline bool is_same_stream(const struct reading *reading)
{
	const char *known = reading->stream_key.data;
	const char *end = known + reading->stream_key.length;
	for (enum role role = reading->first_key_role; role < ROLE_COUNT; role++) {
		struct cell_text text = cell(reading, role);
		if ((size_t)(end - known) <= cell_length(text) || known[cell_length(text)] ||
		    memcmp(known, text.start, cell_length(text)) != 0)
			return false;
		known += cell_length(text) + 1;
	}
	return true;
}

static bool find_stream(struct reading *reading, struct error *error)
{
	struct text *key = &reading->stream_key;
	bool is_new = false;
	key->length = 0;
	for (enum role role = reading->first_key_role; role < ROLE_COUNT; role++) {
		text_add_part(key, cell(reading, role).start, cell_length(cell(reading, role)));
		text_add_char(key, '\0');
	}
	reading->stream = log_stream_of(reading->log, hash_bytes(key->data, key->length), &is_new);
	if (reading->stream == SIZE_MAX)
		return error_set(error, ERROR_INPUT, "line %zu: it has more than the limit of %d streams",
		                 reading->rows.line_number, STREAMS_MAX);
	if (is_new)
		describe_stream(reading);
	return true;
}

static void read_gauges(const struct reading *reading, struct sample *sample)
{
	for (const struct gauge_column *gauge = reading->layout.gauges;
	     gauge < reading->layout.gauges + reading->layout.gauge_count; gauge++) {
		struct cell_text text = rows_cell(&reading->rows, gauge->column);
		double *value = &sample->values[gauge->field];
		if (gauge->scale > 0)
			*value = cell_number_of(text, reading->layout.decimal_mark) * gauge->scale;
		else if (cell_is(text, "Active") || cell_is(text, "Not Active"))
			*value = fmax(*value, cell_is(text, "Active"));
	}
}

/* A dropped frame changes no display. Where a shown one lacks its interval, the times of showing give it. */
static inline void settle_display_time(const struct reading *reading, struct log_row *row)
{
	const struct layout *layout = &reading->layout;
	struct log_stream *stream = &reading->log->streams[reading->stream];
	double *display_ns = &row->notes[NOTE_DISPLAY_NS];
	if (row->notes[NOTE_DROPPED] > 0) {
		*display_ns = NAN;
		return;
	}
	double latency_ns = layout->has_start_times ? NAN : time_in(reading, ROLE_SHOWN, 1e6);
	bool has_time = row->time_ns != INT64_MIN && latency_ns > 0 && latency_ns < 1e9;
	int64_t shown_ns = has_time ? row->time_ns + (int64_t)latency_ns : 0;
	if (*display_ns == 0 && shown_ns && stream->last_shown_ns)
		*display_ns = (double)(shown_ns - stream->last_shown_ns);
	stream->last_shown_ns = shown_ns;
}

static inline bool is_unknown_type(struct cell_text type)
{
	return cell_length(type) == 0 || cell_is(type, "Unknown") || cell_is(type, "Unspecified") ||
	       cell_is(type, "NotSet") || cell_is(type, "NA");
}

static inline void read_presentation(const struct reading *reading, struct log_row *row)
{
	const int *columns = reading->layout.columns;
	row->present_ns = time_in(reading, ROLE_PRESENT, 1e6);
	row->notes[NOTE_DISPLAY_NS] = time_in(reading, ROLE_DISPLAY, 1e6);
	row->notes[NOTE_GPU_NS] = time_in(reading, ROLE_GPU, 1e6);
	if (columns[ROLE_WAIT] >= 0)
		row->interval_ns += time_in(reading, ROLE_WAIT, reading->layout.interval_unit_ns);
	if (columns[ROLE_DROPPED] >= 0) {
		double flag = time_in(reading, ROLE_DROPPED, 1);
		if (isnan(flag)) {
			struct cell_text word = cell(reading, ROLE_DROPPED);
			row->notes[NOTE_DROPPED] = cell_is(word, "true") || cell_is(word, "error");
		} else {
			row->notes[NOTE_DROPPED] = flag != 0;
		}
	} else if (columns[ROLE_SHOWN] >= 0) {
		row->notes[NOTE_DROPPED] = !(time_in(reading, ROLE_SHOWN, 1) > 0);
	}
	settle_display_time(reading, row);
	if (columns[ROLE_TYPE] >= 0) {
		struct cell_text type = cell(reading, ROLE_TYPE);
		bool is_rendered = cell_is(type, "Application") || cell_is(type, "Repeated");
		row->notes[NOTE_GENERATED] = !is_rendered && !is_unknown_type(type);
	}
}

static bool is_header_again(const struct reading *reading)
{
	const struct layout *layout = &reading->layout;
	struct cell_text first = rows_cell(&reading->rows, 0);
	if (layout->tool == TOOL_AFTERBURNER)
		return cell_is(first, "02") || cell_is(first, "2");
	return cell_is(first, layout->names.items[0]) && !(*first.start >= '0' && *first.start <= '9');
}

/* A tool that starts again starts another recording. The others repeat their header within one. */
static void begin_recording(struct reading *reading)
{
	struct layout *layout = &reading->layout;
	if (layout->tool == TOOL_AFTERBURNER)
		layout_read_header(layout, &reading->rows);
	if (layout->tool == TOOL_AFTERBURNER || layout->tool == TOOL_MANGOHUD ||
	    layout->tool == TOOL_PRESENTMON) {
		reading->log->recording++;
		reading->stream = SIZE_MAX;
	}
}

/* Whether a row that gave no interval is no frame's either: a header, a title, a total or a comment. */
static bool is_aside(struct reading *reading)
{
	const struct layout *layout = &reading->layout;
	if (is_header_again(reading)) {
		begin_recording(reading);
		return true;
	}
	if (layout->tool == TOOL_AFTERBURNER)
		return !cell_is(rows_cell(&reading->rows, 0), "80");
	if (layout->tool == TOOL_MANGOHUD)
		return isnan(time_in(reading, ROLE_RATE, 1)) && isnan(time_in(reading, ROLE_TIME, 1));
	if (reading->stream == SIZE_MAX && row_is_units(&reading->rows))
		return true;
	if (*reading->rows.line.start == '#' || *reading->rows.line.start == '/')
		return true;
	bool is_lone_cell = rows_filled(&reading->rows) == 1 && layout->names.count > 1;
	return is_lone_cell && isnan(cell_number_of(rows_cell(&reading->rows, 0), layout->decimal_mark));
}

/* Unreal ends with a row of facts: "[name],value,[name],value". An event's text may be in brackets too. */
static bool take_unreal_footer(struct reading *reading)
{
	const struct rows *rows = &reading->rows;
	size_t names = 0;
	for (int i = 0; i < (int)rows->count; i++)
		names += cell_length(rows_cell(rows, i)) > 0 && *rows_cell(rows, i).start == '[';
	bool begins_with_name = cell_length(rows_cell(rows, 0)) > 0 && *rows_cell(rows, 0).start == '[';
	if (names == 0 || (names == 1 && begins_with_name && cell_is_number(rows_cell(rows, 2))))
		return false;
	for (int i = 0; reading->stream != SIZE_MAX && i + 1 < (int)rows->count; i += 2) {
		AUTO_FREE char *key = cell_key(rows_cell(rows, i));
		AUTO_FREE char *value = cell_copy(rows_cell(rows, i + 1));
		log_note_fact(reading->log, reading->log->run.streams.items[reading->stream].surfaces, key,
		              value);
	}
	return true;
}

/* Rows belong to another table from that table's header until this table's header comes again. */
static bool is_in_other_table(struct reading *reading, bool has_interval)
{
	if (reading->is_in_other_table)
		reading->is_in_other_table =
			!is_header_again(reading) || layout_is_other_header(&reading->layout, &reading->rows);
	else if (!has_interval && reading->layout.tool == TOOL_TABLE && reading->row_count > 0)
		reading->is_in_other_table = layout_is_other_header(&reading->layout, &reading->rows);
	return reading->is_in_other_table;
}

/*
 * OCAT's first row has the machine's facts too, and Unreal's rows widen as each new statistic first appears.
 */
static bool may_be_wider(const struct layout *layout)
{
	return layout->tool == TOOL_UNREAL || string_equal(layout->tool_name, "OCAT");
}

/*
 * Returns whether the row is a spreadsheet's total, and no frame. It is one if its label says so ("Total",
 * "avg", "p99", "1% low"), or if it follows at least 10 rows and is within 1% of their sum. A row whose first
 * cell is a number is never one, so a long hitch is kept. Nor is a row of Unreal's, which starts with events.
 */
static bool is_total(const struct reading *reading, double interval_ns)
{
	struct cell_text first = rows_cell(&reading->rows, 0);
	bool is_number = cell_length(first) > 0 && (unsigned char)*first.start <= '9' &&
	                 (first.end[-1] <= '9' && first.end[-1] != '%');
	if (is_number || reading->layout.columns[ROLE_INTERVAL] == 0 || reading->layout.tool == TOOL_UNREAL)
		return false;
	if (!reading->layout.has_numbers_first && !strchr("tgsamp01", *first.start | ' '))
		return false;
	return cell_names_a_total(first) || (reading->row_count >= MIN_SUMMED_ROWS &&
	                                     fabs(interval_ns / reading->sum_ns - 1) < SUM_TOLERANCE);
}

/* A last line without its ending is whole unless it is shorter than the others were. */
static bool is_cut_off(const struct reading *reading)
{
	const struct rows *rows = &reading->rows;
	if (rows->is_whole)
		return false;
	return rows->input->is_cut || rows->count < reading->last_count ||
	       cell_length(rows_cell(rows, (int)rows->count - 1)) < reading->shortest_last_cell;
}

static bool refuse_width(const struct reading *reading, struct error *error)
{
	error_set(error, ERROR_INPUT, "line %zu has %zu cells, and the header %zu", reading->rows.line_number,
	          rows_filled(&reading->rows), reading->layout.names.count);
	if (reading->layout.separator == ',')
		error_hint(error,
		           "if commas both part the cells and mark the decimals, the numbers cannot be "
		           "told apart: save it with semicolons or points");
	return false;
}

/* With timestamps alone, a stream's first row only starts its clock. */
static bool take_step(struct reading *reading, struct log_row *row)
{
	struct log_stream *stream = &reading->log->streams[reading->stream];
	if (row->time_ns == INT64_MIN)
		return true;
	row->interval_ns = (double)(row->time_ns - stream->last_ns);
	/* After a clock that steps back, the steps count from where it now is. */
	if (stream->timed_rows == 0 || row->interval_ns < 0)
		stream->last_ns = row->time_ns;
	if (stream->timed_rows > 0)
		return true;
	stream->first_ns = row->time_ns;
	stream->timed_rows = 1;
	return false;
}

static bool read_row(struct reading *reading, struct error *error)
{
	const struct layout *layout = &reading->layout;
	struct frame_log *log = reading->log;
	struct log_row row = NO_LOG_ROW;
	double rate = log->has_rates ? time_in(reading, ROLE_RATE, 1) : NAN;
	if (!log->has_rates)
		row.interval_ns = time_in(reading, ROLE_INTERVAL, layout->interval_unit_ns);
	else if (rate == 0)
		row.interval_ns = 0;
	else
		row.interval_ns = 1e9 / rate;
	row.line = reading->rows.line_number;
	if (is_in_other_table(reading, !isnan(row.interval_ns)))
		return true;
	if (layout->tool == TOOL_UNREAL && take_unreal_footer(reading))
		return true;
	bool may_be_aside = isnan(row.interval_ns) || layout->tool == TOOL_AFTERBURNER;
	if (may_be_aside && is_aside(reading))
		return true;
	if (is_total(reading, row.interval_ns))
		return true;
	reading->row_count++;
	reading->sum_ns += row.interval_ns > 0 ? row.interval_ns : 0;
	reading->is_cut = is_cut_off(reading);
	if (reading->is_cut)
		return true;
	if (reading->rows.count > layout->names.count && rows_filled(&reading->rows) > layout->names.count &&
	    !may_be_wider(layout))
		return refuse_width(reading, error);
	reading->last_count = reading->rows.count;
	if (!isnan(row.interval_ns) || layout->columns[ROLE_INTERVAL] < 0) {
		size_t length = cell_length(rows_cell(&reading->rows, (int)reading->rows.count - 1));
		if (reading->shortest_last_cell == 0 || length < reading->shortest_last_cell)
			reading->shortest_last_cell = length;
	}
	if (reading->stream == SIZE_MAX || !is_same_stream(reading)) {
		if (!find_stream(reading, error))
			return false;
	}
	row.time_ns = row_time(reading);
	if (layout->tool == TOOL_PRESENTMON)
		read_presentation(reading, &row);
	else if (layout->tool == TOOL_UNREAL)
		row.notes[NOTE_GPU_NS] = time_in(reading, ROLE_GPU, 1e6);
	bool has_only_timestamps =
		layout->columns[ROLE_INTERVAL] < 0 && !log->has_rates && !log->has_no_frames;
	if (has_only_timestamps && !take_step(reading, &row))
		return true;
	bool has_start_time = layout->has_start_times && row.time_ns != INT64_MIN;
	if (has_start_time && row.interval_ns > 0 && row.interval_ns < 1e9)
		row.time_ns += (int64_t)row.interval_ns;
	int64_t time_ns = log_add_row(log, reading->stream, &row);
	if (layout->gauge_count == 0)
		return true;
	struct sample *sample = log_add_sample(&log->streams[reading->stream], time_ns);
	if (sample)
		read_gauges(reading, sample);
	return true;
}

static void prepare(struct reading *reading, const struct log_hints *hints)
{
	const struct layout *layout = &reading->layout;
	const int *columns = layout->columns;
	struct frame_log *log = reading->log;
	bool are_intervals = columns[ROLE_INTERVAL] >= 0;
	log->run.origin.tool = string_copy(layout->tool_name);
	log->has_rates = !are_intervals && columns[ROLE_RATE] >= 0;
	log->has_no_frames = !are_intervals && !log->has_rates &&
	                     (layout->tool == TOOL_NVIDIA_SMI || layout->tool == TOOL_AFTERBURNER);
	log->may_be_sampled = layout->tool != TOOL_PRESENTMON;
	log->rates = layout->rates;
	log->is_plain = layout->tool == TOOL_TABLE && !hints->column && hints->unit_ns == 0;
	log->has_only_times = !are_intervals && !log->has_rates;
	if (columns[ROLE_PROCESS] < 0 && columns[ROLE_CHAIN] >= 0)
		reading->first_key_role = ROLE_CHAIN;
	else if (columns[ROLE_PROCESS] >= 0 || columns[ROLE_APPLICATION] >= 0)
		reading->first_key_role = ROLE_APPLICATION;
	else
		reading->first_key_role = ROLE_COUNT;
	reading->rows.separator = layout->separator;
	if (layout->tool == TOOL_TABLE || hints->column) {
		size_t role = ROLE_TIME;
		if (are_intervals)
			role = ROLE_INTERVAL;
		else if (log->has_rates)
			role = ROLE_RATE;
		log->run.origin.column = string_copy(layout->names.items[columns[role]]);
	}
	if (layout->has_assumed_unit)
		finding_hint(findings_add(&log->run.causes, FINDING_UNIT_ASSUMED,
		                          "The column names no unit. It was read in units of %s, which gives "
		                          "a usual frame rate.",
		                          format_duration(are_intervals ? layout->interval_unit_ns
		                                                        : layout->time_unit_ns)
		                                  .text),
		             "--unit says which it is.");
}

bool log_read_table(struct input *input, const struct log_hints *hints, struct frame_log *log,
                    struct error *error)
{
	struct reading reading = {.log = log, .rows = {.input = input}, .stream = SIZE_MAX};
	bool is_read = layout_find(input, hints, &reading.layout, error);
	if (is_read)
		prepare(&reading, hints);
	while (is_read && rows_next(&reading.rows)) {
		if (reading.rows.line_number > reading.layout.header_line)
			is_read = read_row(&reading, error);
	}
	/* The layout is looked for in the file's start, which a line beyond the limit may fill. */
	while (!is_read && reading.stream == SIZE_MAX && reading.rows.line_number < CHECKED_LINES) {
		if (!rows_next(&reading.rows))
			break;
	}
	if (input->has_failed)
		*error = input->error;
	if (is_read && (reading.is_cut || input->is_cut))
		finding_hint(
			findings_add(&log->run.causes, FINDING_TRUNCATED,
		                     "The log is cut off in line %zu. This is what it holds up to there.",
		                     reading.rows.line_number),
			"Let the tool finish, or copy the file again.");
	log_close(log);
	layout_finish(&reading.layout);
	rows_finish(&reading.rows);
	text_finish(&reading.stream_key);
	return is_read && !input->has_failed;
}
