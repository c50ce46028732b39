#include "model/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

const char *const severity_names[3] = {"note", "not_quotable", "invalid"};

struct finding *findings_add(struct findings *findings, const char *code, enum severity severity,
                             const char *format, ...)
{
	struct finding *finding = ARRAY_APPEND(findings->items, findings->count);
	va_list arguments;
	va_start(arguments, format);
	*finding = (struct finding){string_copy(code), severity, string_vformat(format, arguments),
	                            string_copy("")};
	va_end(arguments);
	return finding;
}

void finding_hint(struct finding *finding, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *hint = string_vformat(format, arguments);
	va_end(arguments);
	free(finding->hint);
	finding->hint = hint;
}

void findings_add_all(struct findings *findings, const struct findings *more)
{
	for (size_t i = 0; i < more->count; i++) {
		const struct finding *finding = &more->items[i];
		finding_hint(findings_add(findings, finding->code, finding->severity, "%s", finding->message),
		             "%s", finding->hint);
	}
}

const struct finding *findings_find(const struct findings *findings, const char *code)
{
	for (size_t i = 0; i < findings->count; i++) {
		if (strcmp(findings->items[i].code, code) == 0)
			return &findings->items[i];
	}
	return NULL;
}

const struct finding *findings_worst(const struct findings *findings)
{
	const struct finding *worst = NULL;
	for (size_t i = 0; i < findings->count; i++) {
		if (!worst || findings->items[i].severity > worst->severity)
			worst = &findings->items[i];
	}
	return worst;
}

enum severity findings_status(const struct findings *findings)
{
	const struct finding *worst = findings_worst(findings);
	return worst ? worst->severity : SEVERITY_NOTE;
}

void findings_remove(struct findings *findings, const char *code)
{
	struct findings kept = {0};
	for (size_t i = 0; i < findings->count; i++) {
		if (strcmp(findings->items[i].code, code) != 0)
			findings_add_all(&kept, &(struct findings){&findings->items[i], 1});
	}
	findings_finish(findings);
	*findings = kept;
}

void findings_finish(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].code);
		free(findings->items[i].message);
		free(findings->items[i].hint);
	}
	free(findings->items);
	*findings = (struct findings){0};
}

const char *status_name(enum severity status)
{
	return status == SEVERITY_NOTE ? "valid" : severity_names[status];
}

void findings_add_unfinished(struct findings *findings, const char *what, const char *hint)
{
	finding_hint(findings_add(findings, "incomplete", SEVERITY_INVALID,
	                          "framelab did not finish this %s: it was killed or could not go on, or is "
	                          "still running.",
	                          what),
	             "%s", hint);
}
