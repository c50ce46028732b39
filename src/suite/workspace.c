#include "suite/workspace.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/words.h"
#include "process/executable.h"
#include "process/job.h"
#include "suite/presets.h"

enum {
	SEARCHED_BYTES = 1 << 16
};

/* A CMakeLists.txt without project() is a part of one further up. */
static bool is_project(const char *folder, bool needs_presets)
{
	struct error ignored;
	AUTO_FREE char *path = path_join(folder, "CMakeLists.txt");
	AUTO_FREE char *presets = path_join(folder, "CMakePresets.json");
	AUTO_FREE char *own_presets = path_join(folder, "CMakeUserPresets.json");
	AUTO_FREE char *lines = memory_zeroed(SEARCHED_BYTES, 1);
	struct pattern *pattern = pattern_create("(?i)^\\s*project\\s*\\(", &ignored);
	bool is_one = false;
	if (file_read_start(path, lines, SEARCHED_BYTES))
		is_one = pattern_find(pattern, lines, strlen(lines), 0, NULL) == PATTERN_FOUND;
	pattern_destroy(pattern);
	return file_exists(presets) || file_exists(own_presets) || (is_one && !needs_presets);
}

/* Returns the nearest from `start` upwards, within its repository; or NULL. */
static char *find_project(const char *start, bool needs_presets)
{
	AUTO_FREE char *folder = string_copy(start);
	for (char *end = folder + strlen(folder); end && end > folder; end = strrchr(folder, '/')) {
		*end = '\0';
		AUTO_FREE char *marker = path_join(folder, ".git");
		if (is_project(folder, needs_presets))
			return string_copy(folder);
		if (file_exists(marker))
			break;
	}
	return NULL;
}

bool build_request_check(const struct build_request *request, struct error *error)
{
	if (request->command && request->preset)
		return error_set(error, ERROR_INPUT, "choose one of --preset and --build");
	return true;
}

static char *default_build_folder(const struct workspace *workspace)
{
	const char *preset = workspace->request->preset;
	if (!preset)
		return path_join(workspace->project_folder, "build");
	char *folder = preset_build_folder(workspace->project_folder, preset);
	/* Outside its worktree, two commits would be built into one folder. */
	if (folder && (!workspace->tree || path_within(workspace->tree, folder)))
		return folder;
	free(folder);
	return string_format("%s/build/%s", workspace->project_folder, preset);
}

void workspace_init(struct workspace *workspace, const struct build_request *request, const char *here,
                    const char *manifest_folder, const char *build_folder, const char *tree)
{
	char *project = find_project(manifest_folder, request->preset != NULL);
	if (!project)
		project = find_project(here, request->preset != NULL);
	*workspace = (struct workspace){.request = request,
	                                .here = string_copy(here),
	                                .manifest_folder = string_copy(manifest_folder),
	                                .project_folder = project ? project : string_copy(manifest_folder)};
	workspace->tree = tree ? string_copy(tree) : NULL;
	workspace->build_folder = build_folder ? string_copy(build_folder) : default_build_folder(workspace);
}

static bool is_built(const struct workspace *workspace, const struct choice *choice)
{
	const struct scenario *scenario = choice->scenario;
	const struct build_request *request = workspace->request;
	if (choice->lack || request->is_skipped)
		return false;
	bool asks_for_cmake = scenario->target || scenario->cmake_options.count > 0;
	bool is_built_by_preset = request->preset && scenario->executable;
	return request->command || asks_for_cmake || is_built_by_preset;
}

bool workspace_needs_build(const struct workspace *workspace, const struct selection *selection)
{
	for (size_t i = 0; i < selection->count; i++) {
		if (is_built(workspace, &selection->items[i]))
			return true;
	}
	return false;
}

struct order {
	struct strings targets;
	struct strings options; /* each with its -D */
	bool has_build_type;
};

static struct order order_of(const struct workspace *workspace, const struct selection *selection)
{
	struct order order = {0};
	for (size_t i = 0; i < selection->count; i++) {
		const struct scenario *scenario = selection->items[i].scenario;
		if (!is_built(workspace, &selection->items[i]))
			continue;
		if (scenario->target && !strings_contain(&order.targets, scenario->target))
			strings_add(&order.targets, scenario->target);
	}
	for (size_t i = 0; i < selection->cmake_options.count; i++) {
		AUTO_FREE char *option = string_format("-D%s", selection->cmake_options.items[i]);
		order.has_build_type |= string_starts_with(option, "-DCMAKE_BUILD_TYPE");
		if (!strings_contain(&order.options, option))
			strings_add(&order.options, option);
	}
	return order;
}

static bool run_command(const struct workspace *workspace, const struct order *order, const char *log_path,
                        struct error *error)
{
	struct strings assignments = {0};
	AUTO_FREE char *targets = words_join(&order->targets);
	AUTO_FREE char *options = words_join(&order->options);
	AUTO_FREE char *folder =
		words_join(&(struct strings){.items = (char **)&workspace->build_folder, .count = 1});
	AUTO_FREE char *with_targets = string_substitute(workspace->request->command, "{targets}", targets);
	AUTO_FREE char *with_options = string_substitute(with_targets, "{cmake_options}", options);
	AUTO_FREE char *line = string_substitute(with_options, "{build_dir}", folder);
	environment_set(&assignments, "FRAMELAB_TARGETS", targets);
	bool has_run = job_run(&(struct job){.words = (const char *const[]){"/bin/sh", "-c", line, NULL},
	                                     .directory = workspace->here,
	                                     .assignments = &assignments},
	                       log_path, error);
	strings_finish(&assignments);
	return has_run;
}

/* `more` goes after the first words. */
static bool run_cmake(const struct workspace *workspace, const char *const *first, const struct strings *more,
                      const char *log_path, struct error *error)
{
	struct strings words = {0};
	for (; *first; first++)
		strings_add(&words, *first);
	strings_add_all(&words, more);
	bool has_run = job_run(&(struct job){.words = (const char *const *)words.items,
	                                     .directory = workspace->project_folder},
	                       log_path, error);
	strings_finish(&words);
	return has_run;
}

static bool configure(const struct workspace *workspace, struct order *order, const char *log_path,
                      struct error *error)
{
	const char *preset = workspace->request->preset;
	AUTO_FREE char *cache = path_join(workspace->build_folder, "CMakeCache.txt");
	/* CMake's own default does not optimise. */
	bool has_build_type = preset || order->has_build_type || getenv("CMAKE_BUILD_TYPE");
	if (!has_build_type && !file_exists(cache))
		strings_add(&order->options, "-DCMAKE_BUILD_TYPE=Release");
	return run_cmake(workspace,
	                 (const char *const[]){"cmake", "-S", workspace->project_folder, "-B",
	                                       workspace->build_folder, preset ? "--preset" : NULL, preset,
	                                       NULL},
	                 &order->options, log_path, error);
}

/* With no targets, CMake builds its default ones. */
static bool compile(const struct workspace *workspace, const struct strings *targets, const char *log_path,
                    struct error *error)
{
	AUTO_FREE char *jobs = getenv("CMAKE_BUILD_PARALLEL_LEVEL")
	                               ? string_copy(getenv("CMAKE_BUILD_PARALLEL_LEVEL"))
	                               : string_format("%ld", sysconf(_SC_NPROCESSORS_ONLN));
	return run_cmake(workspace,
	                 (const char *const[]){"cmake", "--build", workspace->build_folder, "--parallel",
	                                       jobs, targets->count ? "--target" : NULL, NULL},
	                 targets, log_path, error);
}

/* A NULL target stands for all that are built. Returns whether it is a failure of the build's own. */
static bool blame(struct workspace *workspace, const struct selection *selection, const char *target,
                  const struct error *error)
{
	for (size_t i = 0; i < selection->count; i++) {
		if (is_built(workspace, &selection->items[i]) &&
		    (!target || string_equal(selection->items[i].scenario->target, target)))
			string_replace(&workspace->failures.items[i], error->message);
	}
	return error->kind == ERROR_WORKLOAD;
}

static bool build(struct workspace *workspace, const struct selection *selection, struct order *order,
                  const char *log_path, struct error *error)
{
	if (workspace->request->command) {
		if (run_command(workspace, order, log_path, error))
			return true;
		return blame(workspace, selection, NULL, error);
	}
	if (!configure(workspace, order, log_path, error))
		return blame(workspace, selection, NULL, error);
	for (size_t i = 0; i < selection->count; i++) {
		const struct choice *choice = &selection->items[i];
		if (is_built(workspace, choice) && !choice->scenario->target)
			strings_finish(&order->targets);
	}
	if (compile(workspace, &order->targets, log_path, error))
		return true;
	if (order->targets.count <= 1 || error->kind != ERROR_WORKLOAD)
		return blame(workspace, selection, NULL, error);
	/* One at a time, so that a broken target fails its own scenarios alone. */
	for (size_t i = 0; i < order->targets.count; i++) {
		if (compile(workspace, &(struct strings){.items = &order->targets.items[i], .count = 1},
		            log_path, error))
			continue;
		if (!blame(workspace, selection, order->targets.items[i], error))
			return false;
	}
	return true;
}

static char *cmake_setting(const char *lines, const char *suffix)
{
	const char *found = strstr(lines, suffix);
	return found ? string_copy_part(found + strlen(suffix), strcspn(found + strlen(suffix), "\"")) : NULL;
}

static char *compiler_of_cmake(const char *build_folder)
{
	AUTO_FREE char *lines = memory_zeroed(SEARCHED_BYTES, 1);
	struct strings paths = {0};
	folder_glob(build_folder, "CMakeFiles/*/CMake{CXX,C}Compiler.cmake", &paths);
	if (paths.count > 0)
		file_read_start(paths.items[0], lines, SEARCHED_BYTES);
	strings_finish(&paths);
	AUTO_FREE char *name = cmake_setting(lines, "_COMPILER_ID \"");
	AUTO_FREE char *version = cmake_setting(lines, "_COMPILER_VERSION \"");
	return name && version ? string_format("%s %s", name, version) : NULL;
}

static char *fill_in(const struct workspace *workspace, const char *word)
{
	return string_substitute(word, "{build_dir}", workspace->build_folder);
}

static char *find_compiler(const struct workspace *workspace, const struct selection *selection)
{
	char *compiler = compiler_of_cmake(workspace->build_folder);
	for (size_t i = 0; !compiler && i < selection->count; i++) {
		const struct scenario *scenario = selection->items[i].scenario;
		AUTO_FREE char *word = fill_in(workspace, scenario->executable ? scenario->executable
		                                                               : scenario->words.items[0]);
		AUTO_FREE char *path = path_from(
			scenario->executable ? workspace->build_folder : workspace->manifest_folder, word);
		struct executable_facts facts = executable_inspect(path);
		compiler = *facts.compiler ? string_copy(facts.compiler) : NULL;
	}
	return compiler;
}

bool workspace_build(struct workspace *workspace, const struct selection *selection, const char *log_path,
                     struct error *error)
{
	struct order order = order_of(workspace, selection);
	for (size_t i = 0; i < selection->count; i++)
		strings_add(&workspace->failures, "");
	bool can_go_on = true;
	if (workspace_needs_build(workspace, selection))
		can_go_on = build(workspace, selection, &order, log_path, error);
	workspace->compiler = find_compiler(workspace, selection);
	strings_finish(&order.targets);
	strings_finish(&order.options);
	return can_go_on;
}

char *workspace_command(const struct workspace *workspace, const struct scenario *scenario)
{
	struct strings words = {0};
	bool has_shell = scenario->options.through_shell;
	for (size_t i = 0; i < scenario->environment.count; i++)
		strings_add_owned(&words, fill_in(workspace, scenario->environment.items[i]));
	if (scenario->executable)
		strings_add_owned(&words, path_from(workspace->build_folder, scenario->executable));
	if (has_shell) {
		AUTO_FREE char *folder =
			words_join(&(struct strings){.items = (char **)&workspace->build_folder, .count = 1});
		AUTO_FREE char *line = string_substitute(scenario->words.items[0], "{build_dir}", folder);
		strings_add(&words, "/bin/sh");
		strings_add(&words, "-c");
		bool has_arguments = scenario->words.count > 1 || scenario->options.writes_trace;
		strings_add_owned(&words,
		                  string_format("%s%s", string_trim(line), has_arguments ? " \"$@\"" : ""));
		strings_add(&words, "sh");
	}
	for (size_t i = has_shell; i < scenario->words.count; i++)
		strings_add_owned(&words, fill_in(workspace, scenario->words.items[i]));
	char *line = words_join(&words);
	strings_finish(&words);
	return line;
}

bool workspace_place(const struct workspace *workspace, const struct manifest *manifest,
                     const struct scenario *scenario, struct target *target, struct error *error)
{
	AUTO_FREE char *given = scenario->directory ? fill_in(workspace, scenario->directory) : NULL;
	if (given)
		target->directory = path_from(workspace->manifest_folder, given);
	else if (scenario->executable)
		target->directory = string_copy(workspace->project_folder);
	else
		target->directory = string_copy(workspace->manifest_folder);
	target->is_directory_optional = !given && !workspace->tree;
	strings_add_all(&target->removals, &manifest->variables);
	if (scenario->parser.kind == PARSER_GOOGLE_BENCHMARK &&
	    !environment_get(&target->assignments, "BENCHMARK_FORMAT"))
		environment_set(&target->assignments, "BENCHMARK_FORMAT", "json");
	if (workspace->tree)
		target_relocate(target, workspace->origin, workspace->tree);
	if (run_options_is_remote(&scenario->options))
		return true;
	return target_check(target, error);
}

void workspace_finish(struct workspace *workspace)
{
	free(workspace->here);
	free(workspace->manifest_folder);
	free(workspace->project_folder);
	free(workspace->build_folder);
	free(workspace->compiler);
	free(workspace->origin);
	free(workspace->tree);
	strings_finish(&workspace->failures);
	*workspace = (struct workspace){0};
}
