#include "formats/json/captures_json.h"

#include "base/memory.h"
#include "formats/json/model_json.h"

static const struct json_field screenshot_fields[] = {
	JSON_REQUIRED("file", struct screenshot, file),
	JSON_FIELD("frame", struct screenshot, frame),
	JSON_FIELD("width", struct screenshot, width),
	JSON_FIELD("height", struct screenshot, height),
	JSON_OPTIONAL("follows_output", struct screenshot, follows_output),
	{0},
};

static const struct json_field slow_fields[] = {
	JSON_FIELD("frame", struct near_frame, number),
	JSON_FIELD("offset_ns", struct near_frame, offset_ns),
	JSON_FIELD("interval_ns", struct near_frame, interval_ns),
	{0},
};

static const struct json_field occurrence_fields[] = {
	JSON_REQUIRED("event", struct occurrence, event),
	JSON_FIELD("occurrence", struct occurrence, number),
	JSON_OPTIONAL("frame", struct occurrence, frame),
	JSON_FIELD("at_ns", struct occurrence, at_ns),
	JSON_FIELD("from_ns", struct occurrence, from_ns),
	JSON_FIELD("to_ns", struct occurrence, to_ns),
	JSON_FIELD("cut", struct occurrence, is_cut),
	{0},
};

static const struct json_field visit_fields[] = {
	JSON_REQUIRED("checkpoint", struct visit, checkpoint),
	JSON_FIELD("visit", struct visit, number),
	JSON_OPTIONAL("frame", struct visit, frame),
	JSON_FIELD("at_ns", struct visit, at_ns),
	JSON_FIELD("memory_bytes", struct visit, memory_bytes),
	JSON_FIELD("descriptors", struct visit, descriptors),
	JSON_FIELD("screenshot", struct visit, screenshot),
	{0},
};

static json_t *append(json_t *object, const char *key, const struct json_field *fields, const void *from)
{
	return json_put_fields(json_append_object(object, key), fields, from);
}

void json_put_captures(json_t *object, const struct captures *captures)
{
	for (size_t i = 0; i < captures->screenshot_count; i++)
		append(object, "screenshots", screenshot_fields, &captures->screenshots[i]);
	for (size_t i = 0; i < captures->occurrence_count; i++) {
		const struct occurrence *occurrence = &captures->occurrences[i];
		json_t *item = append(object, "around", occurrence_fields, occurrence);
		json_put_metrics(item, &occurrence->metrics);
		for (size_t w = 0; w < occurrence->worst_count; w++)
			append(item, "worst_frames", slow_fields, &occurrence->worst[w]);
	}
	for (size_t i = 0; i < captures->visit_count; i++)
		json_put_figures(append(object, "checkpoints", visit_fields, &captures->visits[i]),
		                 "counters", &captures->visits[i].counters);
}

static bool get_screenshot(const json_t *object, void *into, struct error *error)
{
	struct captures *captures = into;
	struct screenshot *screenshot = ARRAY_APPEND(captures->screenshots, captures->screenshot_count);
	return json_get_fields(object, screenshot_fields, screenshot, error);
}

static bool get_slow_frame(const json_t *object, void *into, struct error *error)
{
	struct occurrence *occurrence = into;
	return json_get_fields(object, slow_fields, ARRAY_APPEND(occurrence->worst, occurrence->worst_count),
	                       error);
}

static bool get_occurrence(const json_t *object, void *into, struct error *error)
{
	struct captures *captures = into;
	struct occurrence *occurrence = ARRAY_APPEND(captures->occurrences, captures->occurrence_count);
	if (!json_get_fields(object, occurrence_fields, occurrence, error))
		return false;
	if (!json_get_metrics(object, &occurrence->metrics, error))
		return false;
	return json_get_each(object, "worst_frames", get_slow_frame, occurrence, error);
}

static bool get_visit(const json_t *object, void *into, struct error *error)
{
	struct captures *captures = into;
	struct visit *visit = ARRAY_APPEND(captures->visits, captures->visit_count);
	if (!json_get_fields(object, visit_fields, visit, error))
		return false;
	return json_get_figures(object, "counters", &visit->counters, error);
}

bool json_get_captures(const json_t *object, struct captures *captures, struct error *error)
{
	if (!json_get_each(object, "screenshots", get_screenshot, captures, error))
		return false;
	if (!json_get_each(object, "around", get_occurrence, captures, error))
		return false;
	return json_get_each(object, "checkpoints", get_visit, captures, error);
}
