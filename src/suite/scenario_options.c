#include "suite/scenario_options.h"

#include "base/memory.h"
#include "options/image_options.h"
#include "options/run_table.h"

extern const char embedded_manifest_schema_json[];

struct scenario_option {
	char *key;
	const struct option *option;
	size_t offset; /* of its field in a scenario */
};

struct scenario_options {
	struct scenario_option *items;
	size_t count;
};

static void add_group(struct scenario_options *all, const struct option *options, size_t offset)
{
	for (const struct option *option = options; option->name; option++)
		*ARRAY_APPEND(all->items, all->count) =
			(struct scenario_option){.key = string_substitute(option->name, "-", "_"),
		                                 .option = option,
		                                 .offset = offset + option->offset};
}

static const struct scenario_options *all_options(void)
{
	static struct scenario_options all;
	if (all.count > 0)
		return &all;
	for (const struct option_group *group = run_option_groups; group->options; group++) {
		/* An inspection measures nothing. */
		if (group->options != inspect_options)
			add_group(&all, group->options, offsetof(struct scenario, options));
	}
	add_group(&all, image_options, offsetof(struct scenario, image_rules));
	return &all;
}

static const struct scenario_option *find_option(const char *key)
{
	const struct scenario_option *found = all_options()->items;
	while (!string_equal(found->key, key))
		found++;
	return found;
}

void scenario_options_list(struct strings *keys)
{
	for (size_t i = 0; i < all_options()->count; i++)
		strings_add(keys, all_options()->items[i].key);
}

bool scenario_option_is_flag(const char *key)
{
	return !find_option(key)->option->value_name;
}

bool scenario_option_take(struct scenario *scenario, const char *key, const char *value, struct error *error)
{
	const struct scenario_option *found = find_option(key);
	const struct option *option = found->option;
	if (!value && option->value_name && !option->has_optional_value)
		return error_set(error, ERROR_INPUT, "it needs a value, %s, and not true",
		                 option->value_name);
	return option->take(option, value, (char *)scenario + found->offset, error);
}

static json_t *schema_of(const struct option *option)
{
	if (!option->value_name)
		return json_pack("{s:s, s:s}", "type", "boolean", "description", option->help);
	return json_pack("{s:[{s:s}], s:s}", "allOf", "$ref", "#/definitions/option", "description",
	                 option->help);
}

json_t *manifest_schema(void)
{
	json_t *schema = json_loads(embedded_manifest_schema_json, 0, NULL);
	json_t *scenario = json_object_get(json_object_get(schema, "definitions"), "scenario");
	for (size_t i = 0; i < all_options()->count; i++) {
		const struct scenario_option *known = &all_options()->items[i];
		json_object_set_new(json_object_get(scenario, "properties"), known->key,
		                    schema_of(known->option));
	}
	return schema;
}
