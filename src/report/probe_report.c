#include "report/probe_report.h"

#include "base/memory.h"
#include "report/figures.h"
#include "report/table_report.h"

enum {
	BRIEF_ROWS = 8,
	VERBOSE_ROWS = 60
};

void probe_report_ranking(struct page *page, const struct rankings *rankings, enum ranking ranking,
                          size_t max_rows)
{
	struct table shown = rankings->tables[ranking];
	size_t rows = 0;
	/* What is ranked by nothing did not happen in the measured frames. */
	while (rows < MIN(table_row_count(&shown), max_rows) &&
	       (ranking == RANKING_OBJECTS || ranking_figure(&shown, rows, shown.columns[1].key) > 0))
		rows++;
	if (rows == 0)
		return;
	shown.cell_count = rows * shown.column_count;
	page_gap(page);
	page_line(page, TONE_FAINT, "%s:", ranking_facts[ranking].title);
	table_report(page, &shown, true);
}

void probe_report(struct page *page, const struct metrics *metrics, const struct rankings *rankings,
                  bool is_verbose)
{
	static const struct figure calls[] = {
		{"calls/per_frame", "", " in all"},          {"calls/per_frame_ns", "taking "},
		{"calls/redundant_per_frame", "redundant "}, {"calls/waits_per_frame", "waits "},
		{"calls/wait_per_frame_ns", "taking "},      {0},
	};
	static const struct figure work[] = {
		{"calls/draws_per_frame", "draws "},
		{"calls/vertices_per_frame", "vertices "},
		{"calls/passes_per_frame", "passes "},
		{"calls/dispatches_per_frame", "dispatches "},
		{"calls/uploaded_per_frame_bytes", "uploaded "},
		{0},
	};
	static const struct figure heap[] = {
		{"alloc/count_per_frame", ""}, {"alloc/bytes_per_frame", ""}, {0}};
	static const struct figure locks[] = {
		{"lock/waits_per_frame", ""}, {"lock/wait_per_frame_ns", "taking "}, {0}};
	figures_add(page, metrics, "Calls a frame", calls);
	figures_add(page, metrics, "Work a frame", work);
	figures_add(page, metrics, "Allocations a frame", heap);
	figures_add(page, metrics, "Lock waits a frame", locks);
	for (size_t i = 0; i < RANKING_COUNT; i++)
		probe_report_ranking(page, rankings, i, is_verbose ? VERBOSE_ROWS : BRIEF_ROWS);
}
