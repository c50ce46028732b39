#include "analyze/trace/trace_diff.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/trace/gpu_counters.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "formats/table_formats.h"
#include "report/table_report.h"

enum {
	TABLE_ROWS = 20,
	LISTED_NAMES = 10
};

/* The figures are for one frame where both traces have frames, and otherwise for all of each. */
static const struct column columns[] = {
	{"name", "name", COLUMN_TEXT},
	{"change_ns", "change", COLUMN_DURATION_CHANGE},
	{"change", "", COLUMN_SHARE_CHANGE},
	{"a_self_ns", "self in A", COLUMN_DURATION},
	{"b_self_ns", "in B", COLUMN_DURATION},
	{"a_count", "count in A", COLUMN_NUMBER},
	{"b_count", "in B", COLUMN_NUMBER},
	{"a_median_ns"},
	{"b_median_ns"},
	{"status", "", COLUMN_TEXT},
};

static struct table table_of(const struct trace_diff *diff, size_t max, bool is_table)
{
	struct table table = TABLE_OF(columns);
	for (size_t i = 0; i < MIN(diff->count, max); i++) {
		const struct name_change *change = &diff->items[i];
		table_text(&table, change->name);
		table_real(&table, change->self_ns[1] - change->self_ns[0]);
		table_real(&table, change->self_ns[1] / change->self_ns[0] - 1);
		for (size_t side = 0; side < 2; side++)
			table_real(&table, change->self_ns[side]);
		for (size_t side = 0; side < 2; side++)
			table_real(&table, change->counts[side]);
		for (size_t side = 0; side < 2; side++)
			table_real(&table,
			           change->stats[side].count ? (double)change->stats[side].median_ns : NAN);
		const char *presence = "both";
		if (!change->is_in[0])
			presence = "new";
		else if (!change->is_in[1])
			presence = "vanished";
		else if (is_table)
			presence = NULL;
		table_text(&table, presence);
	}
	return table;
}

static double frame_ns(const struct trace_view *view)
{
	return (double)spans_overlap_ns(&view->in_frames, view->trace->start_ns, view->trace->end_ns) /
	       (double)view->frame_count;
}

static json_t *to_json(const struct opened_trace *opened, const struct trace_diff *diff,
                       const struct table *table, const struct table *counters)
{
	json_t *document = json_result("trace_diff");
	for (size_t side = 0; side < 2; side++) {
		json_t *facts = tracing_put_facts(json_object(), &opened[side]);
		json_t *lacking = json_array();
		json_put(facts, "frame_mean_ns", json_figure(frame_ns(&opened[side].view)));
		json_put(document, side ? "b" : "a", facts);
		for (size_t i = 0; i < diff->count; i++) {
			if (!diff->items[i].is_in[side])
				json_array_append_new(lacking, json_text(diff->items[i].name));
		}
		json_put(document, side ? "vanished" : "new", lacking);
	}
	json_put(document, "per_frame", json_boolean(diff->is_per_frame));
	json_put(document, "changes", table_to_json(table));
	json_put(document, "gpu_counters", table_to_json(counters));
	return document;
}

static void add_lacking(struct printer *printer, const struct trace_diff *diff, size_t side)
{
	struct text list = {0};
	size_t count = 0;
	for (size_t i = 0; i < diff->count; i++) {
		if (!diff->items[i].is_in[side] && count++ < LISTED_NAMES)
			text_printf(&list, "%s%s", count > 1 ? ", " : "", diff->items[i].name);
	}
	if (count > LISTED_NAMES)
		text_printf(&list, ", and %zu more", count - LISTED_NAMES);
	if (count > 0)
		printer_line(printer, TONE_PLAIN, "%s: %s", side ? "Vanished" : "New", text_string(&list));
	text_finish(&list);
}

static int print_table(const struct opened_trace *opened, const struct trace_diff *diff,
                       const struct table *table, const struct table *counters)
{
	struct printer printer = output_printer();
	tracing_add_title(&printer, "A is ", &opened[0]);
	tracing_add_title(&printer, "B is ", &opened[1]);
	printer_gap(&printer);
	if (diff->is_per_frame)
		printer_line(&printer, TONE_PLAIN, "A frame takes %s in A and %s in B. In one frame:",
		             format_duration(frame_ns(&opened[0].view)).text,
		             format_duration(frame_ns(&opened[1].view)).text);
	else {
		const char *subject = "The traces have";
		if (opened[0].view.frame_count)
			subject = "B has";
		else if (opened[1].view.frame_count)
			subject = "A has";
		printer_line(
			&printer, TONE_DOUBTFUL,
			"%s no frames (see --frame), so these are totals, and a longer trace has more of "
			"all:",
			subject);
	}
	table_report(&printer, table, true);
	printer_gap(&printer);
	add_lacking(&printer, diff, 0);
	add_lacking(&printer, diff, 1);
	if (diff->count > table_row_count(table))
		printer_line(&printer, TONE_FAINT, "These are %zu of %zu names; --top shows more.",
		             table_row_count(table), diff->count);
	tracing_add_gpu_counters(&printer, counters);
	tracing_add_omissions(&printer, "A: ", &opened[0].trace);
	tracing_add_omissions(&printer, "B: ", &opened[1].trace);
	printer_line(&printer, TONE_FAINT,
	             "Two traces show where to look. Only `framelab ab` can tell a change from noise.");
	return output_print(&printer, EXIT_DONE);
}

static int print(const struct tracing *settings, struct opened_trace *opened)
{
	bool is_table = !settings->csv && !settings->output.json;
	trace_view_drop_commentary(&opened[0].view);
	trace_view_drop_commentary(&opened[1].view);
	struct trace_diff diff = trace_diff_of(&opened[0].view, &opened[1].view);
	size_t row_count = SIZE_MAX;
	if (settings->top)
		row_count = settings->top;
	else if (is_table)
		row_count = TABLE_ROWS;
	struct table table = table_of(&diff, row_count, is_table);
	struct table counters = gpu_counters_compare(&opened[0].view, &opened[1].view);
	table_cut(&counters, row_count);
	int exit_code = 0;
	if (is_table)
		exit_code = print_table(opened, &diff, &table, &counters);
	else if (settings->csv)
		exit_code = tracing_print_csv(&table, opened, 2);
	else
		exit_code = output_print_json(to_json(opened, &diff, &table, &counters), EXIT_DONE);
	table_finish(&table);
	table_finish(&counters);
	free(diff.items);
	return exit_code;
}

static int trace_diff(char **arguments)
{
	struct tracing settings = {0};
	struct strings paths = {0};
	struct opened_trace opened[2] = {0};
	struct error error;
	bool ready =
		tracing_parse(&trace_diff_command, arguments, &settings, &paths, 2, "two traces", &error);
	for (size_t side = 0; ready && side < 2; side++)
		ready = tracing_open(&opened[side], paths.items[side], &settings.query, false, &error);
	int exit_code = ready ? print(&settings, opened) : output_error(&error);
	tracing_close(&opened[0]);
	tracing_close(&opened[1]);
	strings_finish(&paths);
	return exit_code;
}

static const struct option own_options[] = {
	{"top", "N", option_count, offsetof(struct tracing, top),
         "Only the N largest changes; by default 20 in a table, and otherwise all.", .min = 1},
	{0},
};

const struct command trace_diff_command = {
	.name = "trace diff",
	.summary = "What changed between two traces",
	.operands = "A B",
	.description =
		"Ranks names by the change in their self time a frame, and lists new and vanished ones.",
	.groups =
		(const struct option_group[]){
			{"Which slices, in both", trace_filter_options, 0},
			{NULL, trace_frame_options, 0},
			{"Output", own_options, 0},
			{NULL, trace_print_options, 0},
			{0},
		},
	.run = trace_diff,
};
