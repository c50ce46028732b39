#include "report/explanation_report.h"

#include <math.h>

enum {
	EXPLAINING_ROWS = 8 /* of times, and of totals */
};

void explanation_report(struct printer *printer, const struct comparison *comparison, size_t arm)
{
	size_t rows[2] = {0};
	for (const struct difference *row = comparison->differences;
	     row && row < comparison->differences + comparison->difference_count; row++) {
		if (row->arm != arm || rows[difference_is_total(row)] == EXPLAINING_ROWS)
			continue;
		if (rows[0] + rows[1] == 0) {
			printer_gap(printer);
			printer_line(
				printer, TONE_FAINT,
				"What the probes saw differ in %s. These are single runs, and no verdicts:",
				comparison->arms[arm].name);
			printer_table_begin(printer, "rrrl");
			printer_cells(printer,
			              (const char *const[]){comparison->arms[0].name,
			                                    comparison->arms[arm].name, "change", "", NULL});
		}
		rows[difference_is_total(row)]++;
		printer_cell(printer, "%s", metric_format(row->metric, row->baseline).text);
		printer_cell(printer, "%s", metric_format(row->metric, row->value).text);
		printer_cell(printer, "%s%s", row->value < row->baseline ? "-" : "+",
		             metric_format(row->metric, fabs(row->value - row->baseline)).text);
		printer_cell(printer, "%s", row->metric);
	}
	if (rows[0] + rows[1] > 0)
		printer_table_end(printer);
}
