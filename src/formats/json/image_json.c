#include "formats/json/image_json.h"

#include "base/memory.h"
#include "formats/json/model_json.h"

static const struct json_field diff_fields[] = {
	JSON_FIELD("name", struct image_diff, name),
	JSON_NAME("outcome", struct image_diff, outcome, image_outcome_names),
	JSON_FIELD("reference", struct image_diff, reference),
	JSON_FIELD("candidate", struct image_diff, candidate),
	JSON_FIELD("diff_image", struct image_diff, picture),
	JSON_OPTIONAL("width", struct image_diff, width),
	JSON_OPTIONAL("height", struct image_diff, height),
	JSON_OPTIONAL("candidate_width", struct image_diff, candidate_width),
	JSON_OPTIONAL("candidate_height", struct image_diff, candidate_height),
	{0},
};

static const struct json_field count_fields[] = {
	JSON_FIELD("different_pixels", struct image_diff, different_pixels),
	JSON_FIELD("compared_pixels", struct image_diff, compared_pixels),
	JSON_FIELD("masked_pixels", struct image_diff, masked_pixels),
	JSON_FIELD("antialiased_pixels", struct image_diff, antialiased_pixels),
	JSON_FIELD("max_channel_difference", struct image_diff, largest_difference),
	JSON_FIELD("mean_channel_difference", struct image_diff, mean_difference),
	JSON_FIELD("largest_block", struct image_diff, largest_block),
	JSON_FIELD("region_count", struct image_diff, region_count),
	{0},
};

static const struct json_field box_fields[] = {
	JSON_FIELD("x", struct box, x),
	JSON_FIELD("y", struct box, y),
	JSON_FIELD("width", struct box, width),
	JSON_FIELD("height", struct box, height),
	JSON_OPTIONAL("pixels", struct box, pixels),
	{0},
};

static const struct json_field rule_fields[] = {
	JSON_FIELD("tolerance", struct image_rules, tolerance),
	JSON_FIELD("max_fraction", struct image_rules, max_fraction),
	JSON_OPTIONAL("ignore_antialiasing", struct image_rules, ignores_antialiasing),
	JSON_OPTIONAL("fail_on_block", struct image_rules, failing_block),
	{0},
};

static json_t *boxes_to_json(const struct boxes *boxes)
{
	json_t *array = json_array();
	for (size_t i = 0; i < boxes->count; i++)
		json_array_append_new(array, json_put_fields(json_object(), box_fields, &boxes->items[i]));
	return array;
}

static void put_counts(json_t *object, const struct image_diff *diff)
{
	if (diff->compared_pixels > 0) {
		json_put_fields(object, count_fields, diff);
		json_put(object, "different_fraction",
		         json_figure((double)diff->different_pixels / (double)diff->compared_pixels));
		return;
	}
	for (const struct json_field *field = count_fields; field->key; field++)
		json_put(object, field->key, json_null());
}

json_t *json_put_image_diff(json_t *object, const struct image_diff *diff)
{
	json_put(object, "passed", json_boolean(diff->outcome == IMAGE_MATCH));
	put_counts(json_put_fields(object, diff_fields, diff), diff);
	if (diff->bounds.pixels)
		json_put(object, "bounding_box", json_put_fields(json_object(), box_fields, &diff->bounds));
	else
		json_put(object, "bounding_box", json_null());
	json_put(object, "bounding_boxes", boxes_to_json(&diff->boxes));
	return object;
}

static bool get_box(const json_t *object, void *into, struct error *error)
{
	struct boxes *boxes = into;
	return json_get_fields(object, box_fields, ARRAY_APPEND(boxes->items, boxes->count), error);
}

bool json_get_image_diff(const json_t *object, struct image_diff *diff, struct error *error)
{
	if (!json_get_fields(object, diff_fields, diff, error))
		return false;
	if (!json_get_fields(object, count_fields, diff, error))
		return false;
	if (!json_get_nested(object, "bounding_box", box_fields, &diff->bounds, error))
		return false;
	return json_get_each(object, "bounding_boxes", get_box, &diff->boxes, error);
}

static void put_folders(json_t *document, const struct image_diff *diffs, size_t count)
{
	json_t *images = json_array();
	struct image_diff all = {0};
	size_t failed = 0;
	for (const struct image_diff *diff = diffs; diff < diffs + count; diff++) {
		json_array_append_new(images, json_put_image_diff(json_object(), diff));
		failed += diff->outcome != IMAGE_MATCH;
		if (!image_diff_has_counts(diff))
			continue;
		all.different_pixels += diff->different_pixels;
		all.compared_pixels += diff->compared_pixels;
		all.masked_pixels += diff->masked_pixels;
		all.antialiased_pixels += diff->antialiased_pixels;
		all.region_count += diff->region_count;
		all.largest_difference = MAX(all.largest_difference, diff->largest_difference);
		all.largest_block = MAX(all.largest_block, diff->largest_block);
		all.mean_difference += diff->mean_difference * (double)diff->compared_pixels;
	}
	all.mean_difference /= (double)MAX(all.compared_pixels, 1);
	json_put(document, "passed", json_boolean(failed == 0));
	json_put(document, "failed_images", json_integer((json_int_t)failed));
	put_counts(document, &all);
	json_put(document, "images", images);
}

json_t *image_diffs_to_json(const struct image_diff *diffs, size_t count, bool of_folders,
                            const struct image_rules *rules)
{
	json_t *document = json_result(result_kinds[RESULT_IMAGE_DIFF].name);
	if (of_folders)
		put_folders(document, diffs, count);
	else
		json_put_image_diff(document, diffs);
	if (rules->mask_path)
		json_put(document, "mask", json_text(rules->mask_path));
	if (rules->ignored.count)
		json_put(document, "ignored", boxes_to_json(&rules->ignored));
	return json_put_fields(document, rule_fields, rules);
}
