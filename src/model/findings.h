/* A finding says what framelab noticed, why it matters and what to do. docs/findings.md lists the codes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From mild to grave. A result's status is its worst severity, where a note reads as "valid". */
enum severity {
	SEVERITY_NOTE,
	SEVERITY_NOT_QUOTABLE,
	SEVERITY_INVALID
};

enum finding_flag {
	/* An analysis finds these from the frames, the samples or the length alone, so also without
	 * recording.json. */
	FINDING_FROM_FRAMES = 1 << 0,
	FINDING_FROM_SAMPLES = 1 << 1,
	FINDING_FROM_LENGTH = 1 << 2,
	/* The experiments of `diagnose` cause it on purpose. */
	FINDING_USUAL_IN_DIAGNOSIS = 1 << 3,
	/* A run that fails by it would have failed in whole runs too. */
	FINDING_NOT_LOCKSTEP = 1 << 4,
	/*
	 * As a note it comes with nearly every run on some hosts, so a brief report has only a word for it,
	 * or none.
	 */
	FINDING_ROUTINE = 1 << 5,
};

enum finding_id {
	FINDING_UNKNOWN, /* a code of a later release */
#define FINDING(name, code, severity, allowance, flags) FINDING_##name,
#include "model/finding_table.inc"
#undef FINDING
	FINDING_COUNT
};

struct finding_kind {
	const char *code;
	enum severity severity;
	unsigned flags;
};

extern const struct finding_kind finding_kinds[FINDING_COUNT];

struct finding {
	enum finding_id id;
	char *code;
	enum severity severity;
	char *message;
	char *hint;
};

struct findings {
	struct finding *items;
	size_t count;
};

enum finding_id finding_id_of(const char *code);

/* Adds a finding with its usual severity. The result stays valid until the next one is added. */
struct finding *findings_add(struct findings *findings, enum finding_id id, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
struct finding *findings_add_as(struct findings *findings, enum finding_id id, enum severity severity,
                                const char *format, ...) __attribute__((format(printf, 4, 5)));
/* Copies another result's finding. `where` may be NULL, and otherwise begins the message. */
void findings_adopt(struct findings *findings, const struct finding *finding, enum severity severity,
                    const char *where);
void finding_hint(struct finding *finding, const char *format, ...) __attribute__((format(printf, 2, 3)));
void findings_add_all(struct findings *findings, const struct findings *more);
const struct finding *findings_find(const struct findings *findings, enum finding_id id);
/* Finds one with the same code, which may be unknown. */
const struct finding *findings_find_like(const struct findings *findings, const struct finding *finding);
/* Returns the first of the gravest, or NULL. */
const struct finding *findings_worst(const struct findings *findings);
enum severity findings_status(const struct findings *findings);
void findings_remove(struct findings *findings, enum finding_id id);
void findings_remove_flagged(struct findings *findings, enum finding_flag flag);
void findings_finish(struct findings *findings);

extern const char *const severity_names[3];
const char *status_name(enum severity status);
/* Adds `incomplete`, for the state of a result that is saved in case framelab is killed. */
void findings_add_unfinished(struct findings *findings, const char *what, const char *hint);
