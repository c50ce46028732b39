#include "formats/json/same_work_json.h"

#include "base/memory.h"
#include "formats/json/image_json.h"
#include "formats/json/model_json.h"

static const struct json_field invariant_fields[] = {
	JSON_REQUIRED("metric", struct invariant_check, metric),
	JSON_FIELD("passed", struct invariant_check, holds),
	JSON_FIELD("baseline_mean", struct invariant_check, baseline_mean),
	JSON_FIELD("mean", struct invariant_check, mean),
	JSON_FIELD("allowed_difference", struct invariant_check, allowed),
	{0},
};

static json_t *append_for(json_t *document, const char *key, const struct arm *arm)
{
	json_t *item = json_append_object(document, key);
	json_put(item, "arm", json_text(arm->name));
	return item;
}

void json_put_same_work(json_t *document, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->image_count; i++) {
		const struct image_check *check = &comparison->images[i];
		json_t *item = append_for(document, "images", &comparison->arms[check->arm]);
		json_put(item, "against",
		         json_text(comparison->arms[check->is_with_itself ? check->arm : 0].name));
		json_put_image_diff(item, &check->diff);
	}
	for (size_t i = 0; i < comparison->invariant_count; i++) {
		const struct invariant_check *check = &comparison->invariants[i];
		json_put_fields(append_for(document, "invariants", &comparison->arms[check->arm]),
		                invariant_fields, check);
	}
}

static bool get_image(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct image_check *check = ARRAY_APPEND(comparison->images, comparison->image_count);
	size_t against = 0;
	if (!json_get_arm(object, "arm", comparison, &check->arm, error))
		return false;
	if (!json_get_arm(object, "against", comparison, &against, error))
		return false;
	check->is_with_itself = against == check->arm;
	return json_get_image_diff(object, &check->diff, error);
}

static bool get_invariant(const json_t *object, void *into, struct error *error)
{
	struct comparison *comparison = into;
	struct invariant_check *check = ARRAY_APPEND(comparison->invariants, comparison->invariant_count);
	if (!json_get_arm(object, "arm", comparison, &check->arm, error))
		return false;
	return json_get_fields(object, invariant_fields, check, error);
}

bool json_get_same_work(const json_t *document, struct comparison *comparison, struct error *error)
{
	if (!json_get_each(document, "images", get_image, comparison, error))
		return false;
	return json_get_each(document, "invariants", get_invariant, comparison, error);
}
