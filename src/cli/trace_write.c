/* `trace convert` and `trace merge`. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analyze/trace/trace_merge.h"
#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/tracing.h"
#include "formats/io/replacing.h"
#include "formats/trace/chrome_names.h"
#include "formats/trace/files.h"

static const char *const format_names[] = {[TRACE_PERFETTO] = "perfetto", [TRACE_CHROME] = "json"};

struct settings {
	struct tracing tracing;
	const char *destination;
	unsigned format; /* past the names until it is given */
	struct strings offsets;
};

/* What was done, for a person and for a script. */
struct account {
	struct printer printer;
	json_t *inputs;
};

static bool choose_format(struct settings *settings, struct error *error)
{
	const char *path = settings->destination;
	if (!path)
		return error_set(error, ERROR_INPUT, "the file to write is missing: give -o FILE");
	if (string_equal(path, "-") && settings->tracing.output.json)
		return error_set(error, ERROR_INPUT,
		                 "--json and the trace cannot both go to standard output; for a JSON trace, "
		                 "give --format json");
	if (settings->format < ARRAY_LENGTH(format_names))
		return true;
	if (string_equal(path, "-"))
		return error_set(error, ERROR_INPUT,
		                 "standard output needs --format perfetto or --format json");
	AUTO_FREE char *plain =
		string_copy_part(path, strlen(path) - (string_ends_with(path, ".gz") ? strlen(".gz") : 0));
	const char *point = strrchr(plain, '.');
	settings->format = point && strcasecmp(point, ".json") == 0 ? TRACE_CHROME : TRACE_PERFETTO;
	return true;
}

static bool check_paths(const struct settings *settings, const struct strings *paths, struct error *error)
{
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *in_folder = path_join(paths->items[i], RUN_TRACE);
		inputs_note(paths->items[i]);
		inputs_note(in_folder);
	}
	if (!string_equal(settings->destination, "-") &&
	    !replacing_check(settings->destination, TRACE_CONVERTED_MARK, settings->tracing.output.forces,
	                     error))
		return false;
	if (string_ends_with(settings->destination, ".zst") || string_ends_with(settings->destination, ".xz"))
		return error_set(error, ERROR_INPUT, "%s: only .gz is compressed", settings->destination);
	bool floods_terminal = settings->format == TRACE_PERFETTO &&
	                       string_equal(settings->destination, "-") && isatty(STDOUT_FILENO);
	if (floods_terminal)
		return error_set(error, ERROR_INPUT,
		                 "a Perfetto trace is binary, and standard output is a terminal");
	return true;
}

static json_t *account_for(struct account *account, const struct opened_trace *opened)
{
	json_t *facts = tracing_put_facts(json_object(), opened);
	json_array_append_new(account->inputs, facts);
	tracing_add_title(&account->printer, "", opened);
	tracing_add_omissions(&account->printer, "  ", &opened->trace);
	return facts;
}

static int write_and_tell(const struct settings *settings, struct trace *trace, struct account *account,
                          const char *kind)
{
	struct error error;
	int64_t shift_ns = settings->format == TRACE_PERFETTO && trace->start_ns < 0 ? -trace->start_ns : 0;
	if (shift_ns && !trace_shift(trace, shift_ns)) {
		error_set(&error, ERROR_INPUT, "the times span more than a Perfetto trace can hold");
		return output_error(&error);
	}
	trace->is_converted = true;
	if (!trace_write(trace, settings->destination, settings->format, &error))
		return output_error(&error);
	if (settings->tracing.output.json) {
		json_t *document = json_result(kind);
		json_put(document, "path", json_text(settings->destination));
		json_put(document, "shift_ns", json_integer(shift_ns));
		json_put(document, "inputs", json_incref(account->inputs));
		return output_print_json(document, EXIT_DONE);
	}
	if (shift_ns)
		printer_line(&account->printer, TONE_PLAIN,
		             "Perfetto has no times below zero, so all are %s later.",
		             format_duration((double)shift_ns).text);
	if (string_equal(settings->destination, "-")) {
		fputs(text_string(&account->printer.text), stderr);
		return EXIT_DONE;
	}
	printer_line(&account->printer, TONE_PLAIN, "Wrote %s", settings->destination);
	return output_print(&account->printer, EXIT_DONE);
}

static struct settings settings_default(struct account *account)
{
	*account = (struct account){.printer.width = output_printer().width, .inputs = json_array()};
	return (struct settings){.format = ARRAY_LENGTH(format_names)};
}

static void finish(struct settings *settings, struct account *account, struct strings *paths)
{
	strings_finish(&settings->offsets);
	text_finish(&account->printer.text);
	json_decref(account->inputs);
	strings_finish(paths);
}

static int trace_convert(char **arguments)
{
	struct account account;
	struct settings settings = settings_default(&account);
	struct strings paths = {0};
	struct opened_trace opened = {0};
	struct error error;
	bool ready = options_parse(&trace_convert_command, arguments, &settings, &paths, &error);
	AUTO_FREE char *second =
		ready && paths.count == 2 && !settings.destination ? string_copy(paths.items[1]) : NULL;
	if (second) {
		settings.destination = second;
		strings_remove(&paths, 1);
	}
	if (ready && paths.count != 1)
		ready = error_set(&error, ERROR_INPUT, "trace convert needs a trace, and the file to write");
	if (ready)
		ready = choose_format(&settings, &error);
	if (ready)
		ready = check_paths(&settings, &paths, &error);
	if (ready)
		ready = tracing_open(&opened, paths.items[0], &settings.tracing.query, true, &error);
	if (ready)
		account_for(&account, &opened);
	int exit_code = ready ? write_and_tell(&settings, &opened.trace, &account, "trace_convert")
	                      : output_error(&error);
	tracing_close(&opened);
	finish(&settings, &account, &paths);
	return exit_code;
}

static bool align(const char *offset, const struct trace *merged, const struct opened_trace *opened,
                  struct alignment *alignment, struct error *error)
{
	*alignment = (struct alignment){0};
	if (string_equal(offset, "start")) {
		alignment->offset_ns = merged->start_ns - opened->trace.start_ns;
		return true;
	}
	if (!string_equal(offset, "auto")) {
		if (!parse_signed_duration(offset, &alignment->offset_ns, error))
			return error_add_context(error, "--offset");
		return true;
	}
	if (trace_align(merged, &opened->trace, alignment))
		return true;
	error_set(error, ERROR_INPUT, "%s and the first trace have no clock snapshot in common",
	          opened->path);
	return error_hint(
		error,
		"give --offset: a time to add to it, 0 if they share a clock, or start to begin together");
}

static void tell_alignment(struct account *account, json_t *facts, const struct alignment *alignment)
{
	const char *clock = chrome_clock_name(alignment->clock);
	json_put(facts, "offset_ns", json_integer(alignment->offset_ns));
	json_put(facts, "aligned_by", json_text(clock ? clock : "offset"));
	json_put(facts, "renumbered_processes", json_integer((json_int_t)alignment->renumbered));
	printer_line(&account->printer, TONE_PLAIN, "  Moved by %s%s, %s%s.",
	             alignment->offset_ns < 0 ? "-" : "",
	             format_duration(fabs((double)alignment->offset_ns)).text,
	             clock ? "by the snapshots of the clock " : "as asked", clock ? clock : "");
	if (alignment->renumbered)
		printer_line(&account->printer, TONE_PLAIN,
		             "  %zu of its process ids were taken, and are now larger by a multiple of "
		             "10,000,000.",
		             alignment->renumbered);
}

static bool merge_one(const struct settings *settings, const char *path, size_t index, struct trace *merged,
                      struct account *account, struct error *error)
{
	const struct strings *offsets = &settings->offsets;
	struct opened_trace opened;
	struct alignment alignment = {.is_same_boot = true};
	const char *offset = "auto";
	if (offsets->count > 0 && index > 0)
		offset = offsets->items[offsets->count == 1 ? 0 : index - 1];
	bool is_merged = tracing_open(&opened, path, &settings->tracing.query, true, error);
	if (is_merged && index > 0)
		is_merged = align(offset, merged, &opened, &alignment, error);
	if (is_merged && !trace_merge(merged, &opened.trace, &alignment))
		is_merged = error_set(error, ERROR_INPUT, "%s: with that offset its times are out of range",
		                      opened.path);
	json_t *facts = is_merged ? account_for(account, &opened) : NULL;
	if (is_merged && index > 0)
		tell_alignment(account, facts, &alignment);
	if (index == 0)
		merged->start_ns = opened.trace.start_ns;
	tracing_close(&opened);
	return is_merged;
}

static bool prepare_merge(char **arguments, struct settings *settings, struct strings *paths,
                          struct error *error)
{
	if (!tracing_parse(&trace_merge_command, arguments, &settings->tracing, paths, 0,
	                   "two traces or more", error))
		return false;
	if (paths->count < 2)
		return error_set(error, ERROR_INPUT, "trace merge needs two traces or more");
	if (settings->offsets.count > 1 && settings->offsets.count != paths->count - 1)
		return error_set(error, ERROR_INPUT,
		                 "give --offset once, or once for each trace after the first");
	if (!choose_format(settings, error))
		return false;
	return check_paths(settings, paths, error);
}

static int trace_merge_all(char **arguments)
{
	struct account account;
	struct settings settings = settings_default(&account);
	struct strings paths = {0};
	struct trace merged = {0};
	struct error error;
	bool ready = prepare_merge(arguments, &settings, &paths, &error);
	for (size_t i = 0; ready && i < paths.count; i++)
		ready = merge_one(&settings, paths.items[i], i, &merged, &account, &error);
	trace_seal(&merged);
	int exit_code =
		ready ? write_and_tell(&settings, &merged, &account, "trace_merge") : output_error(&error);
	trace_finish(&merged);
	finish(&settings, &account, &paths);
	return exit_code;
}

static const struct option writing_options[] = {
	{"output", "FILE", option_text, offsetof(struct settings, destination),
         "The file to write, or - for standard output. With .gz it is compressed.", 'o'},
	{"format", "FORMAT", option_choice, offsetof(struct settings, format),
         "perfetto or json; by default json for a name with .json, and otherwise perfetto.",
         OPTION_CHOICES(format_names)},
	FORCE_OPTION(offsetof(struct settings, tracing.output.forces)),
	{"json", NULL, option_flag, offsetof(struct settings, tracing.output.json),
         "Print what was done as JSON."},
	{0},
};

static const struct option merging_options[] = {
	{"offset", "T", option_list, offsetof(struct settings, offsets),
         "Added to the times of a trace after the first, such as 1.5ms or -2s; start, to begin with the "
         "first; or auto, the default, by clock snapshots. Once, or once for each."},
	{0},
};

const struct command trace_convert_command = {
	.name = "trace convert",
	.summary = "Write a trace as Perfetto protobuf or Chrome JSON",
	.operands = "TRACE FILE",
	.description = "Keeps slices, instants, counters, names, categories and arguments, and counts what "
		       "it leaves out.",
	.groups = (const struct option_group[]){{"Options", writing_options, 0}, {0}},
	.run = trace_convert,
};

const struct command trace_merge_command = {
	.name = "trace merge",
	.summary = "Put several traces on one timeline",
	.operands = "TRACE TRACE... -o FILE",
	.description = "Moves each trace to the clock of the first, and writes them as one.",
	.groups = (const struct option_group[]){{"Options", merging_options, 0},
                                                {NULL, writing_options, 0},
                                                {0}},
	.run = trace_merge_all,
};
