#include <inttypes.h>
#include <math.h>

#include "analyze/trace/slow_frames.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "formats/json/model_json.h"
#include "formats/table_formats.h"
#include "report/figures.h"
#include "report/table_report.h"

#define OUTSIDE_SLICES "(outside any slice)"

enum {
	FRAME_COLUMNS = 4
};

/* A row for each slice. The first columns are about its frame. */
static const struct column columns[] = {
	{"frame", "frame", COLUMN_EXACT},
	{"at_ns", "at", COLUMN_DURATION},
	{"duration_ns", "took", COLUMN_DURATION},
	{"frame_excess_ns"},
	{"excess_ns", "excess", COLUMN_DURATION_CHANGE},
	{"self_ns", "self", COLUMN_DURATION},
	{"typical_ns", "typical", COLUMN_DURATION},
	{"thread", "thread", COLUMN_TEXT},
	{"name", "slice", COLUMN_TEXT},
};

struct settings {
	struct tracing tracing;
	uint64_t culprits;
};

static void add_frame(struct table *table, const struct trace *trace, const struct slow_frames *slow,
                      const struct trace_frame *frame)
{
	table_integer(table, (int64_t)frame->number);
	table_integer(table, frame->start_ns - trace->start_ns);
	table_integer(table, frame->end_ns - frame->start_ns);
	table_real(table, (double)(frame->end_ns - frame->start_ns) - slow->typical_ns);
}

static void add_culprit(struct table *table, const struct trace *trace, const struct culprit *culprit)
{
	AUTO_FREE char *thread = track_label(trace, &trace->tracks[culprit->track]);
	table_real(table, (double)culprit->self_ns - culprit->typical_ns);
	table_integer(table, culprit->self_ns);
	table_real(table, culprit->typical_ns);
	table_text(table, thread);
	table_text(table, culprit->name == TRACE_NONE ? OUTSIDE_SLICES : trace_name(trace, culprit->name));
}

static void add_blanks(struct table *table, size_t count)
{
	while (count-- > 0)
		table_text(table, NULL);
}

static struct table table_of(const struct trace *trace, const struct slow_frames *slow, bool repeats_frames)
{
	struct table table = TABLE_OF(columns);
	for (const struct slow_frame *item = slow->items; item < slow->items + slow->count; item++) {
		for (size_t i = 0; i < MAX(item->culprit_count, 1); i++) {
			if (i == 0 || repeats_frames)
				add_frame(&table, trace, slow, &item->frame);
			else
				add_blanks(&table, FRAME_COLUMNS);
			if (i < item->culprit_count)
				add_culprit(&table, trace, &item->culprits[i]);
			else
				add_blanks(&table, ARRAY_LENGTH(columns) - FRAME_COLUMNS);
		}
	}
	return table;
}

static json_t *to_json(const struct opened_trace *opened, const struct slow_frames *slow)
{
	json_t *document = tracing_put_facts(json_result("trace_frames"), opened);
	json_t *worst = json_array();
	for (const struct slow_frame *item = slow->items; item < slow->items + slow->count; item++) {
		struct table slices = {.columns = columns + FRAME_COLUMNS,
		                       .column_count = ARRAY_LENGTH(columns) - FRAME_COLUMNS};
		int64_t duration_ns = item->frame.end_ns - item->frame.start_ns;
		for (size_t i = 0; i < item->culprit_count; i++)
			add_culprit(&slices, &opened->trace, &item->culprits[i]);
		json_array_append_new(
			worst, json_pack("{sIsIsIsoso}", "frame", (json_int_t)item->frame.number, "at_ns",
		                         (json_int_t)(item->frame.start_ns - opened->trace.start_ns),
		                         "duration_ns", (json_int_t)duration_ns, "excess_ns",
		                         json_figure((double)duration_ns - slow->typical_ns), "slices",
		                         table_to_json(&slices)));
		table_finish(&slices);
	}
	json_put_metrics(document, &slow->metrics);
	json_put(document, "typical_ns", json_figure(slow->typical_ns));
	json_put(document, "worst_frames", worst);
	return document;
}

static int print_table(const struct opened_trace *opened, const struct slow_frames *slow,
                       const struct table *table)
{
	static const struct figure figures[] = {
		{METRIC_DEFAULT, "mean "},
		{METRIC_FRAMES_INTERVAL_MEDIAN_NS, "median "},
		{METRIC_FRAMES_INTERVAL_P95_NS, "p95 "},
		{METRIC_FRAMES_INTERVAL_P99_NS, "p99 "},
		{METRIC_FRAMES_INTERVAL_MAX_NS, "max "},
		{METRIC_FRAMES_HITCHES, "hitches "},
		{0},
	};
	struct printer printer = output_printer();
	tracing_add_title(&printer, "", opened);
	figures_add(&printer, &slow->metrics, "Frame time", figures);
	printer_gap(&printer);
	printer_line(
		&printer, TONE_FAINT,
		"The worst frames, with the slices that had more self time than in a typical frame of %s:",
		format_duration(slow->typical_ns).text);
	table_report(&printer, table, true);
	printer_gap(&printer);
	tracing_add_omissions(&printer, "", &opened->trace);
	return output_print(&printer, EXIT_DONE);
}

static int print(const struct settings *settings, struct opened_trace *opened)
{
	trace_view_drop_commentary(&opened->view);
	struct slow_frames slow = slow_frames_of(&opened->view, settings->tracing.top, settings->culprits);
	struct table table = table_of(&opened->trace, &slow, settings->tracing.csv);
	int exit_code = 0;
	if (settings->tracing.output.json)
		exit_code = output_print_json(to_json(opened, &slow), EXIT_DONE);
	else if (settings->tracing.csv)
		exit_code = tracing_print_csv(&table, opened, 1);
	else
		exit_code = print_table(opened, &slow, &table);
	table_finish(&table);
	slow_frames_finish(&slow);
	return exit_code;
}

static bool has_frames(const struct opened_trace *opened, struct error *error)
{
	if (opened->view.frame_count > 0)
		return true;
	if (opened->view.frame_track == TRACE_NONE)
		trace_view_lacks_frames(&opened->trace, error);
	else
		error_set(error, ERROR_INPUT, "no whole frame lies in that time");
	return error_add_context(error, "%s", opened->path);
}

static int trace_frames(char **arguments)
{
	struct settings settings = {.tracing.top = 10, .culprits = 3};
	struct strings paths = {0};
	struct opened_trace opened = {0};
	struct error error;
	bool ready = tracing_parse(&trace_frames_command, arguments, &settings.tracing, &paths, 1,
	                           "one trace", &error);
	if (ready)
		ready = tracing_open(&opened, paths.items[0], &settings.tracing.query, false, &error);
	if (ready)
		ready = has_frames(&opened, &error);
	int exit_code = ready ? print(&settings, &opened) : output_error(&error);
	tracing_close(&opened);
	strings_finish(&paths);
	return exit_code;
}

static const struct option own_options[] = {
	{"top", "N", option_count, offsetof(struct settings, tracing.top), "How many frames; by default 10.",
         .min = 1},
	{"slices", "N", option_count, offsetof(struct settings, culprits),
         "How many slices for each; by default 3."},
	{0},
};

const struct command trace_frames_command = {
	.name = "trace frames",
	.summary = "A trace's worst frames, and what made them slow",
	.operands = "TRACE",
	.description =
		"Lists the worst frames, each with the slices that took longer than in a typical frame.",
	.groups =
		(const struct option_group[]){
			{"Which frames", trace_frame_options, 0},
			{"Which slices", trace_filter_options, 0},
			{"Output", own_options, 0},
			{NULL, trace_print_options, 0},
			{0},
		},
	.run = trace_frames,
};
