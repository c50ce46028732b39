/* What framelab noticed: what was seen, why it matters and what to do. docs/findings.md lists the codes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From mild to grave. A result's status is its worst severity, where a note reads as "valid". */
enum severity {
	SEVERITY_NOTE,
	SEVERITY_NOT_QUOTABLE,
	SEVERITY_INVALID
};

struct finding {
	char *code;
	enum severity severity;
	char *message;
	char *hint;
};

struct findings {
	struct finding *items;
	size_t count;
};

/* The finding stays valid until the next one is added. */
struct finding *findings_add(struct findings *findings, const char *code, enum severity severity,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));
void finding_hint(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));
void findings_add_all(struct findings *findings, const struct findings *more);
const struct finding *findings_find(const struct findings *findings, const char *code);
/* The first of the gravest, or NULL. */
const struct finding *findings_worst(const struct findings *findings);
enum severity findings_status(const struct findings *findings);
void findings_remove(struct findings *findings, const char *code);
void findings_finish(struct findings *findings);

extern const char *const severity_names[3];
const char *status_name(enum severity status);
/* Adds `incomplete`, for the state of a result that is saved in case framelab is killed. */
void findings_add_unfinished(struct findings *findings, const char *what, const char *hint);
