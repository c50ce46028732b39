#include "report/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/invocation.h"
#include "base/memory.h"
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

static char *escape(const struct page *page, const char *raw)
{
	struct text html = {0};
	if (page->style == PAGE_HTML) {
		html_text(&html, raw);
		return text_take(&html);
	}
	return page->style == PAGE_MARKDOWN ? escape_markdown(raw) : escape_terminal(raw);
}

static void add_toned(struct page *page, enum tone tone, const char *escaped)
{
	if (page->style == PAGE_COLOUR && tone != TONE_PLAIN)
		text_printf(&page->text, "%s%s\033[0m", colours[tone], escaped);
	else if (page->style == PAGE_MARKDOWN && tone != TONE_PLAIN && tone != TONE_FAINT)
		text_printf(&page->text, "**%s**", escaped);
	else
		text_add(&page->text, escaped);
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

static void add_wrapped(struct page *page, enum tone tone, const char *raw, size_t column, size_t indent)
{
	AUTO_FREE char *escaped = escape(page, raw);
	struct text lines = {0};
	wrap(&lines, escaped, &column, indent, MIN(page->width, WIDEST_TEXT_COLUMNS));
	add_toned(page, tone, text_string(&lines));
	text_add_char(&page->text, '\n');
	text_finish(&lines);
}

void page_slot(struct page *page, enum page_slot slot)
{
	if (page->slots[slot].length > 0)
		text_add(&page->text, page->slots[slot].data);
	text_finish(&page->slots[slot]);
}

void page_gap(struct page *page)
{
	if (page->text.length > 0 && !string_ends_with(text_string(&page->text), "\n\n"))
		text_add_char(&page->text, '\n');
}

static void begin_block(struct page *page)
{
	if (page->style == PAGE_MARKDOWN)
		page_gap(page);
}

void page_heading(struct page *page, unsigned level, const char *title)
{
	page_gap(page);
	if (page->style == PAGE_HTML)
		html_element(&page->text, level == 1 ? "h1" : "h2", NULL, title);
	if (page->style != PAGE_MARKDOWN)
		return;
	text_repeat(&page->text, "#", level);
	text_add_char(&page->text, ' ');
	add_wrapped(page, TONE_PLAIN, title, 0, 0);
}

void page_line(struct page *page, enum tone tone, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *line = string_vformat(format, arguments);
	va_end(arguments);
	begin_block(page);
	if (page->style == PAGE_HTML)
		html_element(&page->text, "p", html_tones[tone], line);
	else
		add_wrapped(page, tone, line, 0, 2);
}

void page_statement(struct page *page, enum tone tone, const char *statement)
{
	if (page->style == PAGE_HTML) {
		html_statement(&page->text, tone, statement, !page->has_answer);
		page->has_answer = true;
		return;
	}
	AUTO_FREE char *escaped = escape(page, statement);
	begin_block(page);
	add_toned(page, tone, escaped);
	text_add_char(&page->text, '\n');
}

void page_picture(struct page *page, const char *lines)
{
	begin_block(page);
	text_printf(&page->text, page->style == PAGE_MARKDOWN ? "```\n%s```\n" : "%s", lines);
}

void page_results(struct page *page, const char *folder)
{
	AUTO_FREE char *line = folder ? string_format("Results: %s", folder) : NULL;
	if (line)
		page_statement(page, TONE_PLAIN, line);
}

void page_findings(struct page *page, const struct findings *findings)
{
	if (findings->count > 0)
		page_heading(page, 2, "Findings");
	page_finding_list(page, findings);
}

static void add_finding(struct page *page, const struct finding *finding)
{
	static const enum tone tones[] = {TONE_STRONG, TONE_DOUBTFUL, TONE_BAD};
	AUTO_FREE char *raw = string_format("%s (%s):", finding->code, severity_names[finding->severity]);
	AUTO_FREE char *label = escape(page, raw);
	text_add(&page->text, page->style == PAGE_MARKDOWN ? "- " : "");
	add_toned(page, tones[finding->severity], label);
	text_add_char(&page->text, ' ');
	add_wrapped(page, TONE_PLAIN, finding->message, escape_width(label) + 1, 2);
	if (!*finding->hint)
		return;
	text_add(&page->text, "  hint: ");
	add_wrapped(page, TONE_FAINT, finding->hint, strlen("  hint: "), 2);
}

void page_finding_list(struct page *page, const struct findings *findings)
{
	struct findings shown = {0};
	for (int severity = SEVERITY_INVALID; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *finding = &findings->items[i];
			if ((int)finding->severity != severity ||
			    (page_is_brief(page) && finding_is_routine(finding)))
				continue;
			AUTO_FREE char *hint = hint_without_given_options(
				finding->hint, page->command_line ? page->command_line : invocation_line());
			findings_adopt(&shown, finding, finding->severity, NULL);
			finding_hint(&shown.items[shown.count - 1], "%s", hint);
		}
	}
	if (page->style == PAGE_HTML) {
		html_findings(&page->text, &shown);
	} else if (shown.count > 0) {
		begin_block(page);
		for (size_t i = 0; i < shown.count; i++)
			add_finding(page, &shown.items[i]);
	}
	findings_finish(&shown);
}

void page_table_begin(struct page *page, const char *alignment)
{
	page->alignment = alignment;
}

void page_cell(struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *cell = string_vformat(format, arguments);
	va_end(arguments);
	strings_add_owned(&page->cells, escape(page, cell));
}

void page_cells(struct page *page, const char *const *cells)
{
	for (; *cells; cells++)
		page_cell(page, "%s", *cells);
}

static void add_markdown_table(struct page *page, size_t columns)
{
	for (size_t i = 0; i < page->cells.count; i++) {
		text_printf(&page->text, "| %s %s", page->cells.items[i], (i + 1) % columns ? "" : "|\n");
		for (size_t column = 0; i + 1 == columns && column < columns; column++)
			text_printf(&page->text, "|%s%s", page->alignment[column] == 'r' ? "---:" : "---",
			            column + 1 == columns ? "|\n" : "");
	}
}

/* Only the text of the last of the `shown` columns is wrapped. */
static void add_row(struct page *page, char *const *cells, const size_t *widths, size_t shown, enum tone tone)
{
	struct text row = {0};
	size_t at = 0;
	for (size_t column = 0; column < shown; column++) {
		size_t padding = widths[column] - escape_width(cells[column]);
		bool is_right = page->alignment[column] == 'r';
		size_t start = at + CELL_GAP;
		text_repeat(&row, " ", CELL_GAP + (is_right ? padding : 0));
		at = start + widths[column];
		wrap(&row, cells[column], &(size_t){start}, start,
		     column + 1 == shown && !is_right ? page->width : 0);
		text_repeat(&row, " ", is_right ? 0 : padding);
	}
	while (row.length > 0 && row.data[row.length - 1] == ' ')
		row.data[--row.length] = '\0';
	if (row.length > 0) {
		add_toned(page, tone, text_string(&row));
		text_add_char(&page->text, '\n');
	}
	text_finish(&row);
}

/* A row as "title: value, title: value", broken between its cells where that is enough. */
static void add_record(struct page *page, char *const *cells, size_t shown)
{
	size_t at = 0;
	while (shown > 0 && !*cells[shown - 1])
		shown--;
	for (size_t column = 0; column < shown; column++) {
		const char *title = page->cells.items[column];
		AUTO_FREE char *item = string_format("%s%s%s%s", title, *title ? ": " : "", cells[column],
		                                     column + 1 < shown ? "," : "");
		if (!*cells[column])
			continue;
		bool breaks = at > 0 && at + 1 + escape_width(item) > page->width;
		size_t blanks = CELL_GAP;
		if (breaks)
			blanks = RECORD_INDENT;
		else if (at)
			blanks = 1;
		text_add(&page->text, breaks ? "\n" : "");
		text_repeat(&page->text, " ", blanks);
		at = (breaks ? 0 : at) + blanks;
		wrap(&page->text, item, &at, RECORD_INDENT, page->width);
	}
	text_add(&page->text, at ? "\n" : "");
}

/* Columns that the terminal itself would break could not be told apart, so their rows become records. */
static void add_terminal_table(struct page *page, size_t columns)
{
	AUTO_FREE size_t *widths = memory_zeroed(columns, sizeof(*widths));
	size_t shown = columns;
	size_t needed = 0;
	for (size_t i = 0; i < page->cells.count; i++)
		widths[i % columns] = MAX(widths[i % columns], escape_width(page->cells.items[i]));
	while (shown > 0 && widths[shown - 1] == 0)
		shown--;
	for (size_t column = 0; column < shown; column++) {
		bool wraps = column + 1 == shown && page->alignment[column] == 'l';
		needed += CELL_GAP + (wraps ? MIN(widths[column], MIN_WRAPPED_COLUMNS) : widths[column]);
	}
	bool fits = !page->width || needed <= page->width || shown <= 2;
	for (size_t i = fits ? 0 : columns; i + columns <= page->cells.count; i += columns) {
		if (fits)
			add_row(page, page->cells.items + i, widths, shown, i == 0 ? TONE_FAINT : TONE_PLAIN);
		else
			add_record(page, page->cells.items + i, shown);
	}
}

void page_table_end(struct page *page)
{
	begin_block(page);
	if (page->style == PAGE_HTML)
		html_table(&page->text, page->alignment, &page->cells);
	else if (page->style == PAGE_MARKDOWN)
		add_markdown_table(page, strlen(page->alignment));
	else
		add_terminal_table(page, strlen(page->alignment));
	strings_finish(&page->cells);
}
