#include "cli/each_result.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "analyze/compare/overall.h"
#include "analyze/compare/workload_rows.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "experiment/same_work.h"
#include "formats/json/comparison_json.h"
#include "formats/json/workloads_json.h"
#include "report/comparison_report.h"
#include "report/workloads_report.h"

static bool save_comparison(struct each *each, size_t index, const struct comparison *comparison,
                            struct error *error)
{
	struct workload *row = &each->result.items[index];
	struct printer printer = {.style = STYLE_MARKDOWN};
	workload_summarise(row, comparison);
	if (!row->folder)
		row->folder = each_folder_name(each, index);
	comparison_report(&printer, comparison, NULL);
	return output_save(each->folders.items[index], COMPARISON_JSON, comparison_to_json(comparison),
	                   &printer, error);
}

/* This is what stays if framelab is killed. Its screenshots are compared now, as it may never be reopened. */
static bool save_unfinished(struct each *each, size_t index, struct error *error)
{
	const struct batch_item *item = &each->items[index];
	struct comparison copy = item->comparison;
	struct error ignored;
	copy.findings = (struct findings){0};
	findings_add_all(&copy.findings, &item->comparison.findings);
	/* A failure comes again when the comparison is concluded, and is reported then. */
	same_work_compare_images(&item->plan, each->folders.items[index], &copy, &ignored);
	findings_add_unfinished(&copy.findings, "comparison", "These are the pairs so far.");
	bool is_saved = save_comparison(each, index, &copy, error);
	for (size_t i = 0; i < copy.image_count; i++)
		image_diff_finish(&copy.images[i].diff);
	free(copy.images);
	findings_finish(&copy.findings);
	return is_saved;
}

bool each_save_workload(struct each *each, size_t index, struct error *error)
{
	if (each->items[index].is_closed)
		return save_comparison(each, index, &each->items[index].comparison, error);
	return save_unfinished(each, index, error);
}

void each_restore_workload(struct each *each, size_t index)
{
	struct batch_item *item = &each->items[index];
	struct comparison stored;
	struct error error;
	if (each_load_comparison(each, index, &stored, &error)) {
		comparison_finish(&item->comparison);
		item->comparison = stored;
	} else {
		comparison_finish(&stored);
		workload_fail(&each->result.items[index], error.message);
	}
	if (item->failure)
		workload_fail(&each->result.items[index], item->failure);
}

static void add_overall(struct each *each, size_t arm)
{
	struct workloads *result = &each->result;
	struct overall *overall = ARRAY_APPEND(result->overalls, result->overall_count);
	struct overall_sums sums = {0};
	for (size_t i = 0; i < result->count; i++) {
		bool is_added = false;
		if (result->items[i].status == WORKLOAD_MEASURED)
			is_added = overall_add(&sums, &each->items[i].comparison, arm, result->first_pairs);
		if (!is_added)
			strings_add(&overall->left_out, result->items[i].name);
	}
	uint64_t means = MAX(each->settings->selection.shard_count, 1) * (result->outline.arm_count - 1);
	overall->workload_count = sums.count;
	overall->effect = overall_effect(&sums, &result->outline, arm, EFFECT_FAMILY_ALPHA / (double)means);
}

static void describe_arm(struct each *each, size_t index)
{
	struct arm *arm = &each->result.outline.arms[index];
	struct strings renderers = {0};
	for (size_t i = 0; i < each->result.count; i++) {
		const struct arm *own = &each->items[i].comparison.arms[index];
		authority_merge(&arm->authority, &own->authority);
		if (own->renderer && !strings_contain(&renderers, own->renderer))
			strings_add(&renderers, own->renderer);
	}
	free(arm->renderer);
	arm->renderer = renderers.count > 0 ? strings_join(&renderers, "; ") : NULL;
	strings_finish(&renderers);
}

/* The row remembers what the screenshots showed before a comparison was resumed. */
static const char *failed_check_of(const struct each *each, size_t index)
{
	const struct workload *row = &each->result.items[index];
	struct comparison copy = each->items[index].comparison;
	if (row->status != WORKLOAD_MEASURED)
		return NULL;
	copy.findings = (struct findings){0};
	findings_add_all(&copy.findings, &row->findings);
	if (row->images == WORKLOAD_IMAGES_NOT_COMPARED)
		findings_add(&copy.findings, FINDING_IMAGES_NOT_COMPARED, "No screenshot was compared.");
	if (row->images == WORKLOAD_IMAGES_DIFFER)
		findings_add(&copy.findings, FINDING_IMAGES_DIFFER, "The screenshots differ.");
	const char *check = comparing_failed_check(each->comparing, &copy);
	findings_finish(&copy.findings);
	if (!check && row->crashes > 0 && each->comparing->failures & 1U << VERDICT_SLOWER)
		return "crashed";
	return check;
}

static void judge(struct each *each)
{
	struct workloads *result = &each->result;
	workloads_clear_overalls(result);
	string_replace(&result->failed_check, NULL);
	for (size_t arm = 0; arm < result->outline.arm_count; arm++)
		describe_arm(each, arm);
	for (size_t arm = 1; arm < result->outline.arm_count; arm++) {
		add_overall(each, arm);
		enum verdict verdict = result->overalls[arm - 1].effect.verdict;
		bool is_change = verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
		if (is_change && each->comparing->failures & 1U << verdict)
			string_replace(&result->failed_check, verdict_names[verdict]);
	}
	for (size_t i = 0; i < result->count; i++)
		string_replace(&result->items[i].failed_check, failed_check_of(each, i));
	workloads_gather_findings(result);
}

bool each_save(struct each *each, enum stop stop, struct error *error)
{
	struct workloads *result = &each->result;
	struct printer printer = {.style = STYLE_MARKDOWN};
	judge(each);
	result->outline.stop = stop;
	result->outline.elapsed_ns = each->earlier_ns + monotonic_ns() - each->started_ns;
	if (stop == STOP_UNFINISHED || stop == STOP_INTERRUPTED)
		findings_add_unfinished(
			&result->outline.findings, "comparison",
			"These are the pairs so far. `framelab ab --resume` goes on from them.");
	workloads_report(&printer, result, NULL);
	if (!output_save(each->folder.path, WORKLOADS_JSON, workloads_to_json(result), &printer, error))
		return false;
	AUTO_FREE char *junit = workloads_to_junit(result);
	AUTO_FREE char *path = path_join(each->folder.path, "junit.xml");
	return file_replace(path, junit, strlen(junit), error);
}
