#include "cli/each_setup.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "analyze/compare/workload_rows.h"
#include "backend/identify.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "base/redact.h"
#include "experiment/default_screenshot.h"
#include "experiment/placeholder.h"
#include "experiment/resume.h"
#include "formats/json/comparison_json.h"
#include "formats/json/workloads_json.h"
#include "host/machine.h"

#define AFRESH "run the comparison afresh, without --resume"

static bool has_placeholder(const char *line)
{
	return line && strstr(line, PLACEHOLDER);
}

static bool check_arm(const struct arm_plan *arm, struct error *error)
{
	const char *const lines[] = {arm->line, arm->prepare, arm->cleanup};
	if (!has_placeholder(arm->line) && !has_placeholder(arm->prepare)) {
		error_set(error, ERROR_INPUT, "arm %s has no {} for the workload: %s", arm->name, arm->line);
		return error_hint(error, "quote the glob, as in: --each 'traces/*.trace' 'old/replay {}' "
		                         "'new/replay {}'");
	}
	for (size_t i = 0; i < ARRAY_LENGTH(lines); i++) {
		if (lines[i] && !placeholder_check(lines[i], error))
			return false;
	}
	return true;
}

static bool prepare_template(struct each *each, struct error *error)
{
	struct comparing *comparing = each->comparing;
	struct plan *plan = &comparing->plan;
	for (size_t i = 0; i < plan->arm_count; i++) {
		if (!check_arm(&plan->arms[i], error))
			return false;
		/* Where the workloads are the programs, one that cannot start is a failed row. */
		if (has_placeholder(plan->arms[i].target.arguments.items[0]))
			plan->is_unbuilt = true;
	}
	each->budget_ns = plan->budget_ns;
	if (!plan->budget_ns)
		plan->budget_ns = INT64_MAX;
	comparing->picks_screenshots =
		!each->settings->skips_screenshots && default_screenshot_suits(&plan->options);
	if (comparing->picks_screenshots)
		strings_add(&plan->options.demands.allowed, finding_kinds[FINDING_SCREENSHOT_MISSING].code);
	if (!comparing_prepare(comparing, error))
		return false;
	plan->budget_ns = 0;
	plan->max_pairs = BATCH_MAX_PAIRS;
	return true;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The order is that of the bytes, so that the machines of all shards agree. */
static bool find_matches(const struct strings *globs, struct strings *paths, struct error *error)
{
	for (size_t i = 0; i < globs->count; i++) {
		glob_t found = {0};
		bool matches =
			glob(globs->items[i], GLOB_BRACE | GLOB_TILDE_CHECK | GLOB_NOSORT, NULL, &found) == 0;
		if (matches)
			strings_add_all(paths,
			                &(struct strings){.items = found.gl_pathv, .count = found.gl_pathc});
		globfree(&found);
		if (!matches)
			return error_set(error, ERROR_INPUT, "--each: no file matches %s", globs->items[i]);
	}
	if (paths->count > 1)
		qsort((void *)paths->items, paths->count, sizeof(*paths->items), compare_paths);
	for (size_t i = paths->count; i-- > 1;) {
		if (string_equal(paths->items[i], paths->items[i - 1]))
			strings_remove(paths, i);
	}
	return true;
}

static void describe_result(struct each *each, const struct strings *paths)
{
	const struct selection_request *selection = &each->settings->selection;
	const struct plan *plan = &each->comparing->plan;
	struct workloads *result = &each->result;
	AUTO_FREE char *all = strings_join(paths, "\n");
	engine_describe(plan, &result->outline);
	result->outline.started = identify_now();
	machine_identify(&result->outline.host);
	result->match_count = paths->count;
	result->match_digest = string_digest(all);
	result->first_pairs = MAX(plan->pairs, BATCH_FIRST_PAIRS);
	if (selection->shard_count)
		result->shard =
			string_format("%" PRIu64 "/%" PRIu64, selection->shard, selection->shard_count);
}

/* The plan owns its name and its arms, and borrows all else from the template. */
static bool make_plan(const struct plan *template, const char *path, struct plan *plan, struct error *error)
{
	*plan = *template;
	plan->name = redact_text(path);
	plan->arms = NULL;
	plan->arm_count = 0;
	for (size_t i = 0; i < template->arm_count; i++) {
		const struct arm_plan *arm = &template->arms[i];
		AUTO_FREE char *line = placeholder_fill(arm->line, path, template->options.through_shell);
		AUTO_FREE char *prepare = placeholder_fill(arm->prepare, path, true);
		AUTO_FREE char *cleanup = placeholder_fill(arm->cleanup, path, true);
		if (!plan_add_arm(plan, arm->name, line, template->options.through_shell, prepare, cleanup,
		                  error))
			return error_add_context(error, "%s", path);
		plan->arms[i].experiments = arm->experiments;
	}
	return true;
}

static bool add_workloads(struct each *each, const struct strings *paths, struct error *error)
{
	const struct selection_request *selection = &each->settings->selection;
	struct workloads *result = &each->result;
	each->items = memory_zeroed(paths->count, sizeof(*each->items));
	for (size_t i = 0; i < paths->count; i++) {
		inputs_note(paths->items[i]);
		if (selection->shard_count && i % selection->shard_count + 1 != selection->shard)
			continue;
		struct batch_item *item = &each->items[result->count];
		struct workload *row = ARRAY_APPEND(result->items, result->count);
		if (!make_plan(&each->comparing->plan, paths->items[i], &item->plan, error))
			return false;
		row->name = string_copy(item->plan.name);
		item->plan.alpha = EFFECT_FAMILY_ALPHA / (double)paths->count;
		/* With the same random orders in every workload, their errors would not be independent. */
		item->plan.seed += i * (PLAN_MAX_PAIRS + 1);
		item->picks_screenshot = each->comparing->picks_screenshots;
		engine_describe(&item->plan, &item->comparison);
		item->comparison.started = identify_now();
		machine_identify(&item->comparison.host);
	}
	return true;
}

char *each_folder_name(const struct each *each, size_t index)
{
	AUTO_FREE char *harmless = escape_file_name(path_name(each->result.items[index].name));
	return string_format(WORKLOADS_FOLDER "/%zu-%s", index + 1, harmless);
}

bool each_load_comparison(const struct each *each, size_t index, struct comparison *comparison,
                          struct error *error)
{
	AUTO_FREE char *path = path_join(each->folders.items[index], COMPARISON_JSON);
	json_t *document = json_load_result(path, error);
	*comparison = (struct comparison){0};
	inputs_forget(path);
	if (!document)
		return false;
	bool is_read = comparison_from_json(document, comparison, error);
	json_decref(document);
	if (is_read && comparison->arm_count != each->result.outline.arm_count)
		is_read = error_set(error, ERROR_INPUT, "it has other arms than the command line");
	if (!is_read)
		return error_add_context(error, "%s", path);
	return true;
}

static bool check_stored(const struct workloads *stored, const struct workloads *result, struct error *error)
{
	AUTO_FREE char *here = redact_text(result->outline.directory);
	const char *obstacle = NULL;
	if (!host_identity_is_same(&stored->outline.host, &result->outline.host))
		obstacle = "it was measured on another machine or kernel";
	else if (!string_equal(stored->outline.directory, result->outline.directory) &&
	         !string_equal(stored->outline.directory, here))
		obstacle = "its arms ran in another folder";
	else if (!string_equal(stored->match_digest, result->match_digest))
		obstacle = "--each now matches other files";
	else if (stored->outline.threshold != result->outline.threshold)
		obstacle = "its verdicts so far are for another --threshold";
	if (!obstacle)
		return true;
	error_set(error, ERROR_INPUT, "the comparison cannot be resumed: %s", obstacle);
	return error_hint(error, AFRESH);
}

static bool load_stored(struct each *each, struct workloads *stored, struct error *error)
{
	const json_t *document = each->comparing->resumed;
	if (!string_equal(json_result_kind(document), result_kinds[RESULT_WORKLOADS].name))
		return error_set(error, ERROR_INPUT, "--resume: give the folder that has " WORKLOADS_JSON);
	if (!workloads_from_json(document, stored, error))
		return error_add_context(error, "--resume: " WORKLOADS_JSON);
	if (!check_stored(stored, &each->result, error))
		return false;
	string_replace(&each->result.outline.started, stored->outline.started);
	each->result.first_pairs = MAX(stored->first_pairs, BATCH_FIRST_PAIRS);
	each->earlier_ns = stored->outline.elapsed_ns;
	return true;
}

/* A workload without a stored pair starts afresh. One that cannot go on is kept as it is. */
static bool take_up(struct each *each, size_t index, const struct workloads *stored, struct error *error)
{
	struct batch_item *item = &each->items[index];
	struct workload *row = &each->result.items[index];
	struct comparison comparison;
	struct error obstacle;
	AUTO_FREE char *path = path_join(each->folders.items[index], COMPARISON_JSON);
	if (!file_exists(path))
		return true;
	bool is_read = each_load_comparison(each, index, &comparison, error);
	if (is_read)
		is_read = resume_check_files(&comparison, error);
	if (!is_read || design_count_pairs(&comparison.design) == 0) {
		comparison_finish(&comparison);
		return is_read;
	}
	comparison_finish(&item->comparison);
	item->comparison = comparison;
	item->is_closed = !resume_check(&comparison, &each->result.outline.host, &obstacle);
	row->folder = each_folder_name(each, index);
	for (size_t i = 0; i < stored->count; i++) {
		if (string_equal(stored->items[i].folder, row->folder))
			row->images = stored->items[i].images;
	}
	workload_summarise(row, &comparison);
	return true;
}

static bool claim(struct each *each, struct workloads *stored, struct error *error)
{
	struct output_settings output = each->comparing->output;
	output.keeps_files = each->comparing->resumed != NULL;
	if (output.keeps_files && !load_stored(each, stored, error))
		return false;
	if (!output_claim(&output, RESULT_WORKLOADS, each->comparing->plan.name, &each->folder, error))
		return false;
	for (size_t i = 0; i < each->result.count; i++) {
		AUTO_FREE char *name = each_folder_name(each, i);
		strings_add_owned(&each->folders, path_join(each->folder.path, name));
		if (output.keeps_files && !take_up(each, i, stored, error))
			return false;
	}
	return true;
}

static bool plan_all(struct each *each, struct strings *paths, struct error *error)
{
	if (!find_matches(&each->settings->globs, paths, error))
		return false;
	if (!prepare_template(each, error))
		return false;
	describe_result(each, paths);
	return add_workloads(each, paths, error);
}

bool each_set_up(struct each *each, struct error *error)
{
	struct strings paths = {0};
	struct workloads stored = {0};
	each->started_ns = monotonic_ns();
	bool is_ready = plan_all(each, &paths, error);
	if (is_ready)
		is_ready = claim(each, &stored, error);
	workloads_finish(&stored);
	strings_finish(&paths);
	return is_ready;
}

void each_finish(struct each *each)
{
	for (size_t i = 0; i < each->result.count; i++) {
		struct batch_item *item = &each->items[i];
		struct plan owned = {
			.name = item->plan.name, .arms = item->plan.arms, .arm_count = item->plan.arm_count};
		plan_finish(&owned);
		comparison_finish(&item->comparison);
		free(item->failure);
	}
	free(each->items);
	strings_finish(&each->folders);
	workloads_finish(&each->result);
	result_folder_release(&each->folder);
}
