#include "suite/presets.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/json.h"

enum {
	MAX_STEPS = 4000 /* CMake refuses a cycle, but only after these have been read */
};

struct presets {
	const char *project_folder, *chosen;
	json_t *by_name; /* each has gained "fileDir" */
	struct strings files;
	size_t steps;
	const char *file_folder; /* the value of ${fileDir} */
};

static const char *string_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* A field of a preset, or with `variable` one of its environment. Of several parents, the first that has it
 * wins. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_STEPS ends it */
static const json_t *inherit(struct presets *presets, const char *name, const char *field,
                             const char *variable)
{
	if (!name || presets->steps >= MAX_STEPS)
		return NULL;
	presets->steps++;
	const json_t *preset = json_object_get(presets->by_name, name);
	const json_t *parents = json_object_get(preset, "inherits");
	const json_t *value = json_object_get(preset, field);
	if (variable)
		value = json_object_get(value, variable);
	if (!value && json_is_string(parents))
		return inherit(presets, json_string_value(parents), field, variable);
	for (size_t i = 0; !value && i < json_array_size(parents); i++)
		value = inherit(presets, json_string_value(json_array_get(parents, i)), field, variable);
	return value;
}

static const char *setting(struct presets *presets, const char *field, const char *variable)
{
	return json_string_value(inherit(presets, presets->chosen, field, variable));
}

static void add_builtin(struct presets *presets, const char *name, struct text *text)
{
	AUTO_FREE char *parent = path_parent(presets->project_folder);
	const char *const macros[][2] = {
		{"sourceDir", presets->project_folder},
		{"sourceParentDir", parent},
		{"sourceDirName", path_name(presets->project_folder)},
		{"presetName", presets->chosen},
		{"generator", setting(presets, "generator", NULL)},
		{"hostSystemName", "Linux"},
		{"fileDir", presets->file_folder},
		{"dollar", "$"},
		{"pathListSep", ":"},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(macros); i++) {
		if (string_equal(name, macros[i][0]) && macros[i][1])
			text_add(text, macros[i][1]);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes one of the steps */
static void expand(struct presets *presets, const char *at, struct text *text)
{
	while (*at) {
		bool is_builtin = string_starts_with(at, "${");
		bool is_own = string_starts_with(at, "$env{");
		bool is_macro = is_builtin || is_own || string_starts_with(at, "$penv{");
		if (!is_macro || !strchr(at, '}')) {
			text_add_char(text, *at++);
			continue;
		}
		const char *start = strchr(at, '{') + 1;
		AUTO_FREE char *name = string_copy_part(start, strcspn(start, "}"));
		const char *own = is_own ? setting(presets, "environment", name) : NULL;
		const char *inherited = getenv(name);
		if (is_builtin)
			add_builtin(presets, name, text);
		else if (own)
			expand(presets, own, text);
		else if (inherited)
			text_add(text, inherited);
		at = start + strlen(name) + 1;
	}
}

static char *expand_path(struct presets *presets, const char *folder, const char *path)
{
	struct text text = {0};
	expand(presets, path, &text);
	AUTO_FREE char *expanded = text_take(&text);
	AUTO_FREE char *joined = path_from(folder, expanded);
	return path_absolute(joined);
}

static json_t *load(const char *path)
{
	struct error ignored;
	struct input *input = input_open(path, &ignored);
	if (!input)
		return NULL;
	json_t *document = json_read_input(input, &ignored);
	input_destroy(input);
	return document;
}

/* NOLINTNEXTLINE(misc-no-recursion): each file is read once */
static void read_file(struct presets *presets, const char *from, const char *name)
{
	AUTO_FREE char *path = expand_path(presets, from, name);
	AUTO_FREE char *folder = path_parent(path);
	if (strings_contain(&presets->files, path))
		return;
	strings_add(&presets->files, path);
	json_t *document = load(path);
	const json_t *listed = json_object_get(document, "configurePresets");
	const json_t *included = json_object_get(document, "include");
	for (size_t i = 0; i < json_array_size(listed); i++) {
		json_t *preset = json_array_get(listed, i);
		json_object_set_new(preset, "fileDir", json_string_nocheck(folder));
		json_object_set(presets->by_name, string_at(preset, "name"), preset);
	}
	for (size_t i = 0; i < json_array_size(included); i++) {
		presets->file_folder = folder;
		if (json_is_string(json_array_get(included, i)))
			read_file(presets, folder, json_string_value(json_array_get(included, i)));
	}
	presets->file_folder = NULL;
	json_decref(document);
}

char *preset_build_folder(const char *project_folder, const char *name)
{
	struct presets presets = {.project_folder = project_folder, .chosen = name, .by_name = json_object()};
	read_file(&presets, project_folder, "CMakePresets.json");
	read_file(&presets, project_folder, "CMakeUserPresets.json");
	presets.file_folder = setting(&presets, "fileDir", NULL);
	const char *given = setting(&presets, "binaryDir", NULL);
	char *folder = given && *given ? expand_path(&presets, project_folder, given) : NULL;
	json_decref(presets.by_name);
	strings_finish(&presets.files);
	return folder;
}
