#include "model/findings.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

const char *const severity_names[3] = {"note", "not_quotable", "invalid"};

const struct finding_kind finding_kinds[FINDING_COUNT] = {
	[FINDING_UNKNOWN] = {.code = ""},
#define FINDING(name, code, severity, allowance, flags) [FINDING_##name] = {code, SEVERITY_##severity, flags},
#include "model/finding_table.inc"
#undef FINDING
};

enum finding_id finding_id_of(const char *code)
{
	for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
		if (string_equal(finding_kinds[id].code, code))
			return id;
	}
	return FINDING_UNKNOWN;
}

static struct finding *append(struct findings *findings, enum finding_id id, enum severity severity,
                              const char *format, va_list arguments)
{
	char *message = string_vformat(format, arguments);
	struct finding *finding = ARRAY_APPEND(findings->items, findings->count);
	*finding = (struct finding){.id = id,
	                            .code = string_copy(finding_kinds[id].code),
	                            .severity = severity,
	                            .message = message,
	                            .hint = string_copy("")};
	return finding;
}

struct finding *findings_add(struct findings *findings, enum finding_id id, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct finding *finding = append(findings, id, finding_kinds[id].severity, format, arguments);
	va_end(arguments);
	return finding;
}

struct finding *findings_add_as(struct findings *findings, enum finding_id id, enum severity severity,
                                const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct finding *finding = append(findings, id, severity, format, arguments);
	va_end(arguments);
	return finding;
}

void findings_adopt(struct findings *findings, const struct finding *finding, enum severity severity,
                    const char *where)
{
	struct finding *copy = findings_add_as(findings, finding->id, severity, "%s%s%s", where ? where : "",
	                                       where ? ": " : "", finding->message);
	string_replace(&copy->code, finding->code);
	string_replace(&copy->hint, finding->hint);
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
	for (size_t i = 0; i < more->count; i++)
		findings_adopt(findings, &more->items[i], more->items[i].severity, NULL);
}

const struct finding *findings_find(const struct findings *findings, enum finding_id id)
{
	for (size_t i = 0; i < findings->count; i++) {
		if (findings->items[i].id == id)
			return &findings->items[i];
	}
	return NULL;
}

const struct finding *findings_find_like(const struct findings *findings, const struct finding *finding)
{
	for (size_t i = 0; i < findings->count; i++) {
		if (strcmp(findings->items[i].code, finding->code) == 0)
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

void findings_remove(struct findings *findings, enum finding_id id)
{
	struct findings kept = {0};
	for (size_t i = 0; i < findings->count; i++) {
		if (findings->items[i].id != id)
			findings_adopt(&kept, &findings->items[i], findings->items[i].severity, NULL);
	}
	findings_finish(findings);
	*findings = kept;
}

void findings_remove_flagged(struct findings *findings, enum finding_flag flag)
{
	for (enum finding_id id = 0; id < FINDING_COUNT; id++) {
		if (finding_kinds[id].flags & flag)
			findings_remove(findings, id);
	}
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
	finding_hint(findings_add(findings, FINDING_INCOMPLETE,
	                          "framelab did not finish this %s: it was interrupted, was killed or could "
	                          "not go on, or is "
	                          "still running.",
	                          what),
	             "%s", hint);
}
