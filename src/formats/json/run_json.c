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
	JSON_FIELD("started", struct recording, identity.started),
	JSON_FIELD("directory", struct recording, identity.directory),
	JSON_FIELD("executable", struct recording, identity.executable),
	JSON_FIELD("build_id", struct recording, identity.build_id),
	JSON_NAME("ending", struct recording, ending, ending_names),
	JSON_OPTIONAL("signal", struct recording, signal_number),
	JSON_FIELD("frame_on", struct recording, frame_on),
	JSON_FIELD("lockstep", struct recording, lockstep),
	JSON_OPTIONAL("pin_clock_hz", struct recording, pin_hz),
	JSON_OPTIONAL("require_gpu", struct recording, demands.requires_gpu),
	JSON_OPTIONAL("measured_from_ns", struct recording, measured_from_ns),
	JSON_OPTIONAL("delay_ns", struct recording, delay_ns),
	{0},
};
static const struct json_field result_fields[] = {
	JSON_OPTIONAL("frame_budget_ns", struct run_result, frame_budget_ns),
	JSON_OPTIONAL("stream", struct run_result, stream_id),
	{0},
};
/* The same keys, as they are read. */
static const struct json_field choice_fields[] = {
	JSON_OPTIONAL("frame_budget_ns", struct recording, demands.frame_budget_ns),
	JSON_OPTIONAL("stream", struct recording, stream_id),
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

static const struct json_field exit_field[] = {JSON_FIELD("exit_code", struct recording, exit_code), {0}};

static const struct json_field range_fields[] = {
	JSON_FIELD("first_frame", struct measured_range, first),
	JSON_FIELD("last_frame", struct measured_range, last),
	JSON_FIELD("measured_frames", struct measured_range, count),
	{0},
};

static json_t *put_surface(json_t *object, const struct surface *surface)
{
	json_put_fields(object, surface_fields, surface);
	if (surface->has_swap_interval)
		json_put_fields(object, interval_field, surface);
	return object;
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

static void put_measured_frames(json_t *document, const struct run_result *result)
{
	const struct stream *stream = run_result_stream(result);
	json_put_length(document, &result->length);
	if (stream && result->window.count > 0) {
		struct measured_range range = {.first = stream->frames[result->window.first].number,
		                               .last = stream->frames[result->window.end - 1].number,
		                               .count = result->window.count};
		json_put_fields(document, range_fields, &range);
		json_put(document, "warmup_frames", json_integer((json_int_t)result->window.warmup_frames));
	}
	json_put_segments(document, &result->segments);
}

void json_put_run_facts(json_t *document, const struct run_result *result)
{
	const struct recording *recording = result->recording;
	json_put_authority(document, result->authority);
	if (recording->origin.tool)
		json_put(document, "log", json_put_fields(json_object(), origin_fields, &recording->origin));
	if (recording->remote.via)
		json_put(document, "remote",
		         json_put_fields(json_object(), remote_fields, &recording->remote));
	if (recording->observed.count > 0)
		json_put_assignments(document, "observed", &recording->observed);
	json_put_strings(document, "command", &recording->identity.command);
	json_put_assignments(document, "environment", &recording->identity.environment);
	json_put_fields(document, run_fields, recording);
	json_put_fields(document, result_fields, result);
	if (recording->ending == ENDING_EXITED)
		json_put_fields(document, exit_field, recording);
	json_put_revision(document, &recording->identity.source);
	json_put_host(document, &recording->identity.host);
	put_measured_frames(document, result);
	json_t *streams = json_array();
	for (size_t i = 0; i < recording->streams.count; i++)
		json_array_append_new(streams, stream_to_json(&recording->streams.items[i]));
	json_put(document, "streams", streams);
	json_put_strings(document, "allowed", &recording->demands.allowed);
	json_put_choices(document, "with", recording->probes, probe_names, PROBE_COUNT);
	json_put_experiments(document, &recording->experiments);
	json_put_rankings(document, &result->rankings);
	json_put_captures(document, &result->captures);
	json_put_observations(document, &recording->seen);
}

json_t *run_to_json(const struct run_result *result)
{
	const char *kind = result_kinds[RESULT_RUN].name;
	json_t *document = result->recording->origin.tool ? json_result(kind) : json_measured_result(kind);
	json_put_findings(document, &result->findings);
	put_surface(document, run_result_surface(result));
	json_put_metrics(document, &result->metrics);
	json_put_run_facts(document, result);
	json_put_pacing(document, &result->pacing);
	return document;
}

static bool get_surface(const json_t *object, void *stream, struct error *error)
{
	struct surface *surface = stream_add_surface(stream);
	surface->has_swap_interval = json_is_integer(json_object_get(object, "swap_interval"));
	if (!json_get_fields(object, surface_fields, surface, error))
		return false;
	if (!json_get_fields(object, interval_field, surface, error))
		return false;
	return json_get_fields(object, since_field, surface, error);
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

bool json_get_run_facts(const json_t *document, struct recording *recording, struct measured_range *range,
                        struct error *error)
{
	*recording = (struct recording){0};
	*range = (struct measured_range){0};
	if (!json_object_get(document, "ending"))
		return error_set(error, ERROR_INPUT, "a run needs \"ending\"");
	recording->probes = json_get_choices(document, "with", probe_names, PROBE_COUNT);
	recording->experiments = json_get_experiments(document);
	if (!json_get_nested(document, "log", origin_fields, &recording->origin, error))
		return false;
	if (!json_get_nested(document, "remote", remote_fields, &recording->remote, error))
		return false;
	if (!json_get_rankings(document, &recording->rankings, error))
		return false;
	if (!json_get_assignments(document, "observed", &recording->observed, error))
		return false;
	if (!json_get_strings(document, "command", &recording->identity.command, error))
		return false;
	if (!json_get_assignments(document, "environment", &recording->identity.environment, error))
		return false;
	if (!json_get_authority(document, &recording->authority, error))
		return false;
	if (!json_get_strings(document, "allowed", &recording->demands.allowed, error))
		return false;
	if (!json_get_segments(document, &recording->segments, error))
		return false;
	if (!json_get_captures(document, &recording->captures, error))
		return false;
	if (!json_get_observations(document, &recording->seen, error))
		return false;
	if (!json_get_fields(document, run_fields, recording, error))
		return false;
	if (!json_get_fields(document, choice_fields, recording, error))
		return false;
	if (!json_get_fields(document, exit_field, recording, error))
		return false;
	if (!json_get_fields(document, range_fields, range, error))
		return false;
	if (!json_get_revision(document, &recording->identity.source, error))
		return false;
	if (!json_get_host(document, &recording->identity.host, error))
		return false;
	if (!json_get_length(document, &recording->length, error))
		return false;
	return json_get_each(document, "streams", get_stream, &recording->streams, error);
}

bool run_from_json(const json_t *document, struct recording *recording, struct run_result *result,
                   struct measured_range *range, struct error *error)
{
	*recording = (struct recording){0};
	*result = (struct run_result){0};
	if (!json_object_get(document, "ending") || !json_object_get(document, "findings"))
		return error_set(error, ERROR_INPUT, "a run needs \"ending\" and \"findings\"");
	if (!json_get_run_facts(document, recording, range, error))
		return false;
	run_result_init(result, recording);
	if (!json_get_findings(document, &result->findings, error))
		return false;
	if (!json_get_metrics(document, &result->metrics, error))
		return false;
	/* Release 0.1 has the count only as a metric. */
	double count = metrics_value(&result->metrics, METRIC_FRAMES_COUNT);
	if (range->count == 0 && count > 0 && figure_is_whole(count))
		range->count = (uint64_t)count;
	return json_get_pacing(document, &result->pacing, error);
}
