#include "experiment/same_work.h"

#include <math.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/names.h"
#include "experiment/image_files.h"

/* Means of the same values in another order differ by about this share. */
#define ROUNDING 1e-9

struct inspection {
	const struct image_rules *rules;
	const char *folder;
	struct comparison *comparison;
};

/* The next valid run from *index on that has the file, as the file's path in the comparison; or NULL. */
static char *next_copy(const struct arm *arm, const char *file, size_t *index)
{
	while (*index < arm->run_count) {
		const struct arm_run *run = &arm->runs[(*index)++];
		if (arm_run_is_valid(run) && strings_contain(&run->screenshots, file))
			return path_join(run->folder, file);
	}
	return NULL;
}

/* Replaces the check's diff. Only a failure leaves a picture. */
static bool compare(const struct inspection *inspection, const char *reference, const char *candidate,
                    struct image_check *check, struct error *error)
{
	AUTO_FREE char *reference_path = path_join(inspection->folder, reference);
	AUTO_FREE char *candidate_path = path_join(inspection->folder, candidate);
	struct image_diff *diff = &check->diff;
	struct image picture = {0};
	image_diff_finish(diff);
	*diff = (struct image_diff){.name = string_copy(path_name(reference)),
	                            .reference = string_copy(reference),
	                            .candidate = string_copy(candidate)};
	bool ok = image_files_compare(reference_path, candidate_path, inspection->rules, diff, &picture, true,
	                              error);
	if (ok && picture.bytes && diff->outcome != IMAGE_MATCH) {
		/* The run's folder has a harmless name that no other arm's has. */
		const char *run = strchr(candidate, '/') + 1;
		diff->picture = string_format("diffs/%.*s-%s%s", (int)strcspn(run, "/"), run,
		                              check->is_with_itself ? "itself-" : "", diff->name);
		AUTO_FREE char *path = path_join(inspection->folder, diff->picture);
		ok = image_files_save(path, &picture, error);
	}
	image_finish(&picture);
	return ok;
}

static struct image_check *add_check(struct comparison *comparison, struct image_check check)
{
	struct image_check *added = ARRAY_APPEND(comparison->images, comparison->image_count);
	*added = check;
	return added;
}

/* Every run against the first. *is_steady needs two runs that match, and no run that does not. */
static bool check_arm(const struct inspection *inspection, size_t arm, const char *file, bool *is_steady,
                      struct error *error)
{
	const struct arm *runs = &inspection->comparison->arms[arm];
	struct image_check check = {.arm = arm, .is_with_itself = true};
	size_t index = 0;
	bool ok = true;
	AUTO_FREE char *first = next_copy(runs, file, &index);
	AUTO_FREE char *first_path = first ? path_join(inspection->folder, first) : NULL;
	*is_steady = false;
	while (ok && check.diff.outcome == IMAGE_MATCH) {
		AUTO_FREE char *other = next_copy(runs, file, &index);
		if (!other)
			break;
		AUTO_FREE char *other_path = path_join(inspection->folder, other);
		if (!files_are_equal(first_path, other_path))
			ok = compare(inspection, first, other, &check, error);
		*is_steady = check.diff.outcome == IMAGE_MATCH;
	}
	if (ok && check.diff.outcome != IMAGE_MATCH)
		add_check(inspection->comparison, check);
	else
		image_diff_finish(&check.diff);
	return ok;
}

static bool has_always(const struct comparison *comparison, size_t arm, const char *file)
{
	size_t runs = 0;
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
		if (arm_run_is_valid(run) && !strings_contain(&run->screenshots, file))
			return false;
		runs += arm_run_is_valid(run);
	}
	return runs > 0;
}

/*
 * Frames that are not measured make runs end at different frames, and a visit after the end is not missing.
 */
static bool went_as_far(const struct arm *lacking, const struct arm *having, const char *file)
{
	uint64_t needed = UINT64_MAX;
	for (const struct arm_run *run = having->runs; run < having->runs + having->run_count; run++) {
		if (arm_run_is_valid(run) && strings_contain(&run->screenshots, file))
			needed = MIN(needed, run->last_frame);
	}
	for (const struct arm_run *run = lacking->runs; run < lacking->runs + lacking->run_count; run++) {
		if (arm_run_is_valid(run) && run->last_frame >= needed)
			return true;
	}
	return false;
}

/* A checkpoint that one arm always comes to, and the other never. */
static void check_presence(struct comparison *comparison, size_t arm, const char *file)
{
	AUTO_FREE char *reference = next_copy(&comparison->arms[0], file, &(size_t){0});
	AUTO_FREE char *candidate = next_copy(&comparison->arms[arm], file, &(size_t){0});
	size_t having = reference ? 0 : arm;
	size_t lacking = reference ? arm : 0;
	if (reference && candidate)
		return;
	if (!has_always(comparison, having, file) ||
	    !went_as_far(&comparison->arms[lacking], &comparison->arms[having], file))
		return;
	struct image_diff diff = {.name = string_copy(path_name(file)),
	                          .reference = string_copy(reference),
	                          .candidate = string_copy(candidate),
	                          .outcome = reference ? IMAGE_NO_CANDIDATE : IMAGE_NO_REFERENCE};
	add_check(comparison, (struct image_check){.arm = arm, .diff = diff});
}

static bool check_file(const struct inspection *inspection, const char *file, struct error *error)
{
	struct comparison *comparison = inspection->comparison;
	bool is_steady[COMPARISON_MAX_ARMS];
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (!check_arm(inspection, arm, file, &is_steady[arm], error))
			return false;
		if (arm > 0)
			check_presence(comparison, arm, file);
		if (arm == 0 || !is_steady[0] || !is_steady[arm])
			continue;
		AUTO_FREE char *reference = next_copy(&comparison->arms[0], file, &(size_t){0});
		AUTO_FREE char *candidate = next_copy(&comparison->arms[arm], file, &(size_t){0});
		if (!compare(inspection, reference, candidate,
		             add_check(comparison, (struct image_check){.arm = arm}), error))
			return false;
	}
	return true;
}

static bool loads_differ(const struct comparison *comparison, size_t arm)
{
	return fmax(metrics_value(&comparison->arms[0].runs[0].metrics, METRIC_PINNED_LOADING), 0) !=
	       fmax(metrics_value(&comparison->arms[arm].runs[0].metrics, METRIC_PINNED_LOADING), 0);
}

static void report_failures(struct comparison *comparison, size_t arm, bool with_itself)
{
	size_t count = 0;
	const struct image_check *first = comparison_failed_image(comparison, arm, with_itself, &count);
	if (!first)
		return;
	const struct image_diff *diff = &first->diff;
	AUTO_FREE char *description = image_diff_describe(diff);
	AUTO_FREE char *more =
		count > 1 ? string_format(", and in %s", format_count(count - 1, "more screenshot").text)
			  : string_copy("");
	AUTO_FREE char *see = diff->picture ? string_format("See %s. ", diff->picture) : string_copy("");
	if (with_itself)
		finding_hint(findings_add(&comparison->findings, FINDING_IMAGES_UNSTABLE,
		                          "%s does not draw the same picture in every run, so it cannot be "
		                          "compared with another arm in %s (%s)%s.",
		                          comparison->arms[arm].name, diff->name, description, more),
		             "%s%s", see,
		             comparison->pin_hz > 0
		                     ? "The scene depends on something that cannot be pinned, such as "
		                       "threads that race. Leave that part out with --ignore or --mask."
		                     : "A scene that follows the clock needs --pin-clock.");
	else
		finding_hint(findings_add(&comparison->findings, FINDING_IMAGES_DIFFER,
		                          "%s draws another picture than %s in %s (%s)%s.",
		                          comparison->arms[arm].name, comparison->arms[0].name, diff->name,
		                          description, more),
		             "%s%s", see,
		             loads_differ(comparison, arm) ? "The arms waited for different times while they "
		                                             "loaded, which moved their pinned clocks apart."
		                                           : "The arms may not do the same work. --fail-on "
		                                             "images_differ makes this fail.");
}

static void report_silence(struct comparison *comparison, size_t arm)
{
	for (size_t i = 0; i < comparison->image_count; i++) {
		if (comparison->images[i].arm == arm || comparison->images[i].arm == 0)
			return;
	}
	finding_hint(
		findings_add(&comparison->findings, FINDING_IMAGES_NOT_COMPARED,
	                     "No screenshot of %s could be compared with one of %s.",
	                     comparison->arms[arm].name, comparison->arms[0].name),
		"That needs two valid runs of each, with a --screenshot or with a checkpoint of the SDK's.");
}

bool same_work_compare_images(const struct plan *plan, const char *folder, struct comparison *comparison,
                              struct error *error)
{
	struct inspection inspection = {
		.rules = &plan->image_rules, .folder = folder, .comparison = comparison};
	struct names files = {0};
	bool ok = true;
	for (const struct arm *arm = comparison->arms; arm < comparison->arms + comparison->arm_count;
	     arm++) {
		for (size_t i = 0; i < arm->run_count; i++) {
			for (size_t f = 0; f < arm->runs[i].screenshots.count; f++)
				names_add_string(&files, arm->runs[i].screenshots.items[f]);
		}
	}
	for (uint32_t file = 1; ok && file < names_count(&files); file++)
		ok = check_file(&inspection, names_text(&files, file), error);
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		report_failures(comparison, arm, true);
		report_failures(comparison, arm, false);
		if (arm > 0 && plan->options.screenshots.count + plan->options.regions.checkpoints.count > 0)
			report_silence(comparison, arm);
	}
	names_finish(&files);
	return ok;
}

static void check_invariant(const struct invariant *rule, size_t arm, struct comparison *comparison)
{
	struct effect effect = comparison_effect(comparison, arm, rule->metric, comparison->alpha);
	if (effect.pairs == 0)
		return;
	double allowed = rule->tolerance * (rule->is_share ? fabs(effect.baseline_mean) : 1);
	double gap = fabs(effect.mean - effect.baseline_mean);
	bool holds = gap <= allowed + ROUNDING * fabs(effect.baseline_mean);
	*ARRAY_APPEND(comparison->invariants, comparison->invariant_count) =
		(struct invariant_check){.arm = arm,
	                                 .metric = string_copy(rule->metric),
	                                 .baseline_mean = effect.baseline_mean,
	                                 .mean = effect.mean,
	                                 .allowed = allowed,
	                                 .holds = holds};
	if (holds)
		return;
	double spread = fmax(effect.deviation, effect.baseline_deviation);
	finding_hint(findings_add(&comparison->findings, FINDING_WORKLOAD_DIFFERS,
	                          "%s is %.9g in %s, and %.9g in %s.", rule->metric, effect.baseline_mean,
	                          comparison->arms[0].name, effect.mean, comparison->arms[arm].name),
	             "%s",
	             spread > gap / 2 ? "It varies about as much between the runs of one arm. Use "
	                                "--pin-clock and --frames, or give it a tolerance."
	                              : "The arms did different work, so the verdict is not about speed "
	                                "alone. --fail-on workload_differs makes this fail.");
}

void same_work_check_invariants(const struct plan *plan, struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		for (size_t i = 0; i < plan->invariant_count; i++)
			check_invariant(&plan->invariants[i], arm, comparison);
	}
}
