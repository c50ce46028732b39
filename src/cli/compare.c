#include <stdlib.h>

#include "analyze/compare/offline_comparison.h"
#include "base/file.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/html_output.h"
#include "cli/log_options.h"
#include "formats/json/offline_comparison_json.h"
#include "formats/json/suite_json.h"
#include "render/html_assets.h"
#include "report/html/result_charts.h"
#include "report/offline_comparison_report.h"

#define FIELD(member) offsetof(struct settings, member)

struct settings {
	struct output_settings output;
	struct analysis_options revision;
	struct log_hints hints;
	struct strings paths[2];
	const char *metric;
	struct offline_comparison offline_comparison;
	struct html_assets html_assets;
};

static bool add_other(struct settings *settings, size_t side, const struct result_input *source,
                      struct error *error)
{
	struct suite_report report;
	if (!string_equal(json_result_kind(source->document), result_kinds[RESULT_SUITE].name)) {
		error_set(error, ERROR_INPUT, "%s is a %s, and no run", source->path,
		          json_result_kind(source->document));
		return error_hint(error, "give the folders of its runs, such as runs/A-[0-9]*");
	}
	bool is_read = suite_from_json(source->document, &report, error);
	if (is_read)
		offline_comparison_add_suite(&settings->offline_comparison, side, source->path, &report);
	else
		error_add_context(error, "%s", source->path);
	suite_report_finish(&report);
	return is_read;
}

static bool add_run(struct settings *settings, size_t side, const char *path, struct result_input *input,
                    struct error *error)
{
	if (!result_input_analyse(input, &settings->revision, error))
		return false;
	bool is_used = offline_comparison_add_run(&settings->offline_comparison, side, path,
	                                          &input->run->result, result_input_repeats(input));
	if (is_used && settings->output.html) {
		AUTO_FREE char *folder = input->document ? path_parent(input->path) : NULL;
		html_assets_add_run(&settings->html_assets, side, side ? "B" : "A", &input->run, folder,
		                    true);
	}
	return true;
}

static bool add(struct settings *settings, size_t side, const char *path, struct error *error)
{
	struct result_input source;
	bool is_added = result_input_open(&source, path, &settings->hints, error);
	if (is_added && result_input_is_run(&source))
		is_added = add_run(settings, side, path, &source, error);
	else if (is_added)
		is_added = add_other(settings, side, &source, error);
	result_input_finish(&source);
	return is_added;
}

static bool prepare(struct settings *settings, char **arguments, struct error *error)
{
	struct strings operands = {0};
	bool is_ready = options_parse(&compare_command, arguments, settings, &operands, error);
	bool is_plain_pair = operands.count == 2 && settings->paths[0].count + settings->paths[1].count == 0;
	for (size_t side = 0; is_plain_pair && side < 2; side++)
		strings_add(&settings->paths[side], operands.items[side]);
	bool has_stray_operands = operands.count > 0 && !is_plain_pair;
	bool lacks_side = settings->paths[0].count == 0 || settings->paths[1].count == 0;
	if (is_ready && (has_stray_operands || lacks_side)) {
		error_set(error, ERROR_INPUT, "compare needs the runs of two sides");
		is_ready = error_hint(
			error,
			"for example: framelab compare --a old-1.csv old-2.csv --b new-1.csv new-2.csv");
	}
	strings_finish(&operands);
	for (size_t side = 0; side < 2; side++) {
		for (size_t i = 0; is_ready && i < settings->paths[side].count; i++)
			is_ready = add(settings, side, settings->paths[side].items[i], error);
	}
	if (!is_ready)
		return false;
	return offline_comparison_judge(&settings->offline_comparison, settings->metric, error);
}

static int show(const struct settings *settings)
{
	struct printer printer = output_printer();
	printer.is_verbose = settings->output.verbose;
	struct printer html = {.style = STYLE_HTML};
	struct error error;
	if (settings->output.html) {
		offline_charts(&html, &settings->offline_comparison);
		html_assets_draw_frames(
			&settings->html_assets, &html,
			"This is each side's first run. The distributions below have all of them.");
		offline_comparison_report(&html, &settings->offline_comparison);
		if (!html_output_save(&html, &settings->output, "compare", NULL, &error))
			return output_error(&error);
	}
	if (settings->output.json)
		return output_print_json(offline_comparison_to_json(&settings->offline_comparison),
		                         EXIT_DONE);
	offline_comparison_report(&printer, &settings->offline_comparison);
	return output_print(&printer, EXIT_DONE);
}

static int compare(char **arguments)
{
	struct settings settings = {.offline_comparison.threshold = NOTABLE_CHANGE};
	struct error error;
	int exit_code = prepare(&settings, arguments, &error) ? show(&settings) : output_error(&error);
	html_assets_finish(&settings.html_assets);
	offline_comparison_finish(&settings.offline_comparison);
	strings_finish(&settings.paths[0]);
	strings_finish(&settings.paths[1]);
	return exit_code;
}

static const struct option own_options[] = {
	{"a", "PATH...", option_list, FIELD(paths[0]),
         "The first side's runs: result folders, suite reports or logs.", .takes_several = true},
	{"b", "PATH...", option_list, FIELD(paths[1]), "The second side's.", .takes_several = true},
	{"metric", "NAME", option_text, FIELD(metric),
         "The figure that matters; by default " METRIC_DEFAULT ", or else process/wall_ns."},
	{"threshold", "P", option_percent, FIELD(offline_comparison.threshold),
         "The smallest change that can be notable; by default 10%, as sessions differ by more than 2%."},
	{0},
};

const struct command compare_command = {
	.name = "compare",
	.summary = "Hold stored runs or logs against each other; at most notable, never a verdict",
	.operands = "--a PATH... --b PATH...",
	.description =
		"A metric is notable when its median has moved by the threshold, and the ranges of the two "
		"sides' runs do not overlap. Only `ab`, which interleaves the runs, gives a verdict.",
	.groups =
		(const struct option_group[]){
			{"The sides", own_options, 0},
			{"Which frames", revision_options, FIELD(revision)},
			{"Where a table is ambiguous", hint_options, FIELD(hints)},
			{"Output", print_options, FIELD(output)},
			{NULL, detail_options, FIELD(output)},
			{NULL, lone_page_options, FIELD(output)},
			{0},
		},
	.run = compare,
};
