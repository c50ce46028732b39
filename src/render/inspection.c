#include "render/inspection.h"

#include <string.h>

#include "base/escape.h"
#include "base/memory.h"
#include "formats/json/json.h"
#include "render/html_assets.h"
#include "report/inspection_report.h"

static void draw_thumbnails(struct printer *printer, const struct inspection *inspection, const char *folder)
{
	struct html_assets assets = {0};
	struct text html = {0};
	for (size_t i = 0; i < inspection->pass_count; i++) {
		const struct inspected_pass *pass = &inspection->passes[i];
		AUTO_FREE char *title = string_format("%zu. %s", i + 1, pass->name);
		AUTO_FREE char *target = inspection_describe_target(pass);
		html_assets_draw_picture(&assets, &html, folder, title, pass->thumbnail, target);
	}
	html_assets_draw_picture(&assets, &html, folder, "As it was shown", inspection->screenshot, NULL);
	if (html.length > 0)
		text_printf(&printer->slots[SLOT_ANSWER], "<div class=segments>%s</div>\n", html.data);
	text_finish(&html);
	html_assets_finish(&assets);
}

/* A table of 100,000 rows would stall a browser. So the cells go in as numbers into a list of their texts. */
static void add_rows(struct text *html, const struct inspection *inspection)
{
	struct names texts = {0};
	text_add(html, "<script type=application/json class=rows>{\"cells\":[");
	for (size_t i = 0; i < inspection->work_count; i++) {
		struct strings cells = {0};
		inspection_describe_work(inspection, i, &cells);
		/* The first is the row's number. */
		for (size_t column = 1; column < cells.count; column++)
			text_printf(html, "%s%u", i + column > 1 ? "," : "",
			            names_add_string(&texts, cells.items[column]));
		strings_finish(&cells);
	}
	json_t *list = json_array();
	for (uint32_t i = 0; i < names_count(&texts); i++) {
		AUTO_FREE char *text = escape_for_posting(names_text(&texts, i));
		json_array_append_new(list, json_text(text));
	}
	AUTO_FREE char *listed = json_dumps(list, JSON_COMPACT);
	AUTO_FREE char *harmless = string_substitute(listed, "<", "\\u003c");
	text_printf(html, "],\"texts\":%s}</script>\n", harmless);
	json_decref(list);
	names_finish(&texts);
}

void render_inspection(struct printer *printer, const struct inspection *inspection, const char *folder)
{
	if (printer->style == STYLE_HTML) {
		draw_thumbnails(printer, inspection, folder);
		if (inspection->work_count > 0)
			add_rows(&printer->slots[SLOT_CHARTS], inspection);
	}
	inspection_report(printer, inspection);
}
