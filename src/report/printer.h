/*
 * Builds a report in the same way for the terminal, for Markdown and for HTML. All text goes in raw and is
 * escaped here.
 */
#pragma once

#include "base/text.h"
#include "model/findings.h"

enum printer_style {
	STYLE_PLAIN,
	STYLE_COLOUR,
	STYLE_MARKDOWN,
	STYLE_HTML
};

/* Where the charts of an HTML report go: below its answer, and below its findings. */
enum printer_slot {
	SLOT_ANSWER,
	SLOT_CHARTS,
	SLOT_COUNT
};
enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_GOOD,
	TONE_BAD,
	TONE_DOUBTFUL,
	TONE_FAINT
};

struct printer {
	enum printer_style style;
	size_t width;             /* of the terminal, to which text and tables are fitted; 0 for none */
	bool is_verbose;          /* otherwise a terminal report is kept to one screen */
	const char *command_line; /* that made a stored result; NULL for the one that is running */
	struct text text;
	/* The table that is being gathered. */
	const char *alignment;
	struct strings cells;
	struct text slots[SLOT_COUNT]; /* filled before the report is built */
	bool has_answer;
};

/* A terminal is read from its end, so its answer comes last. A document's comes first. */
static inline bool printer_is_document(const struct printer *printer)
{
	return printer->style == STYLE_MARKDOWN || printer->style == STYLE_HTML;
}

/* Whether to leave out what is not needed to act on the answer. */
static inline bool printer_is_brief(const struct printer *printer)
{
	return !printer_is_document(printer) && !printer->is_verbose;
}

/* Moves what the slot holds to here. */
void printer_slot(struct printer *printer, enum printer_slot slot);

/* A document shows the title, and a terminal only a gap. */
void printer_heading(struct printer *printer, unsigned level, const char *title);
/* Adds a blank line between two blocks. */
void printer_gap(struct printer *printer);
void printer_line(struct printer *printer, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* A line that scripts and eyes look for, and that is therefore never wrapped. */
void printer_statement(struct printer *printer, enum tone tone, const char *statement);
/* framelab's own characters in fixed columns, ending with a newline. */
void printer_picture(struct printer *printer, const char *lines);
/* Lines of code or of a diff, which are never wrapped. At most `max_lines` are shown. */
void printer_listing(struct printer *printer, const char *lines, size_t max_lines);
/* Routine notes are collapsed above the findings in a document, and left out of a brief terminal report. */
void printer_findings(struct printer *printer, const struct findings *findings);
/* The same without a heading. */
void printer_finding_list(struct printer *printer, const struct findings *findings);
/* Names the result folder, unless it is NULL. */
void printer_results(struct printer *printer, const char *folder);

/* `alignment` has an l or an r for each column. Cells fill rows in order; the first row is the header. */
void printer_table_begin(struct printer *printer, const char *alignment);
void printer_cell(struct printer *printer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Up to a NULL. */
void printer_cells(struct printer *printer, const char *const *cells);
void printer_table_end(struct printer *printer);
