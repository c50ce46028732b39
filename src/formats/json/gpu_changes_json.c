#include "formats/json/gpu_changes_json.h"

#include "base/memory.h"

static const struct json_field fields[] = {
	JSON_REQUIRED("name", struct gpu_change, name),
	JSON_FIELD("baseline_name", struct gpu_change, baseline_name),
	JSON_NAME("status", struct gpu_change, status, gpu_status_names),
	JSON_FIELD("baseline_ns", struct gpu_change, baseline_ns),
	JSON_FIELD("mean_ns", struct gpu_change, ns),
	JSON_FIELD("difference_ns", struct gpu_change, difference_ns),
	JSON_FIELD("baseline_calls_per_frame", struct gpu_change, baseline_calls),
	JSON_FIELD("calls_per_frame", struct gpu_change, calls),
	JSON_FIELD("pairs", struct gpu_change, pairs),
	JSON_FIELD("pass", struct gpu_change, pass),
	JSON_FIELD("diff", struct gpu_change, diff),
	{0},
};

void json_put_gpu_changes(json_t *document, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->gpu_changes.count; i++) {
		const struct gpu_change *change = &comparison->gpu_changes.items[i];
		json_t *object =
			json_append_object(document, change->is_shader ? "shader_changes" : "pass_changes");
		json_put(object, "arm", json_text(comparison->arms[change->arm].name));
		json_put_fields(object, fields, change);
		json_put(object, "difference_interval", json_interval(change->low_ns, change->high_ns));
	}
}

static bool get_pass(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct gpu_change *change =
		ARRAY_APPEND(comparison->gpu_changes.items, comparison->gpu_changes.count);
	if (!json_get_fields(object, fields, change, error))
		return false;
	if (!json_get_arm(object, "arm", comparison, &change->arm, error))
		return false;
	return json_get_interval(object, "difference_interval", &change->low_ns, &change->high_ns, error);
}

static bool get_shader(const json_t *object, void *into, struct error *error)
{
	struct gpu_changes *changes = &((struct comparison *)into)->gpu_changes;
	bool is_read = get_pass(object, into, error);
	changes->items[changes->count - 1].is_shader = true;
	return is_read;
}

bool json_get_gpu_changes(const json_t *document, struct comparison *comparison, struct error *error)
{
	if (!json_get_each(document, "pass_changes", get_pass, comparison, error))
		return false;
	return json_get_each(document, "shader_changes", get_shader, comparison, error);
}
