#include "report/image_report.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/units.h"

enum {
	SHOWN_BOXES = 5
};

static void add_boxes(struct printer *printer, const struct image_diff *diff)
{
	size_t shown = MIN(diff->boxes.count, SHOWN_BOXES);
	if (shown == 0)
		return;
	printer_table_begin(printer, "lr");
	printer_cells(printer, (const char *const[]){"region (X,Y,W,H)", "pixels", NULL});
	for (const struct box *box = diff->boxes.items; box < diff->boxes.items + shown; box++) {
		printer_cell(printer, "%u,%u,%u,%u", box->x, box->y, box->width, box->height);
		printer_cell(printer, "%" PRIu64, box->pixels);
	}
	printer_table_end(printer);
	if (diff->region_count > shown)
		printer_line(printer, TONE_FAINT, "  and %" PRIu64 " smaller", diff->region_count - shown);
	printer_gap(printer);
}

static void add_path(struct printer *printer, const char *label, const char *path)
{
	AUTO_FREE char *line = path ? string_format("%s: %s", label, path) : NULL;
	if (line)
		printer_statement(printer, TONE_PLAIN, line);
}

void image_report_pair(struct printer *printer, const struct image_diff *diff,
                       const struct image_rules *rules)
{
	bool has_passed = diff->outcome == IMAGE_MATCH;
	AUTO_FREE char *description = image_diff_describe(diff);
	struct text line = {0};
	add_boxes(printer, diff);
	if (image_diff_has_counts(diff) && diff->largest_difference > 0)
		printer_line(printer, TONE_PLAIN,
		             "Channels differ by %u at most and %.3g on average; the tolerance is %" PRIu64
		             ".",
		             diff->largest_difference, diff->mean_difference, rules->tolerance);
	if (image_diff_has_counts(diff) && diff->masked_pixels + diff->antialiased_pixels > 0)
		printer_line(printer, TONE_PLAIN, "Left out: %s masked, and %" PRIu64 " of anti-aliasing.",
		             format_count(diff->masked_pixels, "pixel").text, diff->antialiased_pixels);
	text_printf(&line, "The images %s: %s", has_passed ? "match" : "differ", description);
	if (diff->different_pixels > 0 && diff->outcome != IMAGE_SOLID_BLOCK)
		text_printf(&line, ", and %g%% may", rules->max_fraction * 100);
	printer_statement(printer, has_passed ? TONE_GOOD : TONE_BAD, text_string(&line));
	add_path(printer, "Picture", diff->picture);
	text_finish(&line);
}

void image_report_folders(struct printer *printer, const struct image_diff *diffs, size_t count,
                          const char *folder)
{
	size_t failed = 0;
	size_t rows = 0;
	for (const struct image_diff *diff = diffs; diff < diffs + count; diff++) {
		if (diff->outcome == IMAGE_MATCH && diff->different_pixels == 0)
			continue;
		if (rows++ == 0) {
			printer_table_begin(printer, "lll");
			printer_cells(printer, (const char *const[]){"image", "result", "", NULL});
		}
		AUTO_FREE char *description = image_diff_describe(diff);
		failed += diff->outcome != IMAGE_MATCH;
		printer_cells(printer,
		              (const char *const[]){diff->name,
		                                    diff->outcome == IMAGE_MATCH ? "matches" : "DIFFERS",
		                                    description, NULL});
	}
	if (rows > 0) {
		printer_table_end(printer);
		printer_gap(printer);
	}
	AUTO_FREE char *line = string_format("The folders %s: %zu of %s %s", failed ? "differ" : "match",
	                                     failed ? failed : count, format_count(count, "image").text,
	                                     failed ? "failed" : "passed");
	printer_statement(printer, failed ? TONE_BAD : TONE_GOOD, line);
	add_path(printer, "Results", folder);
}
