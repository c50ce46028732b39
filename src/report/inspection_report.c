#include "report/inspection_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

enum {
	BRIEF_PASSES = 30,
	BRIEF_WORKS = 30,
	BRIEF_WASTES = 6,
	BRIEF_COLUMNS = 7,
	/* The page's script shows the rest, so many at a time. */
	WORKS_IN_HTML = 200
};

const char *const work_titles[WORK_COLUMNS + 1] = {"draw",    "pass",      "shader",  "label",
                                                   "size",    "instances", "samples", "call",
                                                   "buffers", "textures",  "state",   NULL};

static char *describe_count(double count)
{
	return isfinite(count) ? string_format("%.0f", count) : string_copy("");
}

static char *describe_list(const struct inspection *inspection, uint32_t list)
{
	return string_substitute(inspection_text(inspection, list), "\n", ", ");
}

void inspection_describe_work(const struct inspection *inspection, size_t index, struct strings *cells)
{
	const struct inspected_work *work = &inspection->works[index];
	AUTO_FREE char *arguments = describe_list(inspection, work->arguments);
	strings_add_owned(cells, string_format("%zu", index + 1));
	strings_add(cells, inspection->passes[work->pass].name);
	strings_add(cells, inspection_text(inspection, work->shader));
	strings_add(cells, inspection_text(inspection, work->label));
	strings_add_owned(cells, describe_count(work->elements));
	strings_add_owned(cells, describe_count(work->instances));
	if (isnan(work->samples) && work->sampled == SAMPLED_SOME)
		strings_add(cells, "some");
	else
		strings_add_owned(cells, describe_count(work->samples));
	strings_add_owned(cells, string_format("%s(%s)", inspection_text(inspection, work->call), arguments));
	strings_add_owned(cells, describe_list(inspection, work->buffers));
	strings_add_owned(cells, describe_list(inspection, work->textures));
	strings_add_owned(cells, describe_list(inspection, work->state));
}

char *inspection_describe_target(const struct inspected_pass *pass)
{
	struct text target = {0};
	if (pass->is_compute)
		return string_copy("compute");
	if (pass->width > 0)
		text_printf(&target, "%.0fx%.0f ", pass->width, pass->height);
	text_add(&target, pass->format ? pass->format : "offscreen");
	if (pass->multisamples > 1)
		text_printf(&target, ", %.0f samples", pass->multisamples);
	return text_take(&target);
}

static void add_rest(struct printer *printer, size_t count, size_t shown)
{
	if (count > shown && printer->style != STYLE_HTML)
		printer_line(printer, TONE_FAINT, "%zu more are on the page, in the JSON, and shown by -v.",
		             count - shown);
}

static void add_passes(struct printer *printer, const struct inspection *inspection)
{
	size_t shown = printer_is_brief(printer) ? MIN(inspection->pass_count, (size_t)BRIEF_PASSES)
	                                         : inspection->pass_count;
	printer_heading(printer, 2, "Passes");
	printer_table_begin(printer, "rlrrrrl");
	printer_cells(printer, (const char *const[]){"", "pass", "calls", "vertices", "samples", "overdraw",
	                                             "target", NULL});
	for (size_t i = 0; i < shown; i++) {
		const struct inspected_pass *pass = &inspection->passes[i];
		AUTO_FREE char *vertices = describe_count(pass->vertices);
		AUTO_FREE char *samples = describe_count(pass->samples);
		AUTO_FREE char *target = inspection_describe_target(pass);
		printer_cell(printer, "%zu", i + 1);
		printer_cell(printer, "%s", pass->name);
		printer_cell(printer, "%" PRIu64, pass->draws + pass->dispatches);
		printer_cell(printer, "%s", vertices);
		printer_cell(printer, "%s", samples);
		printer_cell(printer, "%s",
		             isfinite(pass->overdraw) ? format_number(pass->overdraw).text : "");
		printer_cell(printer, "%s", target);
	}
	printer_table_end(printer);
	add_rest(printer, inspection->pass_count, shown);
}

static void add_works(struct printer *printer, const struct inspection *inspection)
{
	bool is_brief = printer_is_brief(printer);
	size_t columns = is_brief ? BRIEF_COLUMNS : WORK_COLUMNS;
	size_t shown = inspection->work_count;
	if (is_brief || printer->style == STYLE_HTML)
		shown = MIN(shown, (size_t)(is_brief ? BRIEF_WORKS : WORKS_IN_HTML));
	printer_heading(printer, 2, "Draws and dispatches");
	if (!is_brief)
		printer_line(printer, TONE_FAINT, "A size is in vertices, or for a dispatch in workgroups.");
	printer_slot(printer, SLOT_CHARTS);
	printer_table_begin(printer, is_brief ? "rlllrrr" : WORK_ALIGNMENT);
	for (size_t column = 0; column < columns; column++)
		printer_cell(printer, "%s", work_titles[column]);
	for (size_t i = 0; i < shown; i++) {
		struct strings cells = {0};
		inspection_describe_work(inspection, i, &cells);
		for (size_t column = 0; column < columns; column++)
			printer_cell(printer, "%s", cells.items[column]);
		strings_finish(&cells);
	}
	printer_table_end(printer);
	add_rest(printer, inspection->work_count, shown);
}

static int compare_wastes(const void *a, const void *b)
{
	const struct waste *left = a;
	const struct waste *right = b;
	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return (left->first > right->first) - (left->first < right->first);
}

/* What concerns most draws comes first. */
static void add_wastes(struct printer *printer, const struct inspection *inspection)
{
	size_t count = inspection->waste_count;
	size_t shown = printer_is_brief(printer) ? MIN(count, (size_t)BRIEF_WASTES) : count;
	if (count == 0)
		return;
	AUTO_FREE struct waste *sorted = memory_zeroed(count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = inspection->wastes[i];
	qsort(sorted, count, sizeof(*sorted), compare_wastes);
	printer_heading(printer, 2, "Waste");
	for (size_t i = 0; i < shown; i++)
		printer_line(printer, TONE_PLAIN, "%s in %s: %s", waste_names[sorted[i].kind],
		             inspection->passes[sorted[i].pass].name, sorted[i].message);
	add_rest(printer, count, shown);
}

static void add_answer(struct printer *printer, const struct inspection *inspection)
{
	uint64_t draws = 0;
	uint64_t lost = 0;
	for (size_t i = 0; i < inspection->pass_count; i++)
		draws += inspection->passes[i].draws;
	for (size_t i = 0; i < inspection->waste_count; i++)
		lost += inspection->wastes[i].kind == WASTE_NO_PIXEL ? inspection->wastes[i].count : 0;
	uint64_t dispatches = inspection->work_count - MIN(draws, inspection->work_count);
	struct text answer = {0};
	text_printf(&answer, "Frame %" PRIu64, inspection->frame);
	if (inspection->pass_count == 0)
		text_add(&answer, " was not inspected");
	else
		text_printf(&answer, " has %zu pass%s and %s", inspection->pass_count,
		            inspection->pass_count == 1 ? "" : "es", format_count(draws, "draw").text);
	if (lost > 0)
		text_printf(&answer, ", of which %" PRIu64 " reach%s no pixel", lost, lost == 1 ? "es" : "");
	if (dispatches > 0)
		text_printf(&answer, "; and %" PRIu64 " dispatch%s", dispatches, dispatches == 1 ? "" : "es");
	printer_gap(printer);
	printer_statement(printer, inspection->pass_count ? TONE_STRONG : TONE_DOUBTFUL,
	                  text_string(&answer));
	text_finish(&answer);
}

void inspection_report(struct printer *printer, const struct inspection *inspection)
{
	bool is_document = printer_is_document(printer);
	if (is_document) {
		printer_heading(printer, 1, inspection->command ? inspection->command : "");
		add_answer(printer, inspection);
	} else if (inspection->command) {
		printer_statement(printer, TONE_STRONG, inspection->command);
	}
	if (inspection->renderer)
		printer_line(printer, TONE_PLAIN, "%s, %s", inspection->renderer,
		             inspection->api ? inspection->api : "");
	printer_slot(printer, SLOT_ANSWER);
	if (is_document) {
		printer_findings(printer, &inspection->findings);
		add_wastes(printer, inspection);
	}
	if (inspection->pass_count > 0)
		add_passes(printer, inspection);
	if (inspection->work_count > 0)
		add_works(printer, inspection);
	if (is_document)
		return;
	add_wastes(printer, inspection);
	printer_findings(printer, &inspection->findings);
	add_answer(printer, inspection);
}
