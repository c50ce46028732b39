#include "report/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "report/html/html.h"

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

/* Goes on from `column`, and indents further lines. */
static void add_wrapped(struct page *page, enum tone tone, const char *raw, size_t column, size_t indent)
{
	AUTO_FREE char *escaped = escape(page, raw);
	struct text lines = {0};
	for (const char *word = escaped; *word;) {
		size_t length = strcspn(word + 1, " ") + 1;
		AUTO_FREE char *part = string_copy_part(word, length);
		bool breaks = page->width && page->style != PAGE_MARKDOWN && *word == ' ' &&
		              column + escape_width(part) > page->width;
		if (breaks) {
			text_add_char(&lines, '\n');
			text_repeat(&lines, " ", indent);
			column = indent;
		}
		text_add(&lines, part + breaks);
		column += escape_width(part + breaks);
		word += length;
	}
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

void page_finding_list(struct page *page, const struct findings *findings)
{
	static const enum tone tones[] = {TONE_STRONG, TONE_DOUBTFUL, TONE_BAD};
	if (page->style == PAGE_HTML) {
		html_findings(&page->text, findings);
		return;
	}
	begin_block(page);
	for (int severity = SEVERITY_INVALID; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *finding = &findings->items[i];
			if ((int)finding->severity != severity)
				continue;
			AUTO_FREE char *raw =
				string_format("%s (%s):", finding->code, severity_names[severity]);
			AUTO_FREE char *label = escape(page, raw);
			text_add(&page->text, page->style == PAGE_MARKDOWN ? "- " : "");
			add_toned(page, tones[severity], label);
			text_add_char(&page->text, ' ');
			add_wrapped(page, TONE_PLAIN, finding->message, escape_width(label) + 1, 2);
			if (!*finding->hint)
				continue;
			text_add(&page->text, "  hint: ");
			add_wrapped(page, TONE_FAINT, finding->hint, strlen("  hint: "), 2);
		}
	}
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

static void add_terminal_table(struct page *page, size_t columns)
{
	AUTO_FREE size_t *widths = memory_zeroed(columns, sizeof(*widths));
	struct text row = {0};
	for (size_t i = 0; i < page->cells.count; i++)
		widths[i % columns] = MAX(widths[i % columns], escape_width(page->cells.items[i]));
	for (size_t i = 0; i < page->cells.count; i++) {
		size_t column = i % columns;
		size_t padding = widths[column] - escape_width(page->cells.items[i]);
		bool is_right = page->alignment[column] == 'r';
		text_repeat(&row, " ", 2 + (is_right ? padding : 0));
		text_add(&row, page->cells.items[i]);
		text_repeat(&row, " ", is_right ? 0 : padding);
		if (column + 1 < columns)
			continue;
		while (row.length > 0 && row.data[row.length - 1] == ' ')
			row.data[--row.length] = '\0';
		if (row.length > 0) {
			add_toned(page, i < columns ? TONE_FAINT : TONE_PLAIN, text_string(&row));
			text_add_char(&page->text, '\n');
		}
		text_finish(&row);
	}
	text_finish(&row);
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
