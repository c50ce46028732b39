#include "cli/tracing.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/memory.h"
#include "formats/json/model_json.h"
#include "formats/table_formats.h"
#include "formats/trace/files.h"
#include "report/table_report.h"

#define FIELD(member) offsetof(struct tracing, member)
#define CUT_MESSAGE "The trace is cut off. This is what it holds up to there."

enum {
	/* Larger blocks then grow without a copy, and go back to the system when they are freed. */
	OWN_MAPPING_BYTES = 1 << 16
};

const struct option trace_frame_options[] = {
	{"frame", "PATTERN", option_text, FIELD(query.frame_name),
         "Each slice of this name, or else each that matches, is a frame; or each stretch between two "
         "instants. By default a run's "
         "measured frames, or what is called frame."},
	{"start-to-start", NULL, option_flag, FIELD(query.start_to_start),
         "A frame runs from the start of one such slice to the start of the next."},
	{"frames", "A..B", option_range, FIELD(query.frames),
         "Only these frames, such as 100..150, 100.. or 7."},
	{0},
};

const struct option trace_filter_options[] = {
	{"from", "T", option_duration, FIELD(query.from_ns),
         "Only slices that begin this long after the trace's start, or later."},
	{"to", "T", option_duration, FIELD(query.to_ns), "Only slices that begin before then.", .min = 1},
	{"process", "WHICH", option_text, FIELD(query.process),
         "Only this process: an id, or a pattern for its name."},
	{"thread", "WHICH", option_text, FIELD(query.thread), "Only this thread or track, likewise."},
	{"name", "REGEX", option_text, FIELD(query.name), "Only slices whose name matches."},
	{0},
};

const struct option trace_print_options[] = {
	{"json", NULL, option_flag, FIELD(output.json), "Print JSON."},
	{"csv", NULL, option_flag, FIELD(csv), "Print CSV."},
	{0},
};

bool tracing_parse(const struct command *command, char **arguments, struct tracing *settings,
                   struct strings *operands, size_t count, const char *needs, struct error *error)
{
	size_t piped = 0;
	if (!options_parse(command, arguments, settings, operands, error))
		return false;
	if (settings->csv && settings->output.json)
		return error_set(error, ERROR_INPUT, "choose one of --json and --csv");
	for (size_t i = 0; i < operands->count; i++)
		piped += string_equal(operands->items[i], "-");
	if (piped > 1)
		return error_set(error, ERROR_INPUT, "standard input can be read only once");
	if (count ? operands->count == count : operands->count > 0)
		return true;
	error_set(error, ERROR_INPUT, "%s needs %s", command->name, needs);
	return error_hint(error, "framelab %s %s; a trace is a file, a run folder, or - for standard input",
	                  command->name, command->operands);
}

bool tracing_open(struct opened_trace *opened, const char *path, const struct trace_query *query,
                  bool keeps_details, struct error *error)
{
	*opened = (struct opened_trace){.path = string_equal(path, "-") ? "standard input" : path};
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
	if (!trace_read(path, keeps_details, &opened->trace, error))
		return false;
	if (opened->trace.is_cut)
		output_warning("%s is cut off; this is what it holds up to there", opened->path);
	if (!trace_view_init(&opened->view, &opened->trace, query, error))
		return error_add_context(error, "%s", opened->path);
	return true;
}

void tracing_close(struct opened_trace *opened)
{
	trace_view_finish(&opened->view);
	trace_finish(&opened->trace);
}

static json_t *omissions_to_json(const struct trace *trace, bool are_kept)
{
	json_t *object = json_object();
	for (size_t i = 0; i < OMISSION_COUNT; i++) {
		if (trace->omissions[i] > 0 && omission_facts[i].is_kept == are_kept)
			json_put(object, omission_facts[i].code,
			         json_integer((json_int_t)trace->omissions[i]));
	}
	return object;
}

json_t *tracing_put_facts(json_t *object, const struct opened_trace *opened)
{
	const struct trace *trace = &opened->trace;
	struct findings findings = {0};
	if (trace->is_cut)
		finding_hint(findings_add(&findings, FINDING_TRUNCATED, CUT_MESSAGE),
		             "Let the tracer finish, or copy the file again.");
	json_put(object, "path", json_text(opened->path));
	json_put(object, "format", json_text(trace->format));
	json_put(object, "start_ns", json_integer(trace->start_ns));
	json_put(object, "duration_ns", json_integer(trace->end_ns - trace->start_ns));
	json_put(object, "frame_count", json_integer((json_int_t)opened->view.frame_count));
	json_put(object, "skipped", omissions_to_json(trace, false));
	json_put(object, "doubts", omissions_to_json(trace, true));
	json_put_findings(object, &findings);
	findings_finish(&findings);
	return object;
}

void tracing_add_title(struct printer *printer, const char *label, const struct opened_trace *opened)
{
	const struct trace *trace = &opened->trace;
	const struct trace_view *view = &opened->view;
	struct text line = {0};
	text_printf(&line, "%s%s: %s, %s", label, opened->path, trace->format,
	            format_duration((double)(trace->end_ns - trace->start_ns)).text);
	if (view->frame_count > 0)
		text_printf(&line, ", %s", format_count(view->frame_count, "frame").text);
	if (view->frame_count > 0 && view->frame_name) {
		AUTO_FREE char *owner = track_label(trace, &trace->tracks[view->frame_track]);
		text_printf(&line, " (%s \"%s\" on %s)",
		            view->is_start_to_start ? "from start to start of" : "each a",
		            trace_name(trace, view->frame_name), owner);
	}
	printer_line(printer, TONE_STRONG, "%s", text_string(&line));
	text_finish(&line);
}

static void add_omissions(struct printer *printer, const char *label, const struct trace *trace,
                          bool are_kept)
{
	struct text list = {0};
	for (size_t i = 0; i < OMISSION_COUNT; i++) {
		const struct omission_facts *facts = &omission_facts[i];
		if (trace->omissions[i] > 0 && facts->is_kept == are_kept)
			text_printf(&list, "%s%s%s%s", list.length ? "; " : "",
			            format_count(trace->omissions[i], facts->noun).text,
			            *facts->words ? " " : "", facts->words);
	}
	if (list.length)
		printer_line(printer, TONE_FAINT, "%s%s: %s.", label,
		             are_kept ? "Kept, with a doubt" : "Skipped", text_string(&list));
	text_finish(&list);
}

void tracing_add_gpu_counters(struct printer *printer, const struct table *counters)
{
	if (table_row_count(counters) == 0)
		return;
	printer_gap(printer);
	table_report(printer, counters, true);
	printer_gap(printer);
}

void tracing_add_omissions(struct printer *printer, const char *label, const struct trace *trace)
{
	add_omissions(printer, label, trace, false);
	add_omissions(printer, label, trace, true);
}

int tracing_print_text(struct text *text, const struct opened_trace *opened, size_t trace_count)
{
	struct printer notes = {0};
	struct printer printer = {.text = *text};
	for (size_t i = 0; i < trace_count; i++) {
		AUTO_FREE char *label = string_format("%s: ", opened[i].path);
		tracing_add_omissions(&notes, label, &opened[i].trace);
	}
	fputs(text_string(&notes.text), stderr);
	text_finish(&notes.text);
	*text = (struct text){0};
	return output_print(&printer, EXIT_DONE);
}

int tracing_print_csv(const struct table *table, const struct opened_trace *opened, size_t trace_count)
{
	struct text text = {0};
	table_to_csv(table, &text);
	return tracing_print_text(&text, opened, trace_count);
}
