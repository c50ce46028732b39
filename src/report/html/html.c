#include "report/html/html.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "config.h"

extern const char embedded_page_css[], embedded_page_js[];

const char *const html_tones[] = {[TONE_PLAIN] = "",  [TONE_STRONG] = "strong",     [TONE_GOOD] = "good",
                                  [TONE_BAD] = "bad", [TONE_DOUBTFUL] = "doubtful", [TONE_FAINT] = "faint"};

void html_text(struct text *html, const char *raw)
{
	AUTO_FREE char *spelt = escape_for_posting(raw ? raw : "");
	AUTO_FREE char *escaped = escape_xml(spelt);
	text_add(html, escaped);
}

void html_element(struct text *html, const char *tag, const char *class, const char *raw)
{
	if (!raw)
		return;
	text_printf(html, class && *class ? "<%s class=\"%s\">" : "<%s>", tag, class);
	html_text(html, raw);
	text_printf(html, "</%s>", tag);
}

void html_statement(struct text *html, enum tone tone, const char *raw, bool is_answer)
{
	const char *open = is_answer ? strstr(raw, " (") : NULL;
	const char *close = open ? strchr(open, ')') : NULL;
	AUTO_FREE char *claim = string_copy_part(raw, close ? (size_t)(open - raw) : strlen(raw));
	AUTO_FREE char *bracket = close ? string_copy_part(open, (size_t)(close + 1 - open)) : NULL;
	text_printf(html, "<p class=\"%s %s\">", is_answer ? "answer" : "statement", html_tones[tone]);
	html_text(html, claim);
	html_element(html, "span", NULL, bracket);
	html_text(html, close ? close + 1 : NULL);
	text_add(html, "</p>\n");
}

void html_findings(struct text *html, const struct findings *findings)
{
	text_add(html, findings->count ? "<ul class=findings>" : "");
	for (int severity = SEVERITY_INVALID; severity >= SEVERITY_NOTE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *finding = &findings->items[i];
			if ((int)finding->severity != severity)
				continue;
			text_printf(html, "<li class=%s>", severity_names[severity]);
			html_element(html, "b", NULL, finding->code);
			text_printf(html, " <span class=faint>%s</span> &nbsp;", severity_names[severity]);
			html_text(html, finding->message);
			html_element(html, "small", NULL, finding->hint);
			text_add(html, "</li>");
		}
	}
	text_add(html, findings->count ? "</ul>\n" : "");
}

void html_table(struct text *html, const char *alignment, const struct strings *cells)
{
	size_t columns = strlen(alignment);
	text_add(html, "<div class=table tabindex=0><table><thead>");
	for (size_t i = 0; columns && i < cells->count; i++) {
		const char *tag = i < columns ? "th" : "td";
		text_printf(html, "%s%s<%s%s>%s</%s>", i == columns ? "<tbody>" : "",
		            i % columns ? "" : "\n<tr>", tag, alignment[i % columns] == 'r' ? " class=r" : "",
		            cells->items[i], tag);
	}
	text_add(html, cells->count > columns ? "</table></div>\n" : "<tbody></table></div>\n");
}

static void add_image(struct text *html, const struct html_picture *picture)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	text_add(html, "<img src=\"data:image/png;base64,");
	for (size_t i = 0; i < picture->length; i += 3) {
		unsigned char bytes[3] = {0};
		size_t count = MIN(picture->length - i, sizeof(bytes));
		memcpy(bytes, picture->bytes + i, count);
		char word[] = {digits[bytes[0] >> 2], digits[(bytes[0] & 3) << 4 | bytes[1] >> 4],
		               digits[(bytes[1] & 15) << 2 | bytes[2] >> 6], digits[bytes[2] & 63]};
		memset(word + count + 1, '=', sizeof(bytes) - count);
		text_add_part(html, word, sizeof(word));
	}
	text_add(html, "\" alt=\"");
	html_text(html, picture->label);
	text_add(html, "\">");
}

void html_pictures(struct text *html, const char *title, const struct html_picture pictures[2],
                   const char *note)
{
	AUTO_FREE char *sides =
		pictures[1].bytes ? string_format("left: %s; right: %s", pictures[0].label, pictures[1].label)
				  : NULL;
	text_add(html, "<figure class=shot><figcaption>");
	html_element(html, "b", NULL, title);
	html_element(html, "span", NULL, sides);
	text_add(html, "</figcaption><div>");
	add_image(html, &pictures[0]);
	if (sides)
		add_image(html, &pictures[1]);
	text_add(html,
	         sides ? "<input type=range aria-label=\"Where the two pictures meet\"></div>" : "</div>");
	html_element(html, "p", NULL, note);
	text_add(html, "</figure>\n");
}

char *html_document(struct printer *printer, const char *title, const char *invocation)
{
	struct text html = {0};
	/* Whatever a name holds, the HTML report cannot fetch anything. */
	text_add(&html, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
	                "content=\"width=device-width, initial-scale=1\">\n"
	                "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src "
	                "data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<link rel=icon "
	                "href=" HTML_MARK);
	html_text(&html, title);
	text_printf(&html, "</title>\n<style>\n%s</style>\n<main>\n", embedded_page_css);
	for (size_t slot = 0; slot < SLOT_COUNT; slot++)
		printer_slot(printer, slot);
	text_add(&html, text_string(&printer->text));
	text_add(&html, invocation ? "<h2>To reproduce it</h2>" : "");
	html_element(&html, "pre", NULL, invocation);
	text_printf(&html,
	            "\n<footer>Made by framelab " FRAMELAB_VERSION
	            "</footer>\n</main>\n<script>\n%s</script>\n</html>\n",
	            embedded_page_js);
	text_finish(&printer->text);
	return text_take(&html);
}
