#include "cli/suites.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/words.h"
#include "cli/commands.h"
#include "cli/record_run.h"
#include "options/image_options.h"
#include "options/run_table.h"
#include "report/hints.h"

#define FIELD(member) offsetof(struct suite, member)

enum {
	MAX_SHARDS = 100000
};

static bool parse_shard(const char *value, struct selection_request *request, struct error *error)
{
	const char *slash = strchr(value, '/');
	if (!slash)
		return false;
	if (!parse_count(slash + 1, 1, MAX_SHARDS, &request->shard_count, error))
		return false;
	AUTO_FREE char *index = string_copy_part(value, (size_t)(slash - value));
	return parse_count(index, 1, request->shard_count, &request->shard, error);
}

bool option_shard(const struct option *option, const char *value, void *field, struct error *error)
{
	if (parse_shard(value, field, error))
		return true;
	return error_set(error, ERROR_INPUT, "\"%s\" is not I/N with I from 1 to N, such as 2/4", value);
}

const struct option manifest_options[] = {
	{"manifest", "FILE", option_text, FIELD(path), "By default " MANIFEST_NAME "."},
	{0},
};

const struct option selection_options[] = {
	{"scenario", "ID,...", option_list, FIELD(request.names),
         "Only these; an id may be a glob. May be repeated."},
	{"shard", "I/N", option_shard, FIELD(request), "Only every Nth of them, from the Ith on."},
	{"capability", "NAME,...", option_list, FIELD(request.capabilities),
         "Declare what this machine has, beside what is detected. A gpu-CLASS also gives gpu, and needs "
         "--device."},
	{"device", "TEXT", option_text, FIELD(request.device), "Names the GPU or the machine in the report."},
	{"headless", NULL, option_flag, FIELD(request.headless), "Run every scenario on a private display."},
	{0},
};

const struct option build_options[] = {
	{"build-dir", "DIR", option_text, FIELD(build.folder),
         "Where the build goes and executables are; by default the preset's binaryDir, or else in the "
         "project's build."},
	{"preset", "NAME", option_text, FIELD(build.preset), "CMake's configure preset."},
	{"build", "COMMAND", option_text, FIELD(build.command),
         "A shell command that builds, in place of CMake. {targets}, {cmake_options} and {build_dir} are "
         "filled in."},
	{"no-build", NULL, option_flag, FIELD(build.is_skipped), "Build nothing."},
	{0},
};

bool suite_read(struct suite *suite, struct error *error)
{
	AUTO_FREE char *inside = path_join(suite->path ? suite->path : ".", MANIFEST_NAME);
	const char *path = NULL;
	if (!suite->path)
		path = MANIFEST_NAME;
	else if (file_exists(inside))
		path = inside;
	else
		path = suite->path;
	if (manifest_load(&suite->manifest, path, error))
		return true;
	if (suite->path || file_exists(MANIFEST_NAME))
		return false;
	return error_hint(error, "--manifest names another. The least is {\"schema\": 1, \"scenarios\": "
	                         "[{\"id\": \"start\", \"command\": \"./game --quit\"}]}");
}

int suite_print_problems(const struct suite *suite)
{
	const struct manifest *manifest = &suite->manifest;
	for (size_t i = 0; i < manifest->problem_count; i++) {
		struct error error;
		error_set(&error, ERROR_INPUT, "%s: line %u: %s", manifest->path, manifest->problems[i].line,
		          manifest->problems[i].message);
		if (manifest->problems[i].hint)
			error_hint(&error, "%s", manifest->problems[i].hint);
		output_error(&error);
	}
	return manifest->problem_count > 0 ? EXIT_BAD_INPUT : EXIT_DONE;
}

bool suite_parse(struct suite *suite, const struct command *command, char **arguments, void *settings,
                 struct error *error)
{
	if (!options_parse(command, arguments, settings, &suite->operands, error))
		return false;
	if (suite->operands.count + (suite->path != NULL) > 1)
		return error_set(error, ERROR_INPUT, "%s takes one manifest, and options", command->name);
	if (suite->operands.count == 1)
		suite->path = suite->operands.items[0];
	if (!build_request_check(&suite->build, error))
		return false;
	return suite_read(suite, error);
}

/* Secrets are learnt before the build, which may print them. */
static void learn_secrets(const struct scenario *scenario)
{
	redact_learn_words(&scenario->environment);
	redact_learn_lines(&scenario->words);
	redact_learn_words(&scenario->cmake_options);
}

int suite_open(struct suite *suite, const struct command *command, char **arguments, void *settings)
{
	struct error error;
	if (!suite_parse(suite, command, arguments, settings, &error))
		return output_error(&error);
	if (suite->manifest.problem_count > 0)
		return suite_print_problems(suite);
	for (size_t i = 0; i < suite->manifest.scenario_count; i++)
		learn_secrets(suite->manifest.scenarios[i]);
	if (!selection_make(&suite->selection, &suite->manifest, &suite->request, &error))
		return output_error(&error);
	return EXIT_DONE;
}

/* Where framelab puts new pictures, a reference would be compared with itself. */
static bool check_references(const struct suite *suite, const struct scenario *scenario, const char *asked,
                             struct error *error)
{
	static const char *const parts[] = {SCREENSHOT_FOLDER, "diffs", "runs", "comparisons"};
	struct strings pictures = {0};
	AUTO_FREE char *given = path_from(suite->manifest.folder, scenario->references);
	AUTO_FREE char *followed = path_follow_links(given);
	AUTO_FREE char *references = path_absolute(followed);
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		AUTO_FREE char *part = path_join(asked, parts[i]);
		AUTO_FREE char *own = path_absolute(part);
		if (!path_within(own, references))
			continue;
		error_set(error, ERROR_INPUT, "the references of %s lie in %s, where the new pictures go",
		          scenario->id, part);
		return error_hint(
			error, "copy them to a folder outside the result, and name that as \"references\"");
	}
	folder_glob(references, "*.png", &pictures);
	for (size_t i = 0; i < pictures.count; i++)
		inputs_note(pictures.items[i]);
	strings_finish(&pictures);
	return true;
}

bool suite_claim(const struct suite *suite, const struct output_settings *output, enum result_kind kind,
                 struct result_folder *folder, struct error *error)
{
	for (size_t i = 0; output->folder && i < suite->manifest.scenario_count; i++) {
		const struct scenario *scenario = suite->manifest.scenarios[i];
		if (scenario->references && !check_references(suite, scenario, output->folder, error))
			return false;
	}
	return output_claim(output, kind, kind == RESULT_GATE ? "gate" : "suite", folder, error);
}

void suite_trim_hints(const struct suite *suite, const char *id, struct findings *findings)
{
	const struct scenario *scenario = manifest_find(&suite->manifest, id);
	struct strings words = {0};
	if (!scenario || findings->count == 0)
		return;
	run_options_print(&scenario->options, 0, &words);
	AUTO_FREE char *given = words_join(&words);
	for (size_t i = 0; i < findings->count; i++) {
		AUTO_FREE char *hint = hint_without_given_options(findings->items[i].hint, given);
		finding_hint(&findings->items[i], "%s", hint);
	}
	strings_finish(&words);
}

void suite_finish(struct suite *suite)
{
	strings_finish(&suite->operands);
	selection_finish(&suite->selection);
	manifest_finish(&suite->manifest);
	strings_finish(&suite->request.names);
	strings_finish(&suite->request.capabilities);
}
