#include "cli/render.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/invocation.h"
#include "base/memory.h"
#include "base/writing.h"
#include "cli/html_assets.h"
#include "cli/run_options.h"
#include "formats/json/comparison_json.h"
#include "formats/json/diagnosis_json.h"
#include "formats/json/gate_json.h"
#include "formats/logs/cells.h"
#include "formats/json/suite_json.h"
#include "report/bisection_report.h"
#include "report/comparison_report.h"
#include "report/diagnosis_report.h"
#include "report/gate_report.h"
#include "report/html/html.h"
#include "report/html/result_charts.h"
#include "report/run_report.h"
#include "report/suite_report.h"

static bool option_unit(const struct option *option, const char *value, void *field, struct error *error)
{
	*(double *)field = time_unit_ns(value);
	return *(double *)field > 0 ||
	       error_set(error, ERROR_INPUT, "\"%s\" is not one of ns, us, ms and s", value);
}

static bool option_decimal(const struct option *option, const char *value, void *field, struct error *error)
{
	*(char *)field = (char)(string_equal(value, "comma") || string_equal(value, ",")   ? ','
	                        : string_equal(value, "point") || string_equal(value, ".") ? '.'
	                                                                                   : 0);
	return *(char *)field || error_set(error, ERROR_INPUT, "\"%s\" is neither point nor comma", value);
}

static bool option_rates(const struct option *option, const char *value, void *field, struct error *error)
{
	unsigned index = 0;
	if (!option_choice(option, value, &index, error))
		return false;
	*(enum rate_kind *)field = index == 0 ? RATES_OF_FRAMES : RATES_OF_PERIODS;
	return true;
}

static bool option_revised_warmup(const struct option *option, const char *value, void *field,
                                  struct error *error)
{
	struct run_revision *revision = field;
	revision->has_warmup = true;
	return option_count(option, value, &revision->warmup_frames, error);
}

static const char *const unit_names[] = {"ns", "us", "ms", "s"};
static const char *const rate_names[] = {"frames", "periods"};
static const char *const mark_names[] = {"point", "comma"};

const struct option hint_options[] = {
	{"column", "NAME", option_text, offsetof(struct log_hints, column),
         "The column with frame times or timestamps, by name or number."},
	{"unit", "UNIT", option_unit, offsetof(struct log_hints, unit_ns), "Its unit: ns, us, ms or s.",
         OPTION_CHOICES(unit_names)},
	{"decimal", "MARK", option_decimal, offsetof(struct log_hints, decimal_mark),
         "The decimal mark: point or comma.", OPTION_CHOICES(mark_names)},
	{"rates", "KIND", option_rates, offsetof(struct log_hints, rates),
         "What each value in a column of frame rates is of: frames or periods.", OPTION_CHOICES(rate_names)},
	{0},
};

const struct option revision_options[] = {
	{"stream", "WHICH", option_text, offsetof(struct run_revision, stream),
         "Analyse another stream: by its number, process id, executable, API or size."},
	{"frame-budget", "T", option_frame_budget, offsetof(struct run_revision, frame_budget_ns),
         "Analyse a run with this frame budget.", .least = 1},
	{"warmup-frames", "N", option_revised_warmup, 0,
         "Leave out the first N frames. A log is otherwise taken whole."},
	{0},
};

struct showing {
	const json_t *document;
	const char *folder;
	struct page *page;
	struct exhibit exhibit;
	bool has_charts;
};

static bool show_comparison(struct showing *showing, struct error *error)
{
	struct comparison comparison = {0};
	bool is_read = comparison_from_json(showing->document, &comparison, error);
	if (is_read && showing->has_charts) {
		comparison_charts(showing->page, &comparison);
		exhibit_draw_comparison(&showing->exhibit, showing->page, showing->folder, &comparison);
	}
	if (is_read)
		comparison_report(showing->page, &comparison, NULL);
	comparison_finish(&comparison);
	return is_read;
}

static bool show_diagnosis(struct showing *showing, struct error *error)
{
	struct diagnosis diagnosis = {0};
	struct comparison comparison = {0};
	struct error ignored;
	AUTO_FREE char *path = path_join(showing->folder, COMPARISON_JSON);
	bool is_read = diagnosis_from_json(showing->document, &diagnosis, error);
	json_t *trials = is_read && showing->has_charts ? json_load_result(path, &ignored) : NULL;
	if (is_read && showing->has_charts)
		diagnosis_charts(showing->page, &diagnosis);
	if (trials && comparison_from_json(trials, &comparison, &ignored))
		exhibit_draw_comparison(&showing->exhibit, showing->page, showing->folder, &comparison);
	if (is_read)
		diagnosis_report(showing->page, &diagnosis, NULL);
	json_decref(trials);
	comparison_finish(&comparison);
	diagnosis_finish(&diagnosis);
	return is_read;
}

static bool show_suite(struct showing *showing, struct error *error)
{
	struct suite_report report;
	bool is_read = suite_from_json(showing->document, &report, error);
	if (is_read && showing->has_charts) {
		suite_charts(showing->page, &report);
		exhibit_draw_suite(&showing->exhibit, showing->page, showing->folder, &report);
	}
	if (is_read)
		suite_report_print(showing->page, &report, NULL);
	suite_report_finish(&report);
	return is_read;
}

static bool show_gate(struct showing *showing, struct error *error)
{
	struct gate gate = {0};
	bool is_read = gate_from_json(showing->document, &gate, error);
	if (is_read && showing->has_charts)
		gate_charts(showing->page, &gate);
	if (is_read)
		gate_report(showing->page, &gate, NULL);
	gate_finish(&gate);
	return is_read;
}

static bool show_bisection(struct showing *showing, struct error *error)
{
	struct bisection bisection = {0};
	bool is_read = bisection_from_json(showing->document, &bisection, error);
	if (is_read)
		bisection_report(showing->page, &bisection, NULL);
	bisection_finish(&bisection);
	return is_read;
}

bool show_result(const struct source *source, struct page *page, struct error *error)
{
	static const struct {
		const char *kind;
		bool (*show)(struct showing *showing, struct error *error);
	} kinds[] = {{"comparison", show_comparison},
	             {"diagnosis", show_diagnosis},
	             {"suite", show_suite},
	             {"gate", show_gate},
	             {"bisection", show_bisection}};
	AUTO_FREE char *folder = path_parent(source->path);
	struct showing showing = {source->document, folder, page, .has_charts = page->style == PAGE_HTML};
	const char *kind = json_result_kind(source->document);
	size_t i = 0;
	while (i < ARRAY_LENGTH(kinds) && strcmp(kinds[i].kind, kind) != 0)
		i++;
	bool is_shown = i < ARRAY_LENGTH(kinds)
	                        ? kinds[i].show(&showing, error)
	                        : error_set(error, ERROR_INPUT,
	                                    "this framelab cannot show a result of the kind \"%s\"", kind);
	exhibit_finish(&showing.exhibit);
	return is_shown || error_place(error, "%s", source->path);
}

void show_run_as_page(struct source *source, struct page *page)
{
	struct exhibit exhibit = {0};
	AUTO_FREE char *folder = source->log.run.origin.tool ? NULL : path_parent(source->path);
	exhibit_add_run(&exhibit, 0, NULL, &source->log.run, folder, true);
	frame_tiles_draw(&page->slots[SLOT_ANSWER], &exhibit.runs->metrics);
	exhibit_draw_segments(&exhibit, page, folder, NULL, &exhibit.runs->segments);
	exhibit_draw_frames(&exhibit, page, NULL);
	exhibit_draw_stacks(page, folder, NULL);
	exhibit_draw_screenshots(&exhibit, page, folder, &exhibit.runs->moments);
	run_report(page, exhibit.runs, NULL, true, NULL);
	exhibit_finish(&exhibit);
}

bool show_save_page(struct page *page, const struct output_settings *settings, const char *title,
                    const struct source *source, struct error *error)
{
	const char *stored =
		source ? json_string_value(json_object_get(source->document, "invocation")) : NULL;
	AUTO_FREE char *html = html_document(page, title, stored ? stored : invocation_line());
	AUTO_FREE char *folder = path_parent(settings->html);
	return output_check_page(settings, error) && folder_make_with_parents(folder, error) &&
	       file_replace(settings->html, html, strlen(html), error);
}

int show_afterwards(const struct output_settings *settings, const char *folder, int exit_code)
{
	struct source source = {0};
	struct page page = {PAGE_HTML};
	struct error error;
	if (!settings->html)
		return exit_code;
	bool is_shown = source_open(&source, folder, &(struct log_hints){0}, &error) &&
	                (source_is_run(&source)
	                         ? source_analyse(&source, &(struct run_revision){0}, &(bool){false}, &error)
	                         : show_result(&source, &page, &error));
	if (is_shown && source_is_run(&source))
		show_run_as_page(&source, &page);
	is_shown = is_shown && show_save_page(&page, settings, path_name(folder), &source, &error);
	source_finish(&source);
	int page_code = is_shown ? EXIT_DONE : output_error(&error);
	return exit_code == EXIT_DONE ? page_code : exit_code;
}
