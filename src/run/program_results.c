#include "run/program_results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyze/host/setup_checks.h"
#include "analyze/trace/trace_metrics.h"
#include "base/file.h"
#include "base/journal.h"
#include "base/memory.h"
#include "base/redact.h"
#include "formats/parsers/parsers.h"
#include "formats/trace/files.h"

bool program_results_add_arguments(const struct run *run, struct strings *arguments, struct error *error)
{
	if (!run->spec.options->writes_trace)
		return true;
	AUTO_FREE char *path = path_join(run->spec.folder, PROGRAM_TRACE);
	AUTO_FREE char *folder = path_absolute(run->spec.folder);
	strings_add(arguments, "--trace-output");
	strings_add_owned(arguments, path_join(folder, PROGRAM_TRACE));
	return journal_admit(path, error);
}

/* Standard output and standard error, each whole again. */
static bool read_streams(const struct output *output, struct text streams[2], struct error *error)
{
	AUTO_FREE char *log = memory_zeroed(output->kept_bytes + 1, 1);
	AUTO_CLOSE int fd = open(output->path, O_RDONLY | O_CLOEXEC);
	size_t offset = 0;
	if (fd < 0 || read(fd, log, output->kept_bytes) != (ssize_t)output->kept_bytes)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", output->path, strerror(errno));
	for (size_t i = 0; i < output->kept_bytes; i++)
		log[i] = (char)(log[i] ? log[i] : ' ');
	for (const struct output_span *span = output->errors;
	     span && span < output->errors + output->error_count; span++) {
		text_add_part(&streams[0], log + offset, span->offset - offset);
		text_add_part(&streams[1], log + span->offset, span->length);
		offset = span->offset + span->length;
	}
	text_add(&streams[0], log + offset);
	return true;
}

static bool check_trace(const struct trace *trace, struct error *error)
{
	size_t events = 0;
	for (size_t i = 0; i < trace->track_count; i++)
		events += trace->tracks[i].count;
	if (trace->is_cut || trace->omissions[OMITTED_MALFORMED] > 0)
		return error_set(error, ERROR_WORKLOAD, "it is %s", trace->is_cut ? "cut off" : "damaged");
	return events > 0 || error_set(error, ERROR_WORKLOAD, "it is empty");
}

static bool read_trace(const struct run *run, struct metrics *into, struct error *error)
{
	const struct parser *parser = run->spec.options->parser;
	AUTO_FREE char *path = path_join(run->spec.folder, PROGRAM_TRACE);
	struct trace trace = {0};
	if (!file_exists(path))
		return error_set(error, ERROR_WORKLOAD, "the program wrote none");
	bool is_read = trace_read(path, false, &trace, error) && check_trace(&trace, error);
	if (is_read && parser && parser->kind == PARSER_PERFETTO_SCOPES)
		is_read = trace_metrics_of_file(&trace, parser->frame, into, error) &&
		          (into->count > 0 || error_set(error, ERROR_WORKLOAD, "it has no closed slice"));
	trace_finish(&trace);
	return is_read;
}

/* A trace's frames and scopes take the place of framelab's, so that no name stands for a mixture. */
static void adopt_trace(const struct metrics *traced, struct metrics *metrics)
{
	bool has_frames = traced->count > 0 && string_starts_with(traced->items[0].name, "frames/");
	for (size_t i = metrics->count; traced->count > 0 && i-- > 0;) {
		const char *name = metrics->items[i].name;
		if ((has_frames && string_starts_with(name, "frames/")) ||
		    string_starts_with(name, "scope=") || string_starts_with(name, "counter=") ||
		    string_starts_with(name, "instant="))
			metrics_remove(metrics, name);
	}
	for (size_t i = 0; i < traced->count; i++)
		metrics_append(metrics, traced->items[i].name, traced->items[i].value);
}

static bool adopt_parsed(const struct run *run, const struct parsed *parsed, struct run_result *result,
                         struct error *error)
{
	if (run->output.dropped_bytes > 0)
		return error_set(error, ERROR_WORKLOAD, "it is longer than the limit of 256 MiB");
	if (parsed->metrics.count == 0)
		return error_set(error, ERROR_WORKLOAD, "it holds no result");
	for (size_t i = 0; i < result->metrics.count; i++) {
		if (names_find(&parsed->names, result->metrics.items[i].name) != MAP_ABSENT)
			return error_set(error, ERROR_WORKLOAD,
			                 "%s is also the name of a metric that framelab measures",
			                 result->metrics.items[i].name);
	}
	for (size_t i = 0; i < parsed->metrics.count; i++)
		metrics_append(&result->metrics, parsed->metrics.items[i].name,
		               parsed->metrics.items[i].value);
	for (size_t i = 0; i < parsed->observed.count; i++)
		strings_add_owned(&result->observed, redact_quote(parsed->observed.items[i]));
	return true;
}

static bool parse(struct run *run, struct error *error)
{
	const struct parser *parser = run->spec.options->parser;
	struct text streams[2] = {0};
	struct parsed parsed = {0};
	struct error why = {0};
	bool ok = read_streams(&run->output, streams, error);
	if (ok && !(parser_read(parser, text_string(&streams[0]), text_string(&streams[1]), &parsed, &why) &&
	            adopt_parsed(run, &parsed, &run->result, &why))) {
		AUTO_FREE char *message = redact_quote(why.message);
		finding_hint(findings_add(&run->result.findings, FINDING_OUTPUT_UNPARSABLE,
		                          "The %s parser cannot read the output: %s.",
		                          parser_names[parser->kind], message),
		             "%s", *why.hint ? why.hint : "Compare the log with the scenario's parser.");
	}
	parsed_finish(&parsed);
	text_finish(&streams[0]);
	text_finish(&streams[1]);
	return ok;
}

static void check_adapter(struct run_result *result)
{
	const char *renderer = run_result_surface(result)->renderer;
	const char *software = renderer_is_software(renderer) ? renderer : NULL;
	for (size_t i = 0; !software && i < result->observed.count; i++)
		software = renderer_is_software(result->observed.items[i]) ? result->observed.items[i] : NULL;
	if (software) {
		findings_remove(&result->findings, FINDING_SOFTWARE_RENDERER);
		finding_hint(findings_add_as(&result->findings, FINDING_SOFTWARE_RENDERER, SEVERITY_INVALID,
		                             "The scenario requires a GPU, and %s draws on the CPU.",
		                             software),
		             "Check the driver, access to /dev/dri and LIBGL_ALWAYS_SOFTWARE.");
	} else if (!renderer && result->observed.count == 0) {
		finding_hint(findings_add(&result->findings, FINDING_ADAPTER_UNKNOWN,
		                          "The scenario requires a GPU, but the program drew no frame and "
		                          "named no adapter, so it may have used a software renderer."),
		             "Set frame_on for off-screen drawing, or let the parser observe a line that "
		             "names the adapter.");
	}
}

bool program_results_collect(struct run *run, struct error *error)
{
	const struct run_options *options = run->spec.options;
	struct run_result *result = &run->result;
	struct metrics traced = {0};
	struct error why;
	if (findings_status(&result->findings) == SEVERITY_INVALID || result->ending == ENDING_INTERRUPTED)
		return true;
	if (options->writes_trace && !read_trace(run, &traced, &why))
		finding_hint(
			findings_add(&result->findings, FINDING_TRACE_INVALID,
		                     "The trace that --trace-output asked for is of no use: %s.",
		                     why.message),
			"The program must write a whole trace with events to that path before it exits.");
	adopt_trace(&traced, &result->metrics);
	metrics_finish(&traced);
	if (options->parser && options->parser->kind != PARSER_PERFETTO_SCOPES && !parse(run, error))
		return false;
	if (options->refuses_software)
		check_adapter(result);
	return true;
}

void program_results_check_observed(struct run_result *result, const char *earlier)
{
	AUTO_FREE char *observed = strings_join(&result->observed, "; ");
	if (earlier && findings_status(&result->findings) != SEVERITY_INVALID &&
	    strcmp(observed, earlier) != 0)
		finding_hint(findings_add(&result->findings, FINDING_OBSERVED_CHANGED,
		                          "The program said %s, and in an earlier run %s.", observed,
		                          earlier),
		             "Every run must use the same adapter and settings. Observe only lines that "
		             "should never change.");
}
