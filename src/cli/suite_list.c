/* suite list and suite check, which only read the manifest. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/redact.h"
#include "cli/commands.h"
#include "cli/suites.h"
#include "formats/json/model_json.h"
#include "suite/scenario_options.h"

struct settings {
	struct suite suite;
	struct output_settings output;
};

static json_t *list_to_json(const struct suite *suite)
{
	json_t *document = json_result("scenarios");
	json_put_strings(document, "capabilities", &suite->selection.capabilities);
	json_put(document, "scenarios", json_array());
	for (size_t i = 0; i < suite->selection.count; i++) {
		const struct choice *choice = &suite->selection.items[i];
		const struct scenario *scenario = choice->scenario;
		json_t *entry = json_append_object(document, "scenarios");
		json_put(entry, "id", json_text(scenario->id));
		json_put(entry, "owner", json_text(scenario->owner));
		json_put(entry, "description", json_text(scenario->description));
		json_put(entry, "target", json_text(scenario->target));
		json_put(entry, "parser", json_string(parser_names[scenario->parser.kind]));
		json_put_strings(entry, "requires", &scenario->requires);
		json_put(entry, "runnable", json_boolean(!choice->lack));
		json_put(entry, "lacks", json_text(choice->lack));
	}
	return document;
}

static int print_list(const struct suite *suite)
{
	struct printer printer = output_printer();
	AUTO_FREE char *capabilities = strings_join(&suite->selection.capabilities, ", ");
	if (suite->manifest.description)
		printer_line(&printer, TONE_STRONG, "%s", suite->manifest.description);
	printer_table_begin(&printer, "llll");
	printer_cells(&printer, (const char *const[]){"scenario", "owner", "here", "description", NULL});
	for (size_t i = 0; i < suite->selection.count; i++) {
		const struct choice *choice = &suite->selection.items[i];
		const struct scenario *scenario = choice->scenario;
		printer_cells(&printer, (const char *const[]){scenario->id,
		                                              scenario->owner ? scenario->owner : "", NULL});
		printer_cell(&printer, "%s%s", choice->lack ? "skipped: lacks " : "runs",
		             choice->lack ? choice->lack : "");
		printer_cell(&printer, "%s", scenario->description ? scenario->description : "");
	}
	printer_table_end(&printer);
	printer_gap(&printer);
	printer_line(&printer, TONE_FAINT, "This machine has: %s", capabilities);
	return output_print(&printer, EXIT_DONE);
}

static int list(char **arguments)
{
	struct settings settings = {0};
	int exit_code = suite_open(&settings.suite, &suite_list_command, arguments, &settings);
	if (exit_code == EXIT_DONE)
		exit_code = settings.output.json ? output_print_json(list_to_json(&settings.suite), EXIT_DONE)
		                                 : print_list(&settings.suite);
	suite_finish(&settings.suite);
	return exit_code;
}

static int print_check(const struct settings *settings)
{
	const struct manifest *manifest = &settings->suite.manifest;
	struct printer printer = output_printer();
	int exit_code = suite_print_problems(&settings->suite);
	if (!settings->output.json) {
		if (exit_code == EXIT_DONE)
			printer_line(&printer, TONE_GOOD, "%s has %s and no problem.", manifest->path,
			             format_count(manifest->scenario_count, "scenario").text);
		return output_print(&printer, exit_code);
	}
	json_t *document = json_result("manifest-check");
	json_put(document, "valid", json_boolean(exit_code == EXIT_DONE));
	json_put(document, "scenario_count", json_integer((json_int_t)manifest->scenario_count));
	json_put(document, "problems", json_array());
	for (size_t i = 0; i < manifest->problem_count; i++) {
		json_t *entry = json_append_object(document, "problems");
		AUTO_FREE char *message = redact_text(manifest->problems[i].message);
		json_put(entry, "line", json_integer(manifest->problems[i].line));
		json_put(entry, "message", json_text(message));
		json_put(entry, "hint", json_text(manifest->problems[i].hint));
	}
	return output_print_json(document, exit_code);
}

static int check(char **arguments)
{
	struct settings settings = {0};
	struct error error;
	bool is_read = suite_parse(&settings.suite, &suite_check_command, arguments, &settings, &error);
	int exit_code = is_read ? print_check(&settings) : output_error(&error);
	suite_finish(&settings.suite);
	return exit_code;
}

const struct command suite_list_command = {
	.name = "suite list",
	.summary = "List a manifest's scenarios, and which of them run here",
	.operands = "[FILE]",
	.description = "Also lists the capabilities that this machine has.",
	.groups = (const struct option_group[]){{"Scenarios", manifest_options, 0},
                                                {NULL, selection_options, 0},
                                                {"Output", print_options, offsetof(struct settings, output)},
                                                {0}},
	.run = list,
};

const struct command suite_check_command = {
	.name = "suite check",
	.summary = "Report every problem of a manifest, with its line",
	.operands = "[FILE]",
	.description = "Builds and runs nothing. Exits with 2 if there is a problem.",
	.groups = (const struct option_group[]){{"Options", manifest_options, 0},
                                                {NULL, print_options, offsetof(struct settings, output)},
                                                {0}},
	.run = check,
};

static int print_schema(char **arguments)
{
	struct error error;
	if (!options_parse_alone(&suite_schema_command, arguments, NULL, &error))
		return output_error(&error);
	return output_print_json(manifest_schema(), EXIT_DONE);
}

const struct command suite_schema_command = {
	.name = "suite schema",
	.summary = "Print the JSON schema of a manifest, for an editor",
	.operands = "",
	.description =
		"An editor that is given the schema completes a manifest's keys, and shows their help.",
	.groups = (const struct option_group[]){{0}},
	.run = print_schema,
};
