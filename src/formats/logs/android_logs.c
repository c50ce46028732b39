/* What Android's dumpsys prints about frames. All times are nanoseconds of one clock. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "formats/logs/cells.h"
#include "formats/logs/log.h"

/* A view draws only when it has changed. If nothing was under way for this long, the app was idle and not
 * slow. */
#define IDLE_NS (100 * MILLISECOND_NS)
#define MIN_REFRESH_PERIOD_NS MILLISECOND_NS

enum {
	LATENCY_COLUMNS = 3 /* the desired present, the actual one, and when the frame was ready */
};

/* Returns -1 for what is not a time, for a slot that is not in use yet, and for a pending fence. */
static int64_t time_of(struct cell_text cell)
{
	double unit_ns = 0;
	long double value = cell_number_slowly(cell, '.', &unit_ns);
	return value > 0 && value < (long double)INT64_MAX / 2 ? (int64_t)value : -1;
}

static void cut_at_any_separator(struct rows *rows)
{
	AUTO_FREE char *line = cell_copy(rows->line);
	const char *separator = strpbrk(line, ",;");
	char cut_at = 0;
	if (separator)
		cut_at = *separator;
	else if (strchr(line, '\t'))
		cut_at = '\t';
	else
		cut_at = ' ';
	rows_cut(rows, cut_at);
}

/* The dump has the refresh period alone in a line, and then rows of three times. */
static bool begins_like_latency_dump(struct rows *rows)
{
	if (!rows_next(rows))
		return false;
	cut_at_any_separator(rows);
	int64_t period_ns = time_of(rows_cell(rows, 0));
	if (rows_filled(rows) != 1 || period_ns < MIN_REFRESH_PERIOD_NS || period_ns > SECOND_NS)
		return false;
	if (!rows_next(rows))
		return false;
	cut_at_any_separator(rows);
	return rows_filled(rows) == LATENCY_COLUMNS && cell_is_number(rows_cell(rows, 1));
}

static bool is_latency_dump(const struct input *input)
{
	struct rows rows = {.input = input_of_bytes(input->next, MIN(input_length(input), 256))};
	bool is_one = begins_like_latency_dump(&rows);
	input_destroy(rows.input);
	rows_finish(&rows);
	return is_one;
}

static bool is_gfxinfo(const struct input *input)
{
	return strcasestr(input->next, "IntendedVsync") || strstr(input->next, "Graphics Acceleration Info:");
}

bool log_is_of_android(const struct input *input)
{
	return is_latency_dump(input) || is_gfxinfo(input);
}

/* A dump holds the last 127 frames, so those that a script has appended overlap, or leave frames out. */
static void read_latencies(struct rows *rows, struct frame_log *log)
{
	size_t stream = log_stream_of(log, 0, &(bool){false});
	int64_t last_ns = 0;
	bool follows_last = false;
	while (rows_next(rows)) {
		cut_at_any_separator(rows);
		int64_t time_ns = time_of(rows_cell(rows, 1));
		if (rows_filled(rows) == 1)
			follows_last = false;
		if (rows_filled(rows) != LATENCY_COLUMNS || time_ns < 0)
			continue;
		struct log_row row = NO_LOG_ROW;
		row.interval_ns = (double)(time_ns - last_ns);
		row.time_ns = time_ns;
		row.line = rows->line_number;
		if (time_ns > last_ns && follows_last)
			log_add_row(log, stream, &row);
		follows_last = true;
		last_ns = MAX(last_ns, time_ns);
	}
}

struct window {
	int64_t vsync_ns, completed_ns; /* of its last frame; 0 before the first */
	bool follows_last;              /* no frame since that one can be missing */
};

struct gfxinfo {
	struct frame_log *log;
	int flags, vsync, completed; /* columns, which differ between versions */
	bool is_in_table;
	char *title; /* of the window */
	int pid;
	struct window *windows; /* beside the streams */
	size_t window_count;
	size_t stream;
};

static int column_of(const struct rows *rows, const char *name)
{
	for (int i = 0; i < (int)rows->count; i++) {
		if (cell_is(rows_cell(rows, i), name))
			return i;
	}
	return -1;
}

static bool begin_table(struct gfxinfo *dump, const struct rows *rows, struct error *error)
{
	dump->flags = column_of(rows, "Flags");
	dump->vsync = column_of(rows, "IntendedVsync");
	dump->completed = column_of(rows, "FrameCompleted");
	if (dump->completed < 0)
		return error_set(error, ERROR_INPUT, "line %zu: the table has no FrameCompleted",
		                 rows->line_number);
	const char *title = dump->title ? dump->title : "";
	dump->stream = log_stream_of(
		dump->log, hash_pair(hash_bytes(title, strlen(title)), (uint64_t)dump->pid), &(bool){false});
	if (dump->stream == SIZE_MAX)
		return error_set(error, ERROR_INPUT, "line %zu: it has more than the limit of %d windows",
		                 rows->line_number, STREAMS_MAX);
	if (dump->stream >= dump->window_count) {
		ARRAY_APPEND(dump->windows, dump->window_count);
		dump->log->run.streams.items[dump->stream].executable = string_copy(dump->title);
		dump->log->run.streams.items[dump->stream].pid = dump->pid;
	}
	dump->windows[dump->stream].follows_last = false;
	dump->is_in_table = true;
	return true;
}

/* A frame with flags is one that Android says to ignore, such as the first after a change of layout. */
static void take_frame(struct gfxinfo *dump, const struct rows *rows)
{
	struct window *window = &dump->windows[dump->stream];
	int64_t vsync_ns = time_of(rows_cell(rows, dump->vsync));
	int64_t completed_ns = time_of(rows_cell(rows, dump->completed));
	bool is_usual = time_of(rows_cell(rows, dump->flags)) < 0 && vsync_ns > 0 && completed_ns > vsync_ns;
	if (is_usual && vsync_ns > window->vsync_ns) {
		struct log_row row = NO_LOG_ROW;
		row.is_first = !window->follows_last || vsync_ns - window->completed_ns > IDLE_NS;
		row.interval_ns = row.is_first ? NAN : (double)(vsync_ns - window->vsync_ns);
		row.time_ns = vsync_ns;
		row.notes[NOTE_RENDER_NS] = (double)(completed_ns - vsync_ns);
		row.line = rows->line_number;
		log_add_row(dump->log, dump->stream, &row);
		*window = (struct window){.vsync_ns = vsync_ns, .completed_ns = completed_ns};
	}
	window->follows_last = is_usual;
}

static void take_title(struct gfxinfo *dump, const char *line)
{
	static const char process_words[] = "Graphics info for pid ";
	const char *process = strstr(line, process_words);
	const char *view = strstr(line, "/android.view.ViewRootImpl");
	if (process) {
		dump->pid = (int)strtol(process + strlen(process_words), NULL, 10);
		string_replace(&dump->title, NULL);
	}
	AUTO_FREE char *title = view ? string_copy_part(line, (size_t)(view - line)) : NULL;
	if (title || string_starts_with(line, "Window: "))
		string_replace(&dump->title, title ? string_trim(title) : line + strlen("Window: "));
}

static bool read_framestats(struct rows *rows, struct frame_log *log, struct error *error)
{
	struct gfxinfo dump = {.log = log};
	bool is_read = true;
	while (is_read && rows_next(rows)) {
		AUTO_FREE char *line = cell_copy(rows->line);
		cut_at_any_separator(rows);
		if (column_of(rows, "IntendedVsync") >= 0)
			is_read = begin_table(&dump, rows, error);
		else if (!cell_is_number(rows_cell(rows, 0)))
			dump.is_in_table = false;
		else if (dump.is_in_table && (rows->is_whole || (int)rows->count > dump.completed + 1))
			take_frame(&dump, rows);
		take_title(&dump, line);
	}
	free(dump.title);
	free(dump.windows);
	if (!is_read || dump.window_count > 0)
		return is_read;
	error_set(error, ERROR_INPUT, "this is the summary of `dumpsys gfxinfo`, and has no table of frames");
	return error_hint(error, "run `adb shell dumpsys gfxinfo PACKAGE framestats`");
}

bool log_read_android(struct input *input, struct frame_log *log, struct error *error)
{
	struct rows rows = {.input = input};
	bool is_read = true;
	bool has_latencies = is_latency_dump(input);
	log->run.origin.tool = string_copy(has_latencies ? "SurfaceFlinger" : "gfxinfo");
	if (has_latencies)
		read_latencies(&rows, log);
	else
		is_read = read_framestats(&rows, log, error);
	rows_finish(&rows);
	log_close(log);
	if (input->has_failed)
		*error = input->error;
	if (!is_read || input->has_failed)
		return false;
	for (size_t i = 0; i < log->run.streams.count; i++) {
		if (log->run.streams.items[i].frame_count > 0)
			return true;
	}
	error_set(error, ERROR_INPUT, "this dump of %s has no two frames in a row", log->run.origin.tool);
	return error_hint(error,
	                  "dump it while the app is drawing, and check the name of the package or the layer");
}
