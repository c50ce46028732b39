#include "run/remote/request.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/json.h"
#include "formats/json/model_json.h"
#include "formats/json/segments_json.h"

#define OPTION(key, member) JSON_FIELD(key, struct run_options, member)
#define TEXT(key, member)                                                                                    \
	{                                                                                                    \
		key, KIND_TEXT, offsetof(struct run_options, member)                                         \
	}

static const struct json_field option_fields[] = {
	OPTION("frames", length.frames),
	OPTION("duration_ns", length.duration_ns),
	OPTION("least_frames", length.min_frames),
	OPTION("has_warmup", length.has_warmup),
	OPTION("warmup_frames", length.warmup_frames),
	OPTION("least_presents", length.min_presents),
	OPTION("lenient", length.lenient),
	OPTION("counts_discarded", length.counts_discarded),
	OPTION("longest_ns", length.longest_ns),
	OPTION("lookahead_ns", length.lookahead_ns),
	OPTION("start_is_given", start.is_given),
	OPTION("start_delay_ns", start.delay_ns),
	OPTION("drains_before_delay", drains_before_delay),
	OPTION("is_discarded", is_discarded),
	OPTION("skips_thumbnails", skips_thumbnails),
	OPTION("timeout_ns", timeout_ns),
	OPTION("hang_timeout_ns", hang_timeout_ns),
	JSON_NAME("frame_on", struct run_options, frame_on, frame_on_names),
	TEXT("stream", stream),
	TEXT("metric", metric),
	OPTION("pin_hz", pin_hz),
	OPTION("ignores_exit_code", ignores_exit_code),
	OPTION("requires_gpu", demands.requires_gpu),
	OPTION("frame_budget_ns", demands.frame_budget_ns),
	OPTION("writes_trace", writes_trace),
	OPTION("parts_errors", split_stderr),
	OPTION("awaits_motion", start.awaits_motion),
	OPTION("sample_period_ns", sample_period_ns),
	OPTION("first_traced", traced_frames.first),
	OPTION("last_traced", traced_frames.last),
	OPTION("delay_ns", delay_ns),
	OPTION("lifts_vsync", disable_vsync),
	OPTION("watches_window", watches_window),
	OPTION("headless", headless),
	OPTION("screen_width", screen.width),
	OPTION("screen_height", screen.height),
	TEXT("browser", page.browser),
	TEXT("ready_js", page.ready_js),
	TEXT("setup_js", page.setup_js),
	TEXT("expect_js", page.expect_js),
	TEXT("frame_js", page.frame_js),
	TEXT("stats_js", page.stats_js),
	TEXT("frames_from", frames_from),
	{0},
};

static const struct json_field spec_fields[] = {
	JSON_FIELD("gated_stream", struct run_spec, gated_stream),
	JSON_FIELD("settling_frames", struct run_spec, settling_frames),
	JSON_FIELD("startup_patience_ns", struct run_spec, startup_timeout_ns),
	{0},
};
static const struct json_field trigger_fields[] = {
	JSON_FIELD("name", struct output_trigger, name),
	JSON_FIELD("is_phase", struct output_trigger, is_phase),
	JSON_FIELD("names_checkpoints", struct output_trigger, names_checkpoints),
	{0}};
static const struct json_field range_fields[] = {JSON_FIELD("name", struct frame_phase, name),
                                                 JSON_FIELD("first", struct frame_phase, frames.first),
                                                 JSON_FIELD("last", struct frame_phase, frames.last),
                                                 {0}};
static const struct json_field event_window_fields[] = {
	JSON_FIELD("event", struct event_window_rule, event),
	JSON_FIELD("from_ns", struct event_window_rule, from_ns),
	JSON_FIELD("to_ns", struct event_window_rule, to_ns),
	{0}};

struct list_field {
	const char *key;
	size_t offset;
};

static const struct list_field string_lists[] = {
	{"assignments", offsetof(struct request, target.assignments)},
	{"arguments", offsetof(struct request, target.arguments)},
	{"removals", offsetof(struct request, target.removals)},
	{"needed_metrics", offsetof(struct request, options.needed_metrics)},
	{"checkpoints", offsetof(struct request, options.regions.checkpoints)},
	{"allowed", offsetof(struct request, options.demands.allowed)},
	{"score_names", offsetof(struct request, options.output.score_names)},
	{"browser_flags", offsetof(struct request, options.page.browser_flags)},
};
static const struct list_field pattern_lists[] = {
	{"renderers", offsetof(struct run_options, expected_renderers)},
	{"required", offsetof(struct run_options, output.required)},
	{"rejected", offsetof(struct run_options, output.rejected)},
	{"scores", offsetof(struct run_options, output.scores)},
};

static void put_places(json_t *document, const struct region_rules *places)
{
	for (size_t i = 0; i < places->trigger_count; i++)
		json_put(json_put_fields(json_append_object(document, "cues"), trigger_fields,
		                         &places->triggers[i]),
		         "pattern", json_text(pattern_source(places->triggers[i].pattern)));
	for (size_t i = 0; i < places->range_count; i++)
		json_put_fields(json_append_object(document, "ranges"), range_fields, &places->ranges[i]);
	for (size_t i = 0; i < places->event_window_count; i++)
		json_put_fields(json_append_object(document, "arounds"), event_window_fields,
		                &places->event_windows[i]);
}

json_t *request_to_json(const struct run_spec *spec)
{
	struct request copy = {*spec->target, *spec->options};
	struct run_options *options = &copy.options;
	options->split_stderr = options->parser != NULL;
	/* With --beside, the display is for the VM. */
	options->headless = options->headless && !run_options_beside(options);
	json_t *document =
		json_put_fields(json_put_fields(json_object(), option_fields, options), spec_fields, spec);
	for (size_t i = 0; i < ARRAY_LENGTH(string_lists); i++)
		json_put_strings(document, string_lists[i].key,
		                 (const void *)((const char *)&copy + string_lists[i].offset));
	for (size_t i = 0; i < ARRAY_LENGTH(pattern_lists); i++) {
		const struct patterns *patterns =
			(const void *)((const char *)options + pattern_lists[i].offset);
		for (size_t p = 0; p < patterns->count; p++)
			json_put(json_append_object(document, pattern_lists[i].key), "pattern",
			         json_text(pattern_source(patterns->items[p])));
	}
	for (size_t i = 0; i < options->screenshots.count; i++)
		json_put(json_append_object(document, "screenshots"), "frame",
		         json_integer((json_int_t)options->screenshots.items[i]));
	if (options->start.awaited_output)
		json_put(document, "awaited_output",
		         json_text(pattern_source(options->start.awaited_output)));
	if (options->start.knows_scene)
		json_put(document, "scene", scene_start_to_json(&options->start.scene));
	if (spec->target->directory)
		json_put(document, "directory", json_text(spec->target->directory));
	json_put(document, "is_directory_optional", json_boolean(spec->target->is_directory_optional));
	json_put_choices(document, "with", options->probes, probe_names, PROBE_COUNT);
	json_put_choices(document, "experiments", options->experiments, experiment_names, EXPERIMENT_COUNT);
	put_places(document, &options->regions);
	return document;
}

static const char *source_in(const json_t *object)
{
	const char *source = json_string_value(json_object_get(object, "pattern"));
	return source ? source : "";
}

static bool get_pattern(const json_t *object, void *patterns, struct error *error)
{
	return patterns_add(patterns, source_in(object), error);
}

static bool get_trigger(const json_t *object, void *into, struct error *error)
{
	struct region_rules *places = into;
	struct output_trigger *trigger = ARRAY_APPEND(places->triggers, places->trigger_count);
	return json_get_fields(object, trigger_fields, trigger, error) &&
	       (trigger->pattern = pattern_create(source_in(object), error));
}

static bool get_range(const json_t *object, void *into, struct error *error)
{
	struct region_rules *places = into;
	struct frame_phase *range = ARRAY_APPEND(places->ranges, places->range_count);
	return json_get_fields(object, range_fields, range, error) &&
	       (range->name || error_set(error, ERROR_INPUT, "it has no name"));
}

static bool get_event_window(const json_t *object, void *into, struct error *error)
{
	struct region_rules *places = into;
	struct event_window_rule *rule = ARRAY_APPEND(places->event_windows, places->event_window_count);
	return json_get_fields(object, event_window_fields, rule, error) &&
	       (rule->event || error_set(error, ERROR_INPUT, "it has no event"));
}

static bool get_screenshot(const json_t *object, void *into, struct error *error)
{
	struct frame_numbers *numbers = into;
	if (numbers->count == WIRE_MAX_SCREENSHOTS)
		return error_set(error, ERROR_INPUT, "they are too many");
	numbers->items[numbers->count++] = (uint64_t)json_integer_value(json_object_get(object, "frame"));
	return true;
}

static bool check(const struct request *request, struct error *error)
{
	const struct run_options *options = &request->options;
	bool fits = options->regions.checkpoints.count <= WIRE_MAX_CHECKPOINTS;
	for (size_t i = 0; i < options->regions.checkpoints.count; i++)
		fits = fits && strlen(options->regions.checkpoints.items[i]) < WIRE_CHECKPOINT_NAME_BYTES;
	return (fits && request->target.arguments.count > 0 && options->metric &&
	        options->output.scores.count == options->output.score_names.count) ||
	       error_set(error, ERROR_INPUT, "the request is not whole");
}

bool request_from_json(struct request *request, json_t *document, struct error *error)
{
	struct run_options *options = &request->options;
	const char *awaited = json_string_value(json_object_get(document, "awaited_output"));
	const char *directory = json_string_value(json_object_get(document, "directory"));
	*request = (struct request){.spec = {&request->target, .options = options}, document};
	/* A suite's folder is there only if the two machines share it. */
	request->target.directory = directory && file_exists(directory) ? string_copy(directory) : NULL;
	if (directory && !request->target.directory &&
	    !json_is_true(json_object_get(document, "is_directory_optional")))
		return error_set(error, ERROR_INPUT, "there is no folder %s to run in", directory);
	options->probes = json_get_choices(document, "with", probe_names, PROBE_COUNT);
	options->experiments = json_get_choices(document, "experiments", experiment_names, EXPERIMENT_COUNT);
	const json_t *scene = json_object_get(document, "scene");
	options->start.knows_scene = json_is_object(scene);
	if (options->start.knows_scene && !scene_start_from_json(scene, &options->start.scene, error))
		return false;
	bool is_read = json_get_fields(document, option_fields, options, error) &&
	               json_get_fields(document, spec_fields, &request->spec, error);
	for (size_t i = 0; is_read && i < ARRAY_LENGTH(string_lists); i++)
		is_read = json_get_strings(document, string_lists[i].key,
		                           (void *)((char *)request + string_lists[i].offset), error);
	for (size_t i = 0; is_read && i < ARRAY_LENGTH(pattern_lists); i++)
		is_read = json_get_each(document, pattern_lists[i].key, get_pattern,
		                        (char *)options + pattern_lists[i].offset, error);
	return is_read && (!awaited || (options->start.awaited_output = pattern_create(awaited, error))) &&
	       json_get_each(document, "cues", get_trigger, &options->regions, error) &&
	       json_get_each(document, "ranges", get_range, &options->regions, error) &&
	       json_get_each(document, "arounds", get_event_window, &options->regions, error) &&
	       json_get_each(document, "screenshots", get_screenshot, &options->screenshots, error) &&
	       check(request, error);
}
