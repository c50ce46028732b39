/* Writes the pieces of a self-contained HTML report. Text goes in raw, and NULL is none. */
#pragma once

#include "model/findings.h"
#include "report/printer.h"

/* This text stands near the start of every HTML report. */
#define HTML_MARK "\"data:,\">\n<title>framelab: "

void html_text(struct text *html, const char *raw);
/* Writes nothing if `raw` is NULL. */
void html_element(struct text *html, const char *tag, const char *class, const char *raw);
/* The first statement of a report is its answer, in which a bracket is set smaller. */
void html_statement(struct text *html, enum tone tone, const char *raw, bool is_answer);
void html_findings(struct text *html, const struct findings *findings);
/* The cells have been escaped already, and the header comes first. */
void html_table(struct text *html, const char *alignment, const struct strings *cells);

/* A PNG file's bytes. */
struct html_picture {
	const char *label;
	const char *bytes; /* NULL for none */
	size_t length;
};

/* With a slider between the two, if there are two. */
void html_pictures(struct text *html, const char *title, const struct html_picture pictures[2],
                   const char *note);
/* Returns the whole file, and empties the printer. `invocation` may be NULL. */
char *html_document(struct printer *printer, const char *title, const char *invocation);

extern const char *const html_tones[];
