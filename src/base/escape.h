/* Escapes users' text, with one function for each place that it is written to. All return owned strings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Bytes that are not UTF-8 become U+FFFD. */
char *escape_utf8(const char *string);
/* Also masks the known secrets, and spells out control characters so that a name cannot move the cursor. */
char *escape_terminal(const char *string);
/* Whether it is UTF-8 without control characters. */
bool text_is_printable(const char *string);
/* Like escape_terminal(), but line ends and tabs stay. */
char *escape_lines(const char *string);
/* Like escape_terminal(), but it writes ~ for the home folder. */
char *escape_for_posting(const char *string);
/* The result suits running text and table cells. */
char *escape_markdown(const char *string);
/* The result suits the text and the attributes of XML, HTML and SVG. Line ends stay. */
char *escape_xml(const char *raw);
/* Returns one harmless path component, which is never empty. */
char *escape_file_name(const char *string);
/* Takes the percent escapes out. */
char *url_decode(const char *url);
/* Returns the number of columns that valid UTF-8 takes in a terminal. */
size_t escape_width(const char *string);
