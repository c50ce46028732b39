#include "backend/local/output_checks.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"

enum {
	LONGEST_QUOTED_LINE = 300,
	LONGEST_NUMBER = 64
};

struct log {
	const char *text;
	size_t length;
	struct recording *recording;
};

/* Quotes the whole line, so that a secret's name is there to be recognised. */
static char *quote_line(const struct log *log, size_t place)
{
	const char *before = memrchr(log->text, '\n', place);
	const char *start = before ? before + 1 : log->text;
	const char *after = memchr(log->text + place, '\n', log->length - place);
	size_t length = (size_t)((after ? after : log->text + log->length) - start);
	AUTO_FREE char *line = string_copy_part(start, MIN(length, LONGEST_QUOTED_LINE));
	return redact_quote(line);
}

static void reject(const struct log *log, const char *option, const struct pattern *pattern, const char *what)
{
	AUTO_FREE char *quote = redact_quote(pattern_text(pattern));
	bool was_ended =
		log->recording->ending == ENDING_LENGTH_REACHED && strcmp(option, "--reject-output") != 0;
	finding_hint(findings_add(&log->recording->findings, FINDING_OUTPUT_REJECTED, "%s %s %s", option,
	                          quote, what),
	             "See output.log in the run folder.%s",
	             was_ended ? " framelab ended the program, which may print this only when it exits."
	                       : "");
}

static void check_pattern(const struct log *log, const struct pattern *pattern, bool is_required)
{
	const char *option = is_required ? "--require-output" : "--reject-output";
	struct pattern_match match;
	enum pattern_result result = pattern_find(pattern, log->text, log->length, 0, &match);
	if (result == PATTERN_TOO_HARD) {
		reject(log, option, pattern, "takes too long to search for.");
	} else if (result == PATTERN_MISSING && is_required) {
		reject(log, option, pattern,
		       "is not in the output, so the program did not say that it succeeded.");
	} else if (result == PATTERN_FOUND && !is_required) {
		AUTO_FREE char *line = quote_line(log, match.start);
		AUTO_FREE char *what = string_format("matches this line of the output: %s", line);
		reject(log, option, pattern, what);
	}
}

/* "1,234" could mean either of two numbers, so no comma is taken. */
static double number_in(const char *text, size_t length)
{
	AUTO_FREE char *word = string_copy_part(text, MIN(length, LONGEST_NUMBER));
	char *end = NULL;
	double number = strtod(word, &end);
	bool is_only_number = end != word && !end[strspn(end, " \t\r")];
	if (!is_only_number || length > LONGEST_NUMBER || !isfinite(number))
		return NAN;
	return number;
}

/* The last match counts, as totals come last. */
static void take_metric(const struct log *log, const char *name, const struct pattern *pattern)
{
	struct pattern_match match;
	struct pattern_match last = {0};
	enum pattern_result result = PATTERN_MISSING;
	size_t offset = 0;
	while (offset <= log->length) {
		result = pattern_find(pattern, log->text, log->length, offset, &match);
		if (result != PATTERN_FOUND)
			break;
		last = match;
		offset = MAX(match.end, offset + 1);
	}
	double value = NAN;
	if (offset > 0 && result != PATTERN_TOO_HARD)
		value = number_in(log->text + last.group_start, last.group_end - last.group_start);
	AUTO_FREE char *line = quote_line(log, last.start);
	AUTO_FREE char *what = NULL;
	if (result == PATTERN_TOO_HARD)
		what = string_copy("takes too long to search for.");
	else if (offset == 0)
		what = string_format("is not in the output, so there is no %s.", name);
	else
		what = string_format("needs a group around a plain number, in this line: %s", line);
	if (isnan(value))
		reject(log, "--output-metric", pattern, what);
	metrics_set(&log->recording->readings[READINGS_OF_RUN], name, value);
}

/* Returns how many lines have one of the marks, and sets *first to the place of the first. */
static uint64_t count_validation_lines(const struct log *log, size_t *first)
{
	/* Of Vulkan's validation layer, Mesa's MESA_DEBUG, and Chromium. */
	static const char *const marks[] = {"Validation Error: [", "Mesa: User error: ", "WebGL: INVALID_",
	                                    "] GL_INVALID_", "GL ERROR :"};
	const char *end = log->text + log->length;
	uint64_t count = 0;
	*first = log->length;
	for (size_t i = 0; i < ARRAY_LENGTH(marks); i++) {
		size_t length = strlen(marks[i]);
		for (const char *at = log->text; (at = memmem(at, (size_t)(end - at), marks[i], length));
		     at += length) {
			*first = MIN(*first, (size_t)(at - log->text));
			count++;
		}
	}
	return count;
}

/* A program may print what it was told, so the two sources are not added up. */
static void check_validation(const struct log *log, const struct wire_validation *heard)
{
	size_t place = 0;
	uint64_t printed = count_validation_lines(log, &place);
	uint64_t count = MAX(printed, heard->error_count);
	if (count == 0)
		return;
	AUTO_FREE char *told =
		string_copy_part(heard->first_error, strnlen(heard->first_error, sizeof(heard->first_error)));
	AUTO_FREE char *first = *told || !printed ? redact_quote(string_trim(told)) : quote_line(log, place);
	finding_hint(findings_add(&log->recording->findings, FINDING_VALIDATION_ERROR,
	                          "The graphics API reported %s. The first: %s",
	                          format_count(count, "error").text, first),
	             "A call that fails does no work, so the frames may be faster than they should be. See "
	             "output.log.");
}

bool output_checks(const struct output *output, const struct output_rules *rules,
                   const struct wire_validation *validation, struct recording *recording, struct error *error)
{
	struct stat status;
	int fd = output_unmasked(output);
	if (fstat(fd, &status) != 0)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", output->path, strerror(errno));
	size_t length = (size_t)status.st_size;
	void *text = NULL;
	if (length > 0)
		text = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
	if (text == MAP_FAILED)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", output->path, strerror(errno));
	struct log log = {.text = text ? text : "", .length = length, .recording = recording};
	for (size_t i = 0; i < rules->required.count; i++)
		check_pattern(&log, rules->required.items[i], true);
	for (size_t i = 0; i < rules->rejected.count; i++)
		check_pattern(&log, rules->rejected.items[i], false);
	for (size_t i = 0; i < rules->scores.count; i++)
		take_metric(&log, rules->score_names.items[i], rules->scores.items[i]);
	check_validation(&log, validation);
	if (text)
		munmap(text, length);
	return true;
}
