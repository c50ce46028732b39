/*
 * A scenario's screenshots against its references; or under a pinned clock, against its first run's and the
 * baseline's.
 */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "experiment/image_files.h"
#include "suite/suite_run.h"

struct viewing {
	const struct suite_run *suite_run;
	const struct scenario *scenario;
	struct scenario_result *result;
	const char *kept; /* the screenshot's place in the result folder */
};

static void reject(const struct viewing *viewing, const char *against, const char *how, const char *hint)
{
	finding_hint(findings_add(&viewing->result->findings, FINDING_SCREENSHOT_MISMATCH,
	                          "%s does not match %s: %s.", path_name(viewing->kept), against, how),
	             "%s", hint);
}

static bool compare(const struct viewing *viewing, const char *reference, const char *candidate,
                    const char *against, struct error *error)
{
	struct image_diff diff = {0};
	struct image picture = {0};
	struct error why;
	AUTO_FREE char *relative = string_format("diffs%s", strchr(viewing->kept, '/'));
	AUTO_FREE char *path = path_join(viewing->suite_run->folder, relative);
	AUTO_FREE char *hint =
		string_format("See %s in the result folder. If the new picture is right, it is %s.", relative,
	                      viewing->kept);
	bool ok = true;
	if (!image_files_compare(reference, candidate, &viewing->scenario->image_rules, &diff, &picture, true,
	                         &why)) {
		AUTO_FREE char *advice = string_format(
			"To accept the picture, copy %s from the result folder.", viewing->kept);
		reject(viewing, against, why.message, advice);
	} else if (diff.outcome != IMAGE_MATCH) {
		AUTO_FREE char *how = image_diff_describe(&diff);
		reject(viewing, against, how, hint);
		if (picture.bytes)
			ok = image_files_save(path, &picture, error);
	}
	image_finish(&picture);
	image_diff_finish(&diff);
	return ok;
}

/* Another driver or another definition may rightly draw another picture. */
static char *baseline_copy(const struct viewing *viewing, const struct suite_report *report)
{
	const struct suite_run *suite_run = viewing->suite_run;
	const struct scenario_result *old =
		suite_run->baseline_folder ? suite_find(suite_run->baseline, viewing->scenario->id) : NULL;
	if (!old || !strings_contain(&old->screenshots, viewing->kept))
		return NULL;
	bool has_same_definition = string_equal(old->definition, viewing->result->definition);
	bool has_same_gpu = string_equal(old->adapter, viewing->result->adapter) &&
	                    string_equal(suite_run->baseline->device.declared, report->device.declared);
	if (!has_same_definition || !has_same_gpu)
		return NULL;
	return path_join(suite_run->baseline_folder, viewing->kept);
}

static bool check(const struct viewing *viewing, const char *path, const struct suite_report *report,
                  struct error *error)
{
	const struct scenario *scenario = viewing->scenario;
	bool is_first = !strings_contain(&viewing->result->screenshots, viewing->kept);
	if (is_first) {
		strings_add(&viewing->result->screenshots, viewing->kept);
		if (!suite_run_keep_file(viewing->suite_run, path, viewing->kept, error))
			return false;
	}
	if (scenario->references) {
		AUTO_FREE char *folder =
			path_from(viewing->suite_run->workspace->manifest_folder, scenario->references);
		AUTO_FREE char *reference = path_join(folder, path_name(viewing->kept));
		return compare(viewing, reference, path, "its reference", error);
	}
	AUTO_FREE char *earlier = is_first ? baseline_copy(viewing, report)
	                                   : path_join(viewing->suite_run->folder, viewing->kept);
	if (!earlier || scenario->options.pin_hz == 0)
		return true;
	if (!file_exists(earlier)) {
		reject(viewing, "the baseline's", "that file is missing",
		       "Keep the baseline's folder screenshots/ beside its report.");
		return true;
	}
	return compare(viewing, earlier, path, is_first ? "the baseline's" : "that of the first run", error);
}

bool suite_run_check_pictures(const struct suite_run *suite_run, const struct scenario *scenario,
                              const struct run_result *run, const char *run_folder,
                              const struct suite_report *report, struct scenario_result *result,
                              struct error *error)
{
	AUTO_FREE char *name = scenario_file_name(scenario->id);
	for (size_t i = 0; i < run->captures.screenshot_count; i++) {
		const struct screenshot *screenshot = &run->captures.screenshots[i];
		AUTO_FREE char *path = path_join(run_folder, screenshot->file);
		AUTO_FREE char *kept =
			string_format(SCREENSHOT_FOLDER "/%s/%s", name, path_name(screenshot->file));
		if (screenshot->follows_output)
			continue;
		struct viewing viewing = {
			.suite_run = suite_run, .scenario = scenario, .result = result, .kept = kept};
		if (!check(&viewing, path, report, error))
			return false;
	}
	return true;
}
