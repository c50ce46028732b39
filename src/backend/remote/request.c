#include "backend/remote/request.h"

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/json.h"
#include "formats/json/model_json.h"
#include "formats/json/segments_json.h"
#include "options/run_table.h"

#define OPTION(key, member) JSON_FIELD(key, struct run_options, member)

/* What framelab itself has decided. All that a user can set travels as the words of its option. */
static const struct json_field decided_fields[] = {
	OPTION("min_frames", length.min_frames),
	OPTION("warmup_frames", length.warmup_frames),
	OPTION("min_presents", length.min_presents),
	OPTION("lenient", length.lenient),
	OPTION("counts_discarded", length.counts_discarded),
	OPTION("longest_ns", length.longest_ns),
	OPTION("lookahead_ns", length.lookahead_ns),
	OPTION("delay_ns", delay_ns),
	OPTION("drains_before_delay", drains_before_delay),
	OPTION("is_discarded", is_discarded),
	OPTION("skips_thumbnails", skips_thumbnails),
	OPTION("refuses_software", refuses_software),
	OPTION("writes_trace", writes_trace),
	OPTION("split_stderr", split_stderr),
	{0},
};

static const struct json_field spec_fields[] = {
	JSON_FIELD("lockstep_stream", struct run_spec, lockstep_stream),
	JSON_FIELD("settling_frames", struct run_spec, settling_frames),
	JSON_FIELD("startup_timeout_ns", struct run_spec, startup_timeout_ns),
	{0},
};

json_t *request_to_json(const struct run_spec *spec)
{
	const struct target *target = spec->target;
	struct run_options options = *spec->options;
	struct strings words = {0};
	json_t *document = json_object();
	/* With --beside, the display is for the VM. */
	if (run_options_beside(&options)) {
		options.headless = false;
		options.screen.server = DISPLAY_SERVER_AUTO;
	}
	run_options_print(&options, OPTION_STAYS_ON_HOST, &words);
	json_put_strings(document, "options", &words);
	strings_finish(&words);
	json_put_fields(document, decided_fields, &options);
	json_put_fields(document, spec_fields, spec);
	json_put_strings(document, "needed_metrics", &options.needed_metrics);
	if (options.start.knows_scene)
		json_put(document, "scene", scene_start_to_json(&options.start.scene));
	json_put_strings(document, "assignments", &target->assignments);
	json_put_strings(document, "arguments", &target->arguments);
	json_put_strings(document, "removals", &target->removals);
	if (target->directory)
		json_put(document, "directory", json_text(target->directory));
	json_put(document, "is_directory_optional", json_boolean(target->is_directory_optional));
	return document;
}

static bool get_target(const json_t *document, struct target *target, struct error *error)
{
	const char *directory = json_string_value(json_object_get(document, "directory"));
	/* A suite's folder is there only if the two machines share it. */
	if (directory && file_exists(directory))
		target->directory = string_copy(directory);
	else if (directory && !json_is_true(json_object_get(document, "is_directory_optional")))
		return error_set(error, ERROR_INPUT, "there is no folder %s to run in", directory);
	if (!json_get_strings(document, "assignments", &target->assignments, error))
		return false;
	if (!json_get_strings(document, "removals", &target->removals, error))
		return false;
	if (!json_get_strings(document, "arguments", &target->arguments, error))
		return false;
	if (target->arguments.count == 0)
		return error_set(error, ERROR_INPUT, "the request has no command");
	return true;
}

static bool get_options(const json_t *document, struct request *request, struct error *error)
{
	struct run_options *options = &request->options;
	const json_t *scene = json_object_get(document, "scene");
	if (!json_get_strings(document, "options", &request->words, error))
		return false;
	if (!run_options_parse(&request->words, options, error))
		return false;
	options->start.knows_scene = json_is_object(scene);
	if (options->start.knows_scene) {
		if (!scene_start_from_json(scene, &options->start.scene, error))
			return false;
	}
	if (!json_get_fields(document, decided_fields, options, error))
		return false;
	return json_get_strings(document, "needed_metrics", &options->needed_metrics, error);
}

bool request_from_json(struct request *request, const json_t *document, struct error *error)
{
	*request = (struct request){.options = run_options_default(),
	                            .spec = {.target = &request->target, .options = &request->options}};
	if (!get_target(document, &request->target, error))
		return false;
	if (!get_options(document, request, error))
		return false;
	return json_get_fields(document, spec_fields, &request->spec, error);
}

void request_finish(struct request *request)
{
	run_options_finish(&request->options);
	target_finish(&request->target);
	strings_finish(&request->words);
}
