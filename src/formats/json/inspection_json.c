#include "formats/json/inspection_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/json/model_json.h"
#include "model/result_kinds.h"

static const struct json_field inspection_fields[] = {
	JSON_REQUIRED("frame", struct inspection, frame),
	JSON_FIELD("command", struct inspection, command),
	JSON_FIELD("renderer", struct inspection, renderer),
	JSON_FIELD("api", struct inspection, api),
	JSON_FIELD("screenshot", struct inspection, screenshot),
	{0},
};

static const struct json_field pass_fields[] = {
	JSON_REQUIRED("name", struct inspected_pass, name),
	JSON_FIELD("format", struct inspected_pass, format),
	JSON_FIELD("width", struct inspected_pass, width),
	JSON_FIELD("height", struct inspected_pass, height),
	JSON_OPTIONAL("multisamples", struct inspected_pass, multisamples),
	JSON_FIELD("draws", struct inspected_pass, draws),
	JSON_FIELD("dispatches", struct inspected_pass, dispatches),
	JSON_FIELD("vertices", struct inspected_pass, vertices),
	JSON_FIELD("samples", struct inspected_pass, samples),
	JSON_FIELD("overdraw", struct inspected_pass, overdraw),
	JSON_FIELD("thumbnail", struct inspected_pass, thumbnail),
	{0},
};

static const struct json_field waste_fields[] = {
	JSON_NAME("kind", struct waste, kind, waste_names),
	JSON_REQUIRED("message", struct waste, message),
	JSON_FIELD("pass_index", struct waste, pass),
	JSON_FIELD("first", struct waste, first),
	JSON_FIELD("last", struct waste, last),
	JSON_FIELD("count", struct waste, count),
	JSON_OPTIONAL("binds_saved", struct waste, binds_saved),
	{0},
};

enum value_kind {
	AS_TEXT,
	AS_LIST,
	AS_ARGUMENTS,
	VALUE_KIND_COUNT
};

/* Many draws have the same values, which are made once. */
struct writing {
	const struct inspection *inspection;
	json_t *(*values)[VALUE_KIND_COUNT]; /* by name */
};

static void add_argument(json_t *object, const char *line)
{
	AUTO_FREE char *key = string_copy_part(line, strcspn(line, "="));
	const char *value = line + strnlen(line, strlen(key) + 1);
	char *end = NULL;
	double number = strtod(value, &end);
	json_put(object, key, end != value && !*end ? json_figure(number) : json_text(value));
}

static json_t *make_value(const char *text, enum value_kind kind)
{
	if (kind == AS_TEXT)
		return *text ? json_text(text) : json_null();
	json_t *value = kind == AS_LIST ? json_array() : json_object();
	for (const char *rest = text; *rest; rest += strspn(rest, "\n")) {
		AUTO_FREE char *line = string_copy_part(rest, strcspn(rest, "\n"));
		if (kind == AS_LIST)
			json_array_append_new(value, json_text(line));
		else
			add_argument(value, line);
		rest += strlen(line);
	}
	return value;
}

static void put_value(const struct writing *writing, json_t *object, const char *key, uint32_t name,
                      enum value_kind kind)
{
	json_t **value = &writing->values[name][kind];
	if (!*value)
		*value = make_value(inspection_text(writing->inspection, name), kind);
	json_object_set_nocheck(object, key, *value);
}

static json_t *work_to_json(const struct writing *writing, size_t index, const json_t *passes)
{
	const struct inspected_work *work = &writing->inspection->works[index];
	json_t *object = json_object();
	json_put(object, "number", json_integer((json_int_t)index + 1));
	json_object_set(object, "pass", json_object_get(json_array_get(passes, work->pass), "name"));
	json_put(object, "pass_index", json_integer(work->pass));
	put_value(writing, object, "call", work->call, AS_TEXT);
	put_value(writing, object, "shader", work->shader, AS_TEXT);
	put_value(writing, object, "label", work->label, AS_TEXT);
	json_put(object, work->is_dispatch ? "workgroups" : "vertices", json_figure(work->elements));
	if (!work->is_dispatch) {
		json_put(object, "instances", json_figure(work->instances));
		json_put(object, "samples", json_figure(work->samples));
		json_put(object, "any_samples",
		         work->sampled == SAMPLED_UNKNOWN ? json_null()
		                                          : json_boolean(work->sampled == SAMPLED_SOME));
		put_value(writing, object, "state", work->state, AS_LIST);
	}
	put_value(writing, object, "arguments", work->arguments, AS_ARGUMENTS);
	put_value(writing, object, "buffers", work->buffers, AS_LIST);
	put_value(writing, object, "textures", work->textures, AS_LIST);
	return object;
}

json_t *inspection_to_json(const struct inspection *inspection)
{
	json_t *document = json_put_fields(json_measured_result(result_kinds[RESULT_INSPECTION].name),
	                                   inspection_fields, inspection);
	size_t name_count = names_count(&inspection->names);
	struct writing writing = {.inspection = inspection,
	                          .values = memory_zeroed(name_count, sizeof(*writing.values))};
	json_put_findings(document, &inspection->findings);
	static const char *const lists[] = {"waste", "passes", "dispatches", "draws"};
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		json_put(document, lists[i], json_array());
	for (size_t i = 0; i < inspection->waste_count; i++) {
		json_t *object = json_put_fields(json_append_object(document, "waste"), waste_fields,
		                                 &inspection->wastes[i]);
		json_put(object, "pass", json_text(inspection->passes[inspection->wastes[i].pass].name));
	}
	for (size_t i = 0; i < inspection->pass_count; i++) {
		json_t *object = json_put_fields(json_append_object(document, "passes"), pass_fields,
		                                 &inspection->passes[i]);
		json_put(object, "kind",
		         json_string(inspection->passes[i].is_compute ? "compute" : "render"));
	}
	for (size_t i = 0; i < inspection->work_count; i++)
		json_array_append_new(
			json_object_get(document, inspection->works[i].is_dispatch ? "dispatches" : "draws"),
			work_to_json(&writing, i, json_object_get(document, "passes")));
	for (size_t i = 0; i < name_count; i++) {
		for (size_t kind = 0; kind < VALUE_KIND_COUNT; kind++)
			json_decref(writing.values[i][kind]);
	}
	free(writing.values);
	return document;
}

static bool get_pass(const json_t *object, void *into, struct error *error)
{
	struct inspection *inspection = into;
	struct inspected_pass *pass = ARRAY_APPEND(inspection->passes, inspection->pass_count);
	pass->is_compute = string_equal(json_string_value(json_object_get(object, "kind")), "compute");
	return json_get_fields(object, pass_fields, pass, error);
}

static bool check_pass(const struct inspection *inspection, double index, struct error *error)
{
	if (index >= 0 && index < (double)inspection->pass_count)
		return true;
	return error_set(error, ERROR_INPUT, "\"pass_index\" is not that of a pass");
}

static bool get_waste(const json_t *object, void *into, struct error *error)
{
	struct inspection *inspection = into;
	struct waste *waste = ARRAY_APPEND(inspection->wastes, inspection->waste_count);
	if (!json_get_fields(object, waste_fields, waste, error))
		return false;
	return check_pass(inspection, waste->pass, error);
}

static double number_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Takes a text, a list or the arguments. */
static uint32_t name_at(struct inspection *inspection, const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	struct text lines = {0};
	const char *name = NULL;
	json_t *item = NULL;
	size_t index = 0;
	if (json_is_string(value))
		return names_add_string(&inspection->names, json_string_value(value));
	json_array_foreach (value, index, item)
		text_printf(&lines, "%s%s", index ? "\n" : "",
		            json_is_string(item) ? json_string_value(item) : "");
	json_object_foreach (value, name, item) {
		text_printf(&lines, "%s%s=", lines.length ? "\n" : "", name);
		if (json_is_string(item))
			text_add(&lines, json_string_value(item));
		else
			text_printf(&lines, "%.0f", json_number_value(item));
	}
	uint32_t number = names_add_string(&inspection->names, text_string(&lines));
	text_finish(&lines);
	return number;
}

static bool get_work(const json_t *object, bool is_dispatch, struct inspection *inspection,
                     struct error *error)
{
	const json_t *any_samples = json_object_get(object, "any_samples");
	if (!check_pass(inspection, number_at(object, "pass_index"), error))
		return false;
	struct inspected_work *work = ARRAY_APPEND(inspection->works, inspection->work_count);
	work->pass = (uint32_t)number_at(object, "pass_index");
	work->is_dispatch = is_dispatch;
	work->call = name_at(inspection, object, "call");
	work->shader = name_at(inspection, object, "shader");
	work->label = name_at(inspection, object, "label");
	work->arguments = name_at(inspection, object, "arguments");
	work->buffers = name_at(inspection, object, "buffers");
	work->textures = name_at(inspection, object, "textures");
	work->state = name_at(inspection, object, "state");
	work->elements = number_at(object, is_dispatch ? "workgroups" : "vertices");
	work->instances = number_at(object, "instances");
	work->samples = number_at(object, "samples");
	if (json_is_boolean(any_samples))
		work->sampled = json_is_true(any_samples) ? SAMPLED_SOME : SAMPLED_NONE;
	return true;
}

/* Merges the two lists by their numbers. */
static bool get_works(const json_t *document, struct inspection *inspection, struct error *error)
{
	json_t *lists[2] = {0};
	size_t taken[2] = {0};
	if (!json_get_member(document, "draws", JSON_ARRAY, &lists[0], error))
		return false;
	if (!json_get_member(document, "dispatches", JSON_ARRAY, &lists[1], error))
		return false;
	for (;;) {
		const json_t *draw = json_array_get(lists[0], taken[0]);
		const json_t *dispatch = json_array_get(lists[1], taken[1]);
		bool is_dispatch = !draw || number_at(dispatch, "number") < number_at(draw, "number");
		if (!draw && !dispatch)
			return true;
		if (!get_work(is_dispatch ? dispatch : draw, is_dispatch, inspection, error))
			return error_add_context(error, "%s[%zu]", is_dispatch ? "dispatches" : "draws",
			                         taken[is_dispatch]);
		taken[is_dispatch]++;
	}
}

bool inspection_from_json(const json_t *document, struct inspection *inspection, struct error *error)
{
	*inspection = (struct inspection){0};
	if (!json_get_fields(document, inspection_fields, inspection, error))
		return false;
	if (!json_get_findings(document, &inspection->findings, error))
		return false;
	if (!json_get_each(document, "passes", get_pass, inspection, error))
		return false;
	if (!json_get_each(document, "waste", get_waste, inspection, error))
		return false;
	return get_works(document, inspection, error);
}
