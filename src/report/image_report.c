#include "report/image_report.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/units.h"

enum {
	SHOWN_BOXES = 5
};

static void add_boxes(struct page *page, const struct image_diff *diff)
{
	size_t shown = MIN(diff->boxes.count, SHOWN_BOXES);
	if (shown == 0)
		return;
	page_table_begin(page, "lr");
	page_cells(page, (const char *const[]){"region (X,Y,W,H)", "pixels", NULL});
	for (const struct box *box = diff->boxes.items; box < diff->boxes.items + shown; box++) {
		page_cell(page, "%u,%u,%u,%u", box->x, box->y, box->width, box->height);
		page_cell(page, "%" PRIu64, box->pixels);
	}
	page_table_end(page);
	if (diff->region_count > shown)
		page_line(page, TONE_FAINT, "  and %" PRIu64 " smaller", diff->region_count - shown);
	page_gap(page);
}

static void add_path(struct page *page, const char *label, const char *path)
{
	AUTO_FREE char *line = path ? string_format("%s: %s", label, path) : NULL;
	if (line)
		page_statement(page, TONE_PLAIN, line);
}

void image_report_pair(struct page *page, const struct image_diff *diff, const struct image_rules *rules)
{
	bool has_passed = diff->outcome == IMAGE_MATCH;
	AUTO_FREE char *description = image_diff_describe(diff);
	struct text line = {0};
	add_boxes(page, diff);
	if (image_diff_has_counts(diff) && diff->largest_difference > 0)
		page_line(page, TONE_PLAIN,
		          "Channels differ by %u at most and %.3g on average; the tolerance is %" PRIu64 ".",
		          diff->largest_difference, diff->mean_difference, rules->tolerance);
	if (image_diff_has_counts(diff) && diff->masked_pixels + diff->antialiased_pixels > 0)
		page_line(page, TONE_PLAIN, "Left out: %s masked, and %" PRIu64 " of anti-aliasing.",
		          format_count(diff->masked_pixels, "pixel").text, diff->antialiased_pixels);
	text_printf(&line, "The images %s: %s", has_passed ? "match" : "differ", description);
	if (diff->different_pixels > 0 && diff->outcome != IMAGE_SOLID_BLOCK)
		text_printf(&line, ", and %g%% may", rules->max_fraction * 100);
	page_statement(page, has_passed ? TONE_GOOD : TONE_BAD, text_string(&line));
	add_path(page, "Picture", diff->picture);
	text_finish(&line);
}

void image_report_folders(struct page *page, const struct image_diff *diffs, size_t count, const char *folder)
{
	size_t failed = 0;
	size_t rows = 0;
	for (const struct image_diff *diff = diffs; diff < diffs + count; diff++) {
		if (diff->outcome == IMAGE_MATCH && diff->different_pixels == 0)
			continue;
		if (rows++ == 0) {
			page_table_begin(page, "lll");
			page_cells(page, (const char *const[]){"image", "result", "", NULL});
		}
		AUTO_FREE char *description = image_diff_describe(diff);
		failed += diff->outcome != IMAGE_MATCH;
		page_cells(page, (const char *const[]){diff->name,
		                                       diff->outcome == IMAGE_MATCH ? "matches" : "DIFFERS",
		                                       description, NULL});
	}
	if (rows > 0) {
		page_table_end(page);
		page_gap(page);
	}
	AUTO_FREE char *line = string_format("The folders %s: %zu of %s %s", failed ? "differ" : "match",
	                                     failed ? failed : count, format_count(count, "image").text,
	                                     failed ? "failed" : "passed");
	page_statement(page, failed ? TONE_BAD : TONE_GOOD, line);
	add_path(page, "Results", folder);
}
