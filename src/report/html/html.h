/* The pieces of a self-contained page. Text goes in raw, and NULL is none. */
#pragma once

#include "model/findings.h"
#include "report/printer.h"

/* Near the start of every page. */
#define HTML_MARK "\"data:,\">\n<title>framelab: "

void html_text(struct text *html, const char *raw);
/* Nothing where `raw` is NULL. */
void html_element(struct text *html, const char *tag, const char *class, const char *raw);
/* The first statement of a page is its answer, in which a bracket is set smaller. */
void html_statement(struct text *html, enum tone tone, const char *raw, bool is_answer);
void html_findings(struct text *html, const struct findings *findings);
/* Of cells that have been escaped, with the header first. */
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
/* The whole file. Empties the page. `invocation` may be NULL. */
char *html_document(struct printer *printer, const char *title, const char *invocation);

extern const char *const html_tones[];
