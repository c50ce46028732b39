#include "formats/json/run_json.h"

#include "base/memory.h"
#include "formats/json/captures_json.h"
#include "formats/json/model_json.h"
#include "formats/json/observations_json.h"
#include "formats/json/rankings_json.h"
#include "formats/json/segments_json.h"

static const struct json_field surface_fields[] = {
	JSON_FIELD("renderer", struct surface, renderer),
	JSON_FIELD("driver", struct surface, driver),
	JSON_FIELD("api", struct surface, api),
	JSON_FIELD("api_version", struct surface, api_version),
	JSON_OPTIONAL("width", struct surface, width),
	JSON_OPTIONAL("height", struct surface, height),
	JSON_FIELD("present_mode", struct surface, present_mode),
	{0},
};
static const struct json_field interval_field[] = {JSON_FIELD("swap_interval", struct surface, swap_interval),
                                                   {0}};
static const struct json_field since_field[] = {JSON_FIELD("from_frame", struct surface, from_number), {0}};

static const struct json_field stream_fields[] = {
	JSON_FIELD("id", struct stream, id),
	JSON_OPTIONAL("pid", struct stream, pid),
	JSON_FIELD("executable", struct stream, executable),
	JSON_FIELD("presents", struct stream, presents),
	{0},
};

static const struct json_field run_fields[] = {
	JSON_FIELD("started", struct run_result, identity.started),
	JSON_FIELD("directory", struct run_result, identity.directory),
	JSON_FIELD("executable", struct run_result, identity.executable),
	JSON_FIELD("build_id", struct run_result, identity.build_id),
	JSON_NAME("ending", struct run_result, ending, ending_names),
	JSON_OPTIONAL("signal", struct run_result, signal_number),
	JSON_FIELD("frame_on", struct run_result, frame_on),
	JSON_FIELD("lockstep", struct run_result, lockstep),
	JSON_OPTIONAL("pin_clock_hz", struct run_result, pin_hz),
	JSON_OPTIONAL("require_gpu", struct run_result, demands.requires_gpu),
	JSON_OPTIONAL("frame_budget_ns", struct run_result, demands.frame_budget_ns),
	JSON_OPTIONAL("measured_from_ns", struct run_result, measured_from_ns),
	JSON_OPTIONAL("stream", struct run_result, stream_id),
	JSON_OPTIONAL("delay_ns", struct run_result, delay_ns),
	{0},
};
static const struct json_field origin_fields[] = {
	JSON_FIELD("path", struct origin, path),
	JSON_FIELD("tool", struct origin, tool),
	JSON_FIELD("column", struct origin, column),
	JSON_FIELD("sampled", struct origin, counts.is_sampled),
	JSON_FIELD("rows", struct origin, counts.rows),
	JSON_FIELD("missing", struct origin, counts.missing),
	JSON_FIELD("zero", struct origin, counts.zero),
	JSON_FIELD("impossible", struct origin, counts.impossible),
	{0},
};

static const struct json_field remote_fields[] = {
	JSON_FIELD("via", struct remote_facts, via),
	JSON_FIELD("clock_at_ns", struct remote_facts, at_ns),
	JSON_FIELD("clock_offset_ns", struct remote_facts, offset_ns),
	JSON_FIELD("clock_drift", struct remote_facts, drift),
	JSON_FIELD("clock_bound_ns", struct remote_facts, bound_ns),
	JSON_FIELD("round_trips", struct remote_facts, round_trips),
	{0},
};

static const struct json_field exit_field[] = {JSON_FIELD("exit_code", struct run_result, exit_code), {0}};

static const struct json_field range_fields[] = {
	JSON_FIELD("first_frame", struct measured_range, first),
	JSON_FIELD("last_frame", struct measured_range, last),
	{0},
};

static json_t *put_surface(json_t *object, const struct surface *surface)
{
	json_put_fields(object, surface_fields, surface);
	return surface->has_swap_interval ? json_put_fields(object, interval_field, surface) : object;
}

static json_t *stream_to_json(const struct stream *stream)
{
	json_t *object = json_put_fields(json_object(), stream_fields, stream);
	json_t *surfaces = json_array();
	for (size_t i = 0; i < stream->surface_count; i++) {
		const struct surface *surface = &stream->surfaces[i];
		json_array_append_new(
			surfaces, put_surface(json_put_fields(json_object(), since_field, surface), surface));
	}
	json_put(object, "surfaces", surfaces);
	return object;
}

json_t *run_to_json(const struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	json_t *document = result->origin.tool ? json_result(result_kinds[RESULT_RUN].name)
	                                       : json_measured_result(result_kinds[RESULT_RUN].name);
	json_put_findings(document, &result->findings);
	json_put_authority(document, result->authority);
	put_surface(document, run_result_surface(result));
	if (result->origin.tool)
		json_put(document, "log", json_put_fields(json_object(), origin_fields, &result->origin));
	if (result->remote.via)
		json_put(document, "remote", json_put_fields(json_object(), remote_fields, &result->remote));
	if (result->observed.count > 0)
		json_put_assignments(document, "observed", &result->observed);
	json_put_metrics(document, &result->metrics);
	json_put_strings(document, "command", &result->identity.command);
	json_put_assignments(document, "environment", &result->identity.environment);
	json_put_fields(document, run_fields, result);
	if (result->ending == ENDING_EXITED)
		json_put_fields(document, exit_field, result);
	json_put_source(document, &result->identity.source);
	json_put_host(document, &result->identity.host);
	json_put_length(document, &result->length);
	if (stream && result->window.count > 0) {
		struct measured_range range = {stream->frames[result->window.first].number,
		                               stream->frames[result->window.end - 1].number};
		json_put_fields(document, range_fields, &range);
		json_put(document, "warmup_frames", json_integer((json_int_t)result->window.warmup_frames));
	}
	json_put_segments(document, &result->segments);
	json_t *streams = json_array();
	for (size_t i = 0; i < result->streams.count; i++)
		json_array_append_new(streams, stream_to_json(&result->streams.items[i]));
	json_put(document, "streams", streams);
	json_put_strings(document, "allowed", &result->demands.allowed);
	json_put_pacing(document, &result->pacing);
	json_put_choices(document, "with", result->probes, probe_names, PROBE_COUNT);
	json_put_choices(document, "experiments", result->experiments, experiment_names, EXPERIMENT_COUNT);
	json_put_rankings(document, &result->rankings);
	json_put_captures(document, &result->captures);
	json_put_observations(document, &result->seen);
	return document;
}

static bool get_surface(const json_t *object, void *stream, struct error *error)
{
	struct surface *surface = stream_add_surface(stream);
	surface->has_swap_interval = json_is_integer(json_object_get(object, "swap_interval"));
	return json_get_fields(object, surface_fields, surface, error) &&
	       json_get_fields(object, interval_field, surface, error) &&
	       json_get_fields(object, since_field, surface, error);
}

static bool get_stream(const json_t *object, void *into, struct error *error)
{
	struct streams *streams = into;
	struct stream *stream = ARRAY_APPEND(streams->items, streams->count);
	if (!json_get_fields(object, stream_fields, stream, error))
		return false;
	if (stream->id <= (streams->count > 1 ? stream[-1].id : 0))
		return error_set(error, ERROR_INPUT, "ids should rise from 1");
	return json_get_each(object, "surfaces", get_surface, stream, error);
}

bool run_from_json(const json_t *document, struct run_result *result, struct measured_range *range,
                   struct error *error)
{
	*result = (struct run_result){0};
	*range = (struct measured_range){0};
	if (!json_object_get(document, "ending") || !json_object_get(document, "findings"))
		return error_set(error, ERROR_INPUT, "a run needs \"ending\" and \"findings\"");
	result->probes = json_get_choices(document, "with", probe_names, PROBE_COUNT);
	result->experiments = json_get_choices(document, "experiments", experiment_names, EXPERIMENT_COUNT);
	return json_get_nested(document, "log", origin_fields, &result->origin, error) &&
	       json_get_nested(document, "remote", remote_fields, &result->remote, error) &&
	       json_get_rankings(document, &result->rankings, error) &&
	       json_get_findings(document, &result->findings, error) &&
	       json_get_metrics(document, &result->metrics, error) &&
	       json_get_assignments(document, "observed", &result->observed, error) &&
	       json_get_strings(document, "command", &result->identity.command, error) &&
	       json_get_assignments(document, "environment", &result->identity.environment, error) &&
	       json_get_authority(document, &result->authority, error) &&
	       json_get_strings(document, "allowed", &result->demands.allowed, error) &&
	       json_get_segments(document, &result->segments, error) &&
	       json_get_pacing(document, &result->pacing, error) &&
	       json_get_captures(document, &result->captures, error) &&
	       json_get_observations(document, &result->seen, error) &&
	       json_get_fields(document, run_fields, result, error) &&
	       json_get_fields(document, exit_field, result, error) &&
	       json_get_fields(document, range_fields, range, error) &&
	       json_get_source(document, &result->identity.source, error) &&
	       json_get_host(document, &result->identity.host, error) &&
	       json_get_length(document, &result->length, error) &&
	       json_get_each(document, "streams", get_stream, &result->streams, error);
}
