#include "report/printer.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/units.h"
#include "report/hints.h"
#include "report/html/html.h"

enum {
	WIDEST_TEXT_COLUMNS = 120,
	CELL_GAP = 2,
	/* The least in which a table's last column is still wrapped. */
	MIN_WRAPPED_COLUMNS = 16,
	RECORD_INDENT = 4
};

static const char *const colours[] = {
	[TONE_STRONG] = "\033[1m",      [TONE_GOOD] = "\033[1;32m", [TONE_BAD] = "\033[1;31m",
	[TONE_DOUBTFUL] = "\033[1;33m", [TONE_FAINT] = "\033[2m",
};

static char *escape(const struct printer *printer, const char *raw)
{
	struct text html = {0};
	if (printer->style == STYLE_HTML) {
		html_text(&html, raw);
		return text_take(&html);
	}
	return printer->style == STYLE_MARKDOWN ? escape_markdown(raw) : escape_terminal(raw);
}

static void add_toned(struct printer *printer, enum tone tone, const char *escaped)
{
	if (printer->style == STYLE_COLOUR && tone != TONE_PLAIN)
		text_printf(&printer->text, "%s%s\033[0m", colours[tone], escaped);
	else if (printer->style == STYLE_MARKDOWN && tone != TONE_PLAIN && tone != TONE_FAINT)
		text_printf(&printer->text, "**%s**", escaped);
	else
		text_add(&printer->text, escaped);
}

/* Goes on from *column, which it advances, and indents further lines. A width of 0 never breaks. */
static void wrap(struct text *lines, const char *escaped, size_t *column, size_t indent, size_t width)
{
	for (const char *word = escaped; *word;) {
		size_t length = strcspn(word + 1, " ") + 1;
		AUTO_FREE char *part = string_copy_part(word, length);
		bool breaks =
			width && *word == ' ' && *column > indent && *column + escape_width(part) > width;
		if (breaks) {
			text_add_char(lines, '\n');
			text_repeat(lines, " ", indent);
			*column = indent;
		}
		text_add(lines, part + breaks);
		*column += escape_width(part + breaks);
		word += length;
	}
}

static void add_wrapped(struct printer *printer, enum tone tone, const char *raw, size_t column,
                        size_t indent)
{
	AUTO_FREE char *escaped = escape(printer, raw);
	struct text lines = {0};
	wrap(&lines, escaped, &column, indent, MIN(printer->width, WIDEST_TEXT_COLUMNS));
	add_toned(printer, tone, text_string(&lines));
	text_add_char(&printer->text, '\n');
	text_finish(&lines);
}

void printer_slot(struct printer *printer, enum printer_slot slot)
{
	if (printer->slots[slot].length > 0)
		text_add(&printer->text, printer->slots[slot].data);
	text_finish(&printer->slots[slot]);
}

void printer_gap(struct printer *printer)
{
	if (printer->text.length > 0 && !string_ends_with(text_string(&printer->text), "\n\n"))
		text_add_char(&printer->text, '\n');
}

static void begin_block(struct printer *printer)
{
	if (printer->style == STYLE_MARKDOWN)
		printer_gap(printer);
}

void printer_heading(struct printer *printer, unsigned level, const char *title)
{
	printer_gap(printer);
	if (printer->style == STYLE_HTML)
		html_element(&printer->text, level == 1 ? "h1" : "h2", NULL, title);
	if (printer->style != STYLE_MARKDOWN)
		return;
	text_repeat(&printer->text, "#", level);
	text_add_char(&printer->text, ' ');
	add_wrapped(printer, TONE_PLAIN, title, 0, 0);
}

void printer_line(struct printer *printer, enum tone tone, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *line = string_vformat(format, arguments);
	va_end(arguments);
	begin_block(printer);
	if (printer->style == STYLE_HTML)
		html_element(&printer->text, "p", html_tones[tone], line);
	else
		add_wrapped(printer, tone, line, 0, 2);
}

void printer_statement(struct printer *printer, enum tone tone, const char *statement)
{
	if (printer->style == STYLE_HTML) {
		html_statement(&printer->text, tone, statement, !printer->has_answer);
		printer->has_answer = true;
		return;
	}
	AUTO_FREE char *escaped = escape(printer, statement);
	begin_block(printer);
	add_toned(printer, tone, escaped);
	text_add_char(&printer->text, '\n');
}

void printer_picture(struct printer *printer, const char *lines)
{
	begin_block(printer);
	text_printf(&printer->text, printer->style == STYLE_MARKDOWN ? "```\n%s```\n" : "%s", lines);
}

void printer_listing(struct printer *printer, const char *lines, size_t max_lines)
{
	AUTO_FREE char *plain = escape_lines(lines);
	struct text shown = {0};
	const char *rest = plain;
	size_t left_out = 0;
	for (size_t count = 0; *rest; count++) {
		int length = (int)strcspn(rest, "\n");
		/* Markdown takes an indented block as it is, whatever fences it holds. */
		if (count < max_lines)
			text_printf(&shown, "%s%.*s\n", printer->style == STYLE_HTML ? "" : "    ", length,
			            rest);
		else
			left_out++;
		rest += length + (rest[length] == '\n');
	}
	begin_block(printer);
	if (printer->style == STYLE_HTML) {
		AUTO_FREE char *escaped = escape_xml(text_string(&shown));
		text_printf(&printer->text, "<pre>%s</pre>\n", escaped);
	} else {
		text_add(&printer->text, text_string(&shown));
	}
	text_finish(&shown);
	if (left_out > 0)
		printer_line(printer, TONE_FAINT, "The JSON has %s more.",
		             format_count(left_out, "line").text);
}

void printer_results(struct printer *printer, const char *folder)
{
	AUTO_FREE char *line = folder ? string_format("Results: %s", folder) : NULL;
	if (line)
		printer_statement(printer, TONE_PLAIN, line);
}

static void add_finding(struct printer *printer, const struct finding *finding)
{
	static const enum tone tones[] = {TONE_STRONG, TONE_DOUBTFUL, TONE_BAD};
	AUTO_FREE char *raw = string_format("%s (%s):", finding->code, severity_names[finding->severity]);
	AUTO_FREE char *label = escape(printer, raw);
	text_add(&printer->text, printer->style == STYLE_MARKDOWN ? "- " : "");
	add_toned(printer, tones[finding->severity], label);
	text_add_char(&printer->text, ' ');
	add_wrapped(printer, TONE_PLAIN, finding->message, escape_width(label) + 1, 2);
	if (!*finding->hint)
		return;
	text_add(&printer->text, "  hint: ");
	add_wrapped(printer, TONE_FAINT, finding->hint, strlen("  hint: "), 2);
}

/* Copies the findings, gravest first and with the hints that apply. A verbose terminal sets none apart. */
static void sort_findings(const struct printer *printer, const struct findings *findings,
                          struct findings *listed, struct findings *routine)
{
	const char *command_line = printer->command_line ? printer->command_line : invocation_line();
	bool lists_all = printer->is_verbose && !printer_is_document(printer);
	for (int severity = SEVERITY_INVALID; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *finding = &findings->items[i];
			if ((int)finding->severity != severity)
				continue;
			struct findings *into = finding_is_routine(finding) && !lists_all ? routine : listed;
			AUTO_FREE char *hint = hint_without_given_options(finding->hint, command_line);
			findings_adopt(into, finding, finding->severity, NULL);
			finding_hint(&into->items[into->count - 1], "%s", hint);
		}
	}
}

static void add_findings(struct printer *printer, const struct findings *findings)
{
	if (findings->count == 0)
		return;
	if (printer->style == STYLE_HTML) {
		html_findings(&printer->text, findings);
		return;
	}
	begin_block(printer);
	for (size_t i = 0; i < findings->count; i++)
		add_finding(printer, &findings->items[i]);
}

/* A document has its routine notes in a collapsed part, which HTML and GitHub's Markdown write alike. */
static void add_routine_notes(struct printer *printer, const struct findings *notes)
{
	if (notes->count == 0 || !printer_is_document(printer))
		return;
	begin_block(printer);
	text_printf(&printer->text, "<details><summary>%s on the conditions</summary>\n",
	            format_count(notes->count, "note").text);
	add_findings(printer, notes);
	begin_block(printer);
	text_add(&printer->text, "</details>\n");
}

static void add_sorted_findings(struct printer *printer, const struct findings *findings, const char *heading)
{
	struct findings listed = {0};
	struct findings routine = {0};
	sort_findings(printer, findings, &listed, &routine);
	add_routine_notes(printer, &routine);
	if (heading && listed.count > 0)
		printer_heading(printer, 2, heading);
	add_findings(printer, &listed);
	findings_finish(&listed);
	findings_finish(&routine);
}

void printer_findings(struct printer *printer, const struct findings *findings)
{
	add_sorted_findings(printer, findings, "Findings");
}

void printer_finding_list(struct printer *printer, const struct findings *findings)
{
	add_sorted_findings(printer, findings, NULL);
}

void printer_table_begin(struct printer *printer, const char *alignment)
{
	printer->alignment = alignment;
}

void printer_cell(struct printer *printer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *cell = string_vformat(format, arguments);
	va_end(arguments);
	strings_add_owned(&printer->cells, escape(printer, cell));
}

void printer_cells(struct printer *printer, const char *const *cells)
{
	for (; *cells; cells++)
		printer_cell(printer, "%s", *cells);
}

static void add_markdown_table(struct printer *printer, size_t columns)
{
	for (size_t i = 0; i < printer->cells.count; i++) {
		text_printf(&printer->text, "| %s %s", printer->cells.items[i],
		            (i + 1) % columns ? "" : "|\n");
		for (size_t column = 0; i + 1 == columns && column < columns; column++)
			text_printf(&printer->text, "|%s%s",
			            printer->alignment[column] == 'r' ? "---:" : "---",
			            column + 1 == columns ? "|\n" : "");
	}
}

/* Only the text of the last of the `shown` columns is wrapped. */
static void add_row(struct printer *printer, char *const *cells, const size_t *widths, size_t shown,
                    enum tone tone)
{
	struct text row = {0};
	size_t at = 0;
	for (size_t column = 0; column < shown; column++) {
		size_t padding = widths[column] - escape_width(cells[column]);
		bool is_right = printer->alignment[column] == 'r';
		size_t start = at + CELL_GAP;
		text_repeat(&row, " ", CELL_GAP + (is_right ? padding : 0));
		at = start + widths[column];
		wrap(&row, cells[column], &(size_t){start}, start,
		     column + 1 == shown && !is_right ? printer->width : 0);
		text_repeat(&row, " ", is_right ? 0 : padding);
	}
	while (row.length > 0 && row.data[row.length - 1] == ' ')
		row.data[--row.length] = '\0';
	if (row.length > 0) {
		add_toned(printer, tone, text_string(&row));
		text_add_char(&printer->text, '\n');
	}
	text_finish(&row);
}

/* A row as "title: value, title: value", broken between its cells where that is enough. */
static void add_record(struct printer *printer, char *const *cells, size_t shown)
{
	size_t at = 0;
	while (shown > 0 && !*cells[shown - 1])
		shown--;
	for (size_t column = 0; column < shown; column++) {
		const char *title = printer->cells.items[column];
		AUTO_FREE char *item = string_format("%s%s%s%s", title, *title ? ": " : "", cells[column],
		                                     column + 1 < shown ? "," : "");
		if (!*cells[column])
			continue;
		bool breaks = at > 0 && at + 1 + escape_width(item) > printer->width;
		size_t blanks = CELL_GAP;
		if (breaks)
			blanks = RECORD_INDENT;
		else if (at)
			blanks = 1;
		text_add(&printer->text, breaks ? "\n" : "");
		text_repeat(&printer->text, " ", blanks);
		at = (breaks ? 0 : at) + blanks;
		wrap(&printer->text, item, &at, RECORD_INDENT, printer->width);
	}
	text_add(&printer->text, at ? "\n" : "");
}

/* Columns that the terminal itself would break could not be told apart, so their rows become records. */
static void add_terminal_table(struct printer *printer, size_t columns)
{
	AUTO_FREE size_t *widths = memory_zeroed(columns, sizeof(*widths));
	size_t shown = columns;
	size_t needed = 0;
	for (size_t i = 0; i < printer->cells.count; i++)
		widths[i % columns] = MAX(widths[i % columns], escape_width(printer->cells.items[i]));
	while (shown > 0 && widths[shown - 1] == 0)
		shown--;
	for (size_t column = 0; column < shown; column++) {
		bool wraps = column + 1 == shown && printer->alignment[column] == 'l';
		needed += CELL_GAP + (wraps ? MIN(widths[column], MIN_WRAPPED_COLUMNS) : widths[column]);
	}
	bool fits = !printer->width || needed <= printer->width || shown <= 2;
	for (size_t i = fits ? 0 : columns; i + columns <= printer->cells.count; i += columns) {
		if (fits)
			add_row(printer, printer->cells.items + i, widths, shown,
			        i == 0 ? TONE_FAINT : TONE_PLAIN);
		else
			add_record(printer, printer->cells.items + i, shown);
	}
}

void printer_table_end(struct printer *printer)
{
	begin_block(printer);
	if (printer->style == STYLE_HTML)
		html_table(&printer->text, printer->alignment, &printer->cells);
	else if (printer->style == STYLE_MARKDOWN)
		add_markdown_table(printer, strlen(printer->alignment));
	else
		add_terminal_table(printer, strlen(printer->alignment));
	strings_finish(&printer->cells);
}
