#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analyze/trace/call_tree.h"
#include "analyze/trace/gpu_counters.h"
#include "analyze/trace/slice_stats.h"
#include "base/escape.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "formats/table_formats.h"
#include "report/table_report.h"

enum {
	TABLE_ROWS = 30,
	TREE_ROWS = 60
};

/* In the order of the first columns. */
enum sort_key {
	BY_NAME,
	BY_COUNT,
	BY_TOTAL,
	BY_SELF,
	BY_MEAN,
	BY_MEDIAN,
	BY_P95,
	BY_MAX
};

static const char *const sort_names[] = {"name", "count", "total", "self", "mean", "median", "p95", "max"};

static const struct column slice_columns[] = {
	{"name", "name", COLUMN_TEXT},
	{"count", "count", COLUMN_NUMBER},
	{"total_ns", "total", COLUMN_DURATION},
	{"self_ns", "self", COLUMN_DURATION},
	{"mean_ns", "mean", COLUMN_DURATION},
	{"median_ns", "median", COLUMN_DURATION},
	{"p95_ns", "p95", COLUMN_DURATION},
	{"max_ns", "max", COLUMN_DURATION},
	{"count_per_frame", "count/frame", COLUMN_NUMBER},
	{"total_per_frame_ns", NULL, COLUMN_DURATION},
	{"self_per_frame_ns", "self/frame", COLUMN_DURATION},
	{"instants", "instants", COLUMN_NUMBER},
	{"unclosed", "unclosed", COLUMN_NUMBER},
};

static const struct column tree_columns[] = {
	{"name", "name", COLUMN_TEXT},
	{"depth"},
	{"parent"},
	{"count", "count", COLUMN_NUMBER},
	{"total_ns", "total", COLUMN_DURATION},
	{"self_ns", "self", COLUMN_DURATION},
	{"total_per_frame_ns", "total/frame", COLUMN_DURATION},
};

struct settings {
	struct tracing tracing;
	enum sort_key sort;
	bool is_reversed, as_tree, as_folded, by_thread;
	uint64_t depth;
};

/* A time that no slice was measured for is absent, and not zero. */
static void add_time(struct table *table, uint64_t count, int64_t ns)
{
	if (count > 0)
		table_integer(table, ns);
	else
		table_real(table, NAN);
}

static void add_name(struct table *table, const struct trace_view *view, const struct name_stats *stats)
{
	double frames = (double)view->frame_count;
	const int64_t ranks_ns[] = {stats->median_ns, stats->p95_ns, stats->max_ns};
	table_text(table, trace_name(view->trace, stats->name));
	table_integer(table, (int64_t)stats->count);
	table_integer(table, stats->total_ns);
	table_integer(table, stats->self_ns);
	table_real(table, (double)stats->total_ns / (double)stats->count);
	for (size_t i = 0; i < ARRAY_LENGTH(ranks_ns); i++)
		add_time(table, stats->count, ranks_ns[i]);
	table_real(table, (double)stats->count_in_frames / frames);
	table_real(table, (double)stats->total_in_frames_ns / frames);
	table_real(table, (double)stats->self_in_frames_ns / frames);
	table_integer(table, (int64_t)stats->instants);
	table_integer(table, (int64_t)stats->unclosed);
}

static int print_table(const struct opened_trace *opened, const struct table *table, size_t all_rows,
                       const char *summary, const struct table *counters)
{
	struct printer printer = output_printer();
	tracing_add_title(&printer, "", opened);
	printer_gap(&printer);
	if (all_rows > 0)
		table_report(&printer, table, true);
	printer_gap(&printer);
	if (all_rows > table_row_count(table))
		printer_line(&printer, TONE_FAINT, "These are %zu of %zu rows; --top shows more.",
		             table_row_count(table), all_rows);
	if (summary || all_rows == 0)
		printer_line(&printer, TONE_FAINT, "%s", all_rows ? summary : "There are no slices here.");
	if (counters)
		tracing_add_gpu_counters(&printer, counters);
	tracing_add_omissions(&printer, "", &opened->trace);
	return output_print(&printer, EXIT_DONE);
}

static bool is_table(const struct settings *settings)
{
	return !settings->tracing.csv && !settings->tracing.output.json;
}

static size_t max_rows(const struct settings *settings, size_t of_table)
{
	if (settings->tracing.top)
		return settings->tracing.top;
	if (is_table(settings))
		return of_table;
	return SIZE_MAX;
}

static int print_by_name(const struct settings *settings, struct opened_trace *opened)
{
	struct table table = TABLE_OF(slice_columns);
	struct name_stats all = {0};
	const struct trace_query *query = &settings->tracing.query;
	bool is_unfiltered_table = is_table(settings) && !query->name;
	/* The title has the frames, which would otherwise head every table. */
	if (!query->thread && (is_unfiltered_table || trace_view_mixes_commentary(&opened->view)))
		trace_view_drop_commentary(&opened->view);
	struct slice_stats stats = slice_stats_of(&opened->view);
	for (size_t i = 0; i < stats.count; i++) {
		add_name(&table, &opened->view, &stats.items[i]);
		all.count += stats.items[i].count;
		all.instants += stats.items[i].instants;
		all.unclosed += stats.items[i].unclosed;
	}
	free(stats.items);
	table_sort(&table, BY_NAME, false);
	table_sort(&table, settings->sort, settings->is_reversed);
	table_cut(&table, max_rows(settings, TABLE_ROWS));
	AUTO_FREE char *summary = string_format("In all: %s, %s, %" PRIu64 " unclosed.",
	                                        format_count(all.count, "closed slice").text,
	                                        format_count(all.instants, "instant").text, all.unclosed);
	struct table counters = gpu_counters_summarize(&opened->view);
	table_cut(&counters, max_rows(settings, TABLE_ROWS));
	int exit_code = EXIT_DONE;
	if (settings->tracing.output.json) {
		json_t *document = tracing_put_facts(json_result("trace_slices"), opened);
		json_put(document, "closed", json_integer((json_int_t)all.count));
		json_put(document, "instants", json_integer((json_int_t)all.instants));
		json_put(document, "unclosed", json_integer((json_int_t)all.unclosed));
		json_put(document, "slices", table_to_json(&table));
		json_put(document, "gpu_counters", table_to_json(&counters));
		exit_code = output_print_json(document, EXIT_DONE);
	} else if (settings->tracing.csv) {
		exit_code = tracing_print_csv(&table, opened, 1);
	} else {
		exit_code = print_table(opened, &table, stats.count, summary, &counters);
	}
	table_finish(&counters);
	table_finish(&table);
	return exit_code;
}

static int print_folded(const struct opened_trace *opened, const struct call_tree *tree)
{
	struct text out = {0};
	struct text stack = {0};
	size_t lengths[CALL_TREE_DEEPEST + 2] = {0};
	for (const struct call_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
		AUTO_FREE char *name = escape_terminal(*node->name ? node->name : "(unnamed)");
		stack.length = lengths[node->depth];
		text_add(&stack, node->depth ? ";" : "");
		for (const char *at = name; *at; at++)
			text_add_char(&stack, (char)(*at == ';' ? ':' : *at));
		lengths[node->depth + 1] = stack.length;
		if (node->self_ns > 0)
			text_printf(&out, "%s %" PRId64 "\n", stack.data, node->self_ns);
	}
	text_finish(&stack);
	return tracing_print_text(&out, opened, 1);
}

static int compare_falling(const void *a, const void *b)
{
	return (*(const int64_t *)a < *(const int64_t *)b) - (*(const int64_t *)a > *(const int64_t *)b);
}

/* For each node, its row, or TRACE_NONE where it is cut: the largest stay, with all above them. */
static uint32_t *choose_rows(const struct call_tree *tree, size_t max)
{
	AUTO_FREE int64_t *weights_ns = memory_zeroed(tree->count, sizeof(*weights_ns));
	AUTO_FREE int64_t *sorted_ns = memory_zeroed(tree->count, sizeof(*sorted_ns));
	uint32_t *rows = memory_zeroed(tree->count, sizeof(*rows));
	for (size_t i = tree->count; i-- > 0;) {
		uint32_t parent = tree->nodes[i].parent;
		sorted_ns[i] = weights_ns[i] = MAX(weights_ns[i], tree->nodes[i].total_ns);
		if (parent != TRACE_NONE)
			weights_ns[parent] = MAX(weights_ns[parent], weights_ns[i]);
	}
	qsort(sorted_ns, tree->count, sizeof(*sorted_ns), compare_falling);
	int64_t min_ns = max < tree->count ? sorted_ns[max - 1] : 0;
	size_t ties = 0;
	for (size_t i = 0; i < MIN(max, tree->count); i++)
		ties += sorted_ns[i] == min_ns;
	for (uint32_t i = 0, row = 0; i < tree->count; i++) {
		bool is_tie = weights_ns[i] == min_ns && ties > 0;
		ties -= is_tie;
		rows[i] = TRACE_NONE;
		if (weights_ns[i] > min_ns || is_tie)
			rows[i] = row++;
	}
	return rows;
}

static int print_tree(const struct settings *settings, const struct opened_trace *opened,
                      const struct call_tree *tree)
{
	struct table table = TABLE_OF(tree_columns);
	AUTO_FREE uint32_t *rows = choose_rows(tree, max_rows(settings, TREE_ROWS));
	for (size_t i = 0; i < tree->count; i++) {
		const struct call_node *node = &tree->nodes[i];
		if (rows[i] == TRACE_NONE)
			continue;
		AUTO_FREE char *name =
			string_format("%*s%s", is_table(settings) ? (int)node->depth * 2 : 0, "", node->name);
		table_text(&table, name);
		table_integer(&table, node->depth);
		table_real(&table, node->parent == TRACE_NONE ? NAN : (double)rows[node->parent]);
		table_integer(&table, (int64_t)node->count);
		add_time(&table, node->count, node->total_ns);
		add_time(&table, node->count, node->self_ns);
		table_real(&table,
		           node->count ? (double)node->total_in_frames_ns / (double)opened->view.frame_count
		                       : NAN);
	}
	json_t *document =
		settings->tracing.output.json ? tracing_put_facts(json_result("trace_tree"), opened) : NULL;
	if (document)
		json_put(document, "tree", table_to_json(&table));
	int exit_code = 0;
	if (document)
		exit_code = output_print_json(document, EXIT_DONE);
	else if (settings->tracing.csv)
		exit_code = tracing_print_csv(&table, opened, 1);
	else
		exit_code = print_table(opened, &table, tree->count, NULL, NULL);
	table_finish(&table);
	return exit_code;
}

static int print(const struct settings *settings, struct opened_trace *opened)
{
	if (!settings->as_tree && !settings->as_folded)
		return print_by_name(settings, opened);
	trace_view_drop_commentary(&opened->view);
	struct call_tree tree = call_tree_of(
		&opened->view, settings->depth ? settings->depth : CALL_TREE_DEEPEST, settings->by_thread);
	int exit_code =
		settings->as_folded ? print_folded(opened, &tree) : print_tree(settings, opened, &tree);
	call_tree_finish(&tree);
	return exit_code;
}

static bool check(const struct settings *settings, struct error *error)
{
	bool has_stacks = settings->as_tree || settings->as_folded;
	if (settings->as_folded && (settings->as_tree || !is_table(settings) || settings->tracing.top))
		return error_set(
			error, ERROR_INPUT,
			"--folded is a format of its own: it takes no --tree, --json, --csv or --top");
	if (has_stacks && (settings->sort != BY_SELF || settings->is_reversed))
		return error_set(
			error, ERROR_INPUT,
			"stacks are always in order of total time: they take no --sort or --reverse");
	if (!has_stacks && (settings->by_thread || settings->depth))
		return error_set(error, ERROR_INPUT, "--by-thread and --depth need --tree or --folded");
	return true;
}

static int trace_slices(char **arguments)
{
	struct settings settings = {.sort = BY_SELF};
	struct strings paths = {0};
	struct opened_trace opened = {0};
	struct error error;
	bool ready = tracing_parse(&trace_slices_command, arguments, &settings.tracing, &paths, 1,
	                           "one trace", &error);
	if (ready)
		ready = check(&settings, &error);
	if (ready)
		ready = tracing_open(&opened, paths.items[0], &settings.tracing.query, false, &error);
	int exit_code = ready ? print(&settings, &opened) : output_error(&error);
	tracing_close(&opened);
	strings_finish(&paths);
	return exit_code;
}

static const struct option own_options[] = {
	{"sort", "KEY", option_choice, offsetof(struct settings, sort),
         "self (the default), total, count, mean, median, p95, max or name.", OPTION_CHOICES(sort_names)},
	{"reverse", NULL, option_flag, offsetof(struct settings, is_reversed), "The smallest first."},
	{"top", "N", option_count, offsetof(struct settings, tracing.top),
         "Only the first N rows; by default 30 in a table, and otherwise all.", .min = 1},
	{"tree", NULL, option_flag, offsetof(struct settings, as_tree), "A call tree."},
	{"folded", NULL, option_flag, offsetof(struct settings, as_folded),
         "Folded stacks with self times in nanoseconds, for flame graphs."},
	{"by-thread", NULL, option_flag, offsetof(struct settings, by_thread),
         "Begin each stack with its thread."},
	{"depth", "N", option_count, offsetof(struct settings, depth), "Stacks end at this depth.", .min = 1,
         .max = CALL_TREE_DEEPEST},
	{0},
};

const struct command trace_slices_command = {
	.name = "trace slices",
	.summary = "Where a trace's time goes, by name or as a call tree",
	.operands = "TRACE",
	.description = "Sums up the slices of a Perfetto, Chrome JSON or ftrace trace, or of a run folder.",
	.groups =
		(const struct option_group[]){
			{"Which slices", trace_filter_options, 0},
			{NULL, trace_frame_options, 0},
			{"Output", own_options, 0},
			{NULL, trace_print_options, 0},
			{0},
		},
	.run = trace_slices,
};
