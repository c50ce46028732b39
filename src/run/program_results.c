#include "run/program_results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/trace/trace_metrics.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "formats/parsers/parsers.h"
#include "formats/trace/files.h"
#include "model/result_kinds.h"

/*
 * Splits the log back into standard output and standard error. Spans may come from an agent, so each is
 * checked.
 */
static bool read_streams(const char *folder, const struct recording *recording, struct text streams[2],
                         struct error *error)
{
	struct stat status;
	AUTO_FREE char *path = path_join(folder, OUTPUT_LOG);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
	size_t length = MIN((size_t)status.st_size, OUTPUT_KEPT_BYTES);
	AUTO_FREE char *log = memory_zeroed(length + 1, 1);
	if (read(fd, log, length) != (ssize_t)length)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
	for (size_t i = 0; i < length; i++) {
		if (log[i] == '\0')
			log[i] = ' ';
	}
	size_t offset = 0;
	for (size_t i = 0; i < recording->error_span_count; i++) {
		const struct output_span *span = &recording->error_spans[i];
		if (span->offset < offset || span->offset > length || span->length > length - span->offset)
			continue;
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
	if (events == 0)
		return error_set(error, ERROR_WORKLOAD, "it is empty");
	return true;
}

static bool measure_scopes(const struct trace *trace, const struct parser *parser, struct metrics *into,
                           struct error *error)
{
	if (!trace_metrics_of_file(trace, parser->frame, into, error))
		return false;
	if (into->count == 0)
		return error_set(error, ERROR_WORKLOAD, "it has no closed slice");
	return true;
}

static bool read_trace(const struct run_spec *spec, struct metrics *into, struct error *error)
{
	const struct parser *parser = spec->options->parser;
	AUTO_FREE char *path = path_join(spec->folder, PROGRAM_TRACE);
	struct trace trace = {0};
	if (!file_exists(path))
		return error_set(error, ERROR_WORKLOAD, "the program wrote none");
	bool is_read = trace_read(path, false, &trace, error);
	if (is_read)
		is_read = check_trace(&trace, error);
	if (is_read && parser && parser->kind == PARSER_PERFETTO_SCOPES)
		is_read = measure_scopes(&trace, parser, into, error);
	trace_finish(&trace);
	return is_read;
}

static bool take_parsed(const struct parsed *parsed, struct recording *recording, struct error *error)
{
	if (recording->evidence.output_dropped_bytes > 0)
		return error_set(error, ERROR_WORKLOAD, "it is longer than the limit of 256 MiB");
	if (parsed->metrics.count == 0)
		return error_set(error, ERROR_WORKLOAD, "it holds no result");
	for (size_t i = 0; i < parsed->metrics.count; i++)
		metrics_append(&recording->readings[READINGS_OF_PARSER], parsed->metrics.items[i].name,
		               parsed->metrics.items[i].value);
	for (size_t i = 0; i < parsed->observed.count; i++)
		strings_add_owned(&recording->observed, redact_quote(parsed->observed.items[i]));
	return true;
}

static void parse_streams(const struct parser *parser, const struct text streams[2],
                          struct recording *recording)
{
	struct parsed parsed = {0};
	struct error why = {0};
	string_replace(&recording->evidence.parser_name, parser_names[parser->kind]);
	bool is_parsed =
		parser_read(parser, text_string(&streams[0]), text_string(&streams[1]), &parsed, &why);
	if (is_parsed)
		is_parsed = take_parsed(&parsed, recording, &why);
	if (!is_parsed) {
		AUTO_FREE char *message = redact_quote(why.message);
		finding_hint(findings_add(&recording->late_findings, FINDING_OUTPUT_UNPARSABLE,
		                          "The %s parser cannot read the output: %s.",
		                          parser_names[parser->kind], message),
		             "%s", *why.hint ? why.hint : "Compare the log with the scenario's parser.");
	}
	parsed_finish(&parsed);
}

bool program_results_read(const struct run_spec *spec, struct recording *recording, struct error *error)
{
	const struct parser *parser = spec->options->parser;
	struct error why;
	if (recording->ending != ENDING_EXITED && recording->ending != ENDING_LENGTH_REACHED)
		return true;
	bool is_trace_usable = true;
	if (spec->options->writes_trace)
		is_trace_usable = read_trace(spec, &recording->readings[READINGS_OF_PROGRAM_TRACE], &why);
	if (!is_trace_usable)
		finding_hint(
			findings_add(&recording->late_findings, FINDING_TRACE_INVALID,
		                     "The trace that --trace-output asked for is of no use: %s.",
		                     why.message),
			"The program must write a whole trace with events to that path before it exits.");
	if (!parser || parser->kind == PARSER_PERFETTO_SCOPES)
		return true;
	struct text streams[2] = {0};
	bool is_read = read_streams(spec->folder, recording, streams, error);
	if (is_read)
		parse_streams(parser, streams, recording);
	text_finish(&streams[0]);
	text_finish(&streams[1]);
	return is_read;
}

void program_results_check_observed(const struct recording *recording, const char *earlier,
                                    struct findings *into)
{
	AUTO_FREE char *observed = strings_join(&recording->observed, "; ");
	if (earlier && strcmp(observed, earlier) != 0)
		finding_hint(findings_add(into, FINDING_OBSERVED_CHANGED,
		                          "The program said %s, and in an earlier run %s.", observed,
		                          earlier),
		             "Every run must use the same adapter and settings. Observe only lines that "
		             "should never change.");
}
