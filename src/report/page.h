/*
 * A report, built once for the terminal, for Markdown and for HTML. All text goes in raw and is escaped here.
 */
#pragma once

#include "base/text.h"
#include "model/findings.h"

enum page_style {
	PAGE_PLAIN,
	PAGE_COLOUR,
	PAGE_MARKDOWN,
	PAGE_HTML
};

/* Where the charts of an HTML page go: below its answer, and below its findings. */
enum page_slot {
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

struct page {
	enum page_style style;
	size_t width;             /* of the terminal, to which text and tables are fitted; 0 for none */
	bool is_verbose;          /* otherwise a terminal page is kept to one screen */
	const char *command_line; /* that made a stored result; NULL for the one that is running */
	struct text text;
	/* The table that is being gathered. */
	const char *alignment;
	struct strings cells;
	struct text slots[SLOT_COUNT]; /* filled before the report is built */
	bool has_answer;
};

/* A terminal is read from its end, so its answer comes last. A document's comes first. */
static inline bool page_is_document(const struct page *page)
{
	return page->style == PAGE_MARKDOWN || page->style == PAGE_HTML;
}

/* Whether to leave out what is not needed to act on the answer. */
static inline bool page_is_brief(const struct page *page)
{
	return !page_is_document(page) && !page->is_verbose;
}

/* Moves what the slot holds to here. */
void page_slot(struct page *page, enum page_slot slot);

/* Shown in a document alone. */
void page_heading(struct page *page, unsigned level, const char *title);
/* Parts the blocks of a terminal page. */
void page_gap(struct page *page);
void page_line(struct page *page, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* A line that scripts and eyes look for, and that is therefore never wrapped. */
void page_statement(struct page *page, enum tone tone, const char *statement);
/* framelab's own characters in fixed columns, ending with a newline. */
void page_picture(struct page *page, const char *lines);
void page_findings(struct page *page, const struct findings *findings);
/* The same without a heading. */
void page_finding_list(struct page *page, const struct findings *findings);
/* Names the result folder, unless it is NULL. */
void page_results(struct page *page, const char *folder);

/* `alignment` has an l or an r for each column. Cells fill rows in order; the first row is the header. */
void page_table_begin(struct page *page, const char *alignment);
void page_cell(struct page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Up to a NULL. */
void page_cells(struct page *page, const char *const *cells);
void page_table_end(struct page *page);
