#include "suite/selection.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "process/browser.h"
#include "process/display.h"

enum {
	CPU_INFO_BYTES = 8192
};

/* NULL stands for the browser, as a run would find it. */
static bool has_browser(void)
{
	struct strings environment = {0};
	struct error ignored;
	environment_inherit(&environment);
	AUTO_FREE char *path = browser_find(NULL, &environment, NULL, &ignored);
	strings_finish(&environment);
	return path != NULL;
}

static bool has_file(const char *pattern)
{
	glob_t found;
	bool has_any = glob(pattern, GLOB_BRACE, NULL, &found) == 0;
	globfree(&found);
	return has_any;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value;
}

static void detect_instructions(struct strings *capabilities)
{
	static const char *const flags[] = {"sse4_2", "avx", "avx2", "avx512f", "asimd", "sve"};
	char info[CPU_INFO_BYTES] = "";
	file_read_start("/proc/cpuinfo", info, sizeof(info));
	AUTO_FREE char *words = string_substitute(info, "\n", " ");
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++) {
		AUTO_FREE char *word = string_format(" %s ", flags[i]);
		if (strstr(words, word))
			strings_add(capabilities, flags[i]);
	}
}

static void detect(bool headless, struct strings *capabilities)
{
	struct utsname system;
	struct error ignored;
	bool has_server = display_is_installed(DISPLAY_SERVER_AUTO, &ignored);
	bool has_x11 = headless ? has_server : is_set("DISPLAY");
	bool has_compositor =
		has_server && display_choose_server(DISPLAY_SERVER_AUTO) == DISPLAY_SERVER_WESTON;
	bool has_wayland = headless ? has_compositor : is_set("WAYLAND_DISPLAY");
	const struct {
		const char *name;
		bool is_there;
	} facts[] = {
		{"linux", true},
		{system.machine, uname(&system) == 0},
		{"display", has_x11 || has_wayland},
		{"x11", has_x11},
		{"wayland", has_wayland},
		{"headless", has_server},
		{"opengl", has_file("/usr/{lib,lib64,lib/*-linux-*}/lib{GL,EGL}.so.1")},
		{"vulkan", is_set("VK_ICD_FILENAMES") || is_set("VK_DRIVER_FILES") ||
	                           has_file("/{etc,usr/share,usr/local/share}/vulkan/icd.d/*.json")},
		{"chromium", has_browser()},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(facts); i++) {
		if (facts[i].is_there)
			strings_add(capabilities, facts[i].name);
	}
	detect_instructions(capabilities);
}

static bool declare(const char *name, const char *device, struct strings *capabilities, struct error *error)
{
	bool is_gpu = string_starts_with(name, "gpu-");
	if (!*name)
		return error_set(error, ERROR_INPUT, "--capability has an empty name");
	if (string_equal(name, "gpu") || string_equal(name, "gpu-")) {
		error_set(error, ERROR_INPUT, "gpu cannot be declared by itself: it comes from a gpu-CLASS");
		return error_hint(error, "for example: --capability gpu-nvidia --device 'RTX 4080'");
	}
	if (is_gpu && !(device && device[strspn(device, " \t")])) {
		error_set(error, ERROR_INPUT, "--capability %s needs --device", name);
		return error_hint(error, "name the GPU, so that its figures are never taken for another's: "
		                         "--device 'RTX 4080'");
	}
	if (!strings_contain(capabilities, name))
		strings_add(capabilities, name);
	if (is_gpu && !strings_contain(capabilities, "gpu"))
		strings_add(capabilities, "gpu");
	return true;
}

static void split_list(const char *list, struct strings *items)
{
	AUTO_FREE char *copy = string_copy(list);
	for (char *rest = copy; rest;)
		strings_add(items, string_trim(strsep(&rest, ",")));
}

static bool check_name(const struct manifest *manifest, char *name, struct error *error)
{
	AUTO_FREE const char **ids = memory_zeroed(manifest->scenario_count, sizeof(*ids));
	for (size_t i = 0; i < manifest->scenario_count; i++) {
		ids[i] = manifest->scenarios[i]->id;
		if (strings_match(&(struct strings){.items = &name, .count = 1}, ids[i]))
			return true;
	}
	const char *closest = string_closest(name, ids, manifest->scenario_count);
	error_set(error, ERROR_INPUT, "%s has no scenario \"%s\"", manifest->path, name);
	if (closest)
		return error_hint(error, "did you mean \"%s\"?", closest);
	return error_hint(error, "see `framelab suite list`");
}

static char *lack_of(const struct scenario *scenario, const struct strings *capabilities)
{
	struct strings lacks = {0};
	for (size_t i = 0; i < scenario->requires.count; i++) {
		const char *name = scenario->requires.items[i];
		bool is_its_own = scenario->options.headless &&
		                  (string_equal(name, "display") || string_equal(name, "x11"));
		if (!strings_contain(capabilities, is_its_own ? "headless" : name))
			strings_add(&lacks, name);
	}
	char *list = lacks.count ? strings_join(&lacks, ", ") : NULL;
	strings_finish(&lacks);
	return list;
}

static bool choose(struct selection *selection, const struct manifest *manifest,
                   const struct selection_request *request, const struct strings *names, struct error *error)
{
	size_t matches = 0;
	for (size_t i = 0; i < manifest->scenario_count; i++) {
		struct scenario *scenario = manifest->scenarios[i];
		scenario->options.headless |= request->headless;
		AUTO_FREE char *lack = lack_of(scenario, &selection->capabilities);
		if (!lack)
			strings_add_all(&selection->cmake_options, &scenario->cmake_options);
		if (names->count > 0 && !strings_match(names, scenario->id))
			continue;
		if (lack && strings_contain(names, scenario->id)) {
			error_set(error, ERROR_INPUT, "scenario \"%s\" requires %s, which this machine lacks",
			          scenario->id, lack);
			return error_hint(error, "declare what it has with --capability; for a GPU, "
			                         "--capability gpu-CLASS --device TEXT");
		}
		/* Shards follow from the manifest alone, so that machines with other capabilities agree. */
		bool is_in_shard =
			request->shard_count == 0 || matches % request->shard_count + 1 == request->shard;
		matches++;
		if (is_in_shard)
			*ARRAY_APPEND(selection->items, selection->count) =
				(struct choice){.scenario = scenario, .lack = string_copy(lack)};
	}
	return true;
}

bool selection_make(struct selection *selection, const struct manifest *manifest,
                    const struct selection_request *request, struct error *error)
{
	struct strings declared = {0};
	struct strings names = {0};
	bool is_made = true;
	*selection = (struct selection){0};
	detect(request->headless, &selection->capabilities);
	for (size_t i = 0; i < request->capabilities.count; i++)
		split_list(request->capabilities.items[i], &declared);
	for (size_t i = 0; i < request->names.count; i++) {
		if (manifest_find(manifest, request->names.items[i]))
			strings_add(&names, request->names.items[i]);
		else
			split_list(request->names.items[i], &names);
	}
	for (size_t i = 0; is_made && i < declared.count; i++)
		is_made = declare(declared.items[i], request->device, &selection->capabilities, error);
	for (size_t i = 0; is_made && i < names.count; i++)
		is_made = check_name(manifest, names.items[i], error);
	if (is_made)
		is_made = choose(selection, manifest, request, &names, error);
	strings_finish(&declared);
	strings_finish(&names);
	return is_made;
}

void selection_finish(struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++)
		free(selection->items[i].lack);
	free(selection->items);
	strings_finish(&selection->capabilities);
	strings_finish(&selection->cmake_options);
	*selection = (struct selection){0};
}
