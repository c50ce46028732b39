#include "render/result.h"

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/comparison_json.h"
#include "formats/json/diagnosis_json.h"
#include "formats/json/gate_json.h"
#include "formats/json/inspection_json.h"
#include "formats/json/suite_json.h"
#include "formats/json/workloads_json.h"
#include "model/result_kinds.h"
#include "render/html_assets.h"
#include "render/inspection.h"
#include "report/bisection_report.h"
#include "report/comparison_report.h"
#include "report/diagnosis_report.h"
#include "report/gate_report.h"
#include "report/html/html.h"
#include "report/html/result_charts.h"
#include "report/run_report.h"
#include "report/suite_report.h"
#include "report/workloads_report.h"

struct rendering {
	const json_t *document;
	const char *folder;
	struct printer *printer;
	struct html_assets assets;
	bool has_charts;
};

static bool render_comparison(struct rendering *rendering, struct error *error)
{
	struct comparison comparison = {0};
	bool is_read = comparison_from_json(rendering->document, &comparison, error);
	if (is_read && rendering->has_charts) {
		comparison_charts(rendering->printer, &comparison);
		html_assets_draw_comparison(&rendering->assets, rendering->printer, rendering->folder,
		                            &comparison);
	}
	if (is_read)
		comparison_report(rendering->printer, &comparison, NULL);
	comparison_finish(&comparison);
	return is_read;
}

static bool render_diagnosis(struct rendering *rendering, struct error *error)
{
	struct diagnosis diagnosis = {0};
	struct comparison comparison = {0};
	struct error ignored;
	AUTO_FREE char *path = path_join(rendering->folder, COMPARISON_JSON);
	bool is_read = diagnosis_from_json(rendering->document, &diagnosis, error);
	json_t *trials = is_read && rendering->has_charts ? json_load_result(path, &ignored) : NULL;
	if (is_read && rendering->has_charts)
		diagnosis_charts(rendering->printer, &diagnosis);
	if (trials && comparison_from_json(trials, &comparison, &ignored))
		html_assets_draw_comparison(&rendering->assets, rendering->printer, rendering->folder,
		                            &comparison);
	if (is_read)
		diagnosis_report(rendering->printer, &diagnosis, NULL);
	json_decref(trials);
	comparison_finish(&comparison);
	diagnosis_finish(&diagnosis);
	return is_read;
}

static bool render_stored_inspection(struct rendering *rendering, struct error *error)
{
	struct inspection inspection;
	bool is_read = inspection_from_json(rendering->document, &inspection, error);
	if (is_read)
		render_inspection(rendering->printer, &inspection, rendering->folder);
	inspection_finish(&inspection);
	return is_read;
}

static bool render_suite(struct rendering *rendering, struct error *error)
{
	struct suite_report report;
	bool is_read = suite_from_json(rendering->document, &report, error);
	if (is_read && rendering->has_charts) {
		suite_charts(rendering->printer, &report);
		html_assets_draw_suite(&rendering->assets, rendering->printer, rendering->folder, &report);
	}
	if (is_read)
		suite_report_print(rendering->printer, &report, NULL);
	suite_report_finish(&report);
	return is_read;
}

static bool render_gate(struct rendering *rendering, struct error *error)
{
	struct gate gate = {0};
	bool is_read = gate_from_json(rendering->document, &gate, error);
	if (is_read && rendering->has_charts)
		gate_charts(rendering->printer, &gate);
	if (is_read)
		gate_report(rendering->printer, &gate, NULL);
	gate_finish(&gate);
	return is_read;
}

static bool render_bisection(struct rendering *rendering, struct error *error)
{
	struct bisection bisection = {0};
	bool is_read = bisection_from_json(rendering->document, &bisection, error);
	if (is_read)
		bisection_report(rendering->printer, &bisection, NULL);
	bisection_finish(&bisection);
	return is_read;
}

static bool render_workloads(struct rendering *rendering, struct error *error)
{
	struct workloads workloads;
	bool is_read = workloads_from_json(rendering->document, &workloads, error);
	if (is_read && rendering->has_charts) {
		workloads_charts(rendering->printer, &workloads);
		html_assets_draw_workloads(&rendering->assets, rendering->printer, rendering->folder,
		                           &workloads);
	}
	if (is_read)
		workloads_report(rendering->printer, &workloads, NULL);
	workloads_finish(&workloads);
	return is_read;
}

bool render_result(const struct result_input *source, struct printer *printer, struct error *error)
{
	static bool (*const renderers[RESULT_KIND_COUNT])(struct rendering *, struct error *) = {
		[RESULT_COMPARISON] = render_comparison,
		[RESULT_DIAGNOSIS] = render_diagnosis,
		[RESULT_SUITE] = render_suite,
		[RESULT_GATE] = render_gate,
		[RESULT_BISECTION] = render_bisection,
		[RESULT_WORKLOADS] = render_workloads,
		[RESULT_INSPECTION] = render_stored_inspection,
	};
	const char *name = json_result_kind(source->document);
	printer->command_line = json_string_value(json_object_get(source->document, "invocation"));
	enum result_kind kind = result_kind_named(name);
	if (kind == RESULT_KIND_COUNT || !renderers[kind])
		return error_set(error, ERROR_INPUT,
		                 "%s: this framelab cannot show a result of the kind \"%s\"", source->path,
		                 name);
	AUTO_FREE char *folder = path_parent(source->path);
	struct rendering rendering = {.document = source->document,
	                              .folder = folder,
	                              .printer = printer,
	                              .has_charts = printer->style == STYLE_HTML};
	bool ok = renderers[kind](&rendering, error);
	html_assets_finish(&rendering.assets);
	if (!ok)
		return error_add_context(error, "%s", source->path);
	return true;
}

void render_run_as_html(struct result_input *source, struct printer *printer)
{
	struct html_assets html_assets = {0};
	const struct run_result *result = &source->run->result;
	printer->command_line = json_string_value(json_object_get(source->document, "invocation"));
	AUTO_FREE char *folder = result->recording->origin.tool ? NULL : path_parent(source->path);
	html_assets_add_run(&html_assets, 0, NULL, &source->run, folder, true);
	frame_tiles_draw(&printer->slots[SLOT_ANSWER], &result->metrics);
	html_assets_draw_segments(&html_assets, printer, folder, NULL, &result->segments);
	html_assets_draw_frames(&html_assets, printer, NULL);
	html_assets_draw_stacks(printer, folder, NULL);
	html_assets_draw_screenshots(&html_assets, printer, folder, &result->captures);
	run_report(printer, result, NULL, NULL);
	html_assets_finish(&html_assets);
}
