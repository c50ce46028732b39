#include "analyze/compare/workload_rows.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/redact.h"

static enum workload_images images_of(const struct comparison *comparison)
{
	if (findings_find(&comparison->findings, FINDING_IMAGES_DIFFER))
		return WORKLOAD_IMAGES_DIFFER;
	if (findings_find(&comparison->findings, FINDING_IMAGES_UNSTABLE))
		return WORKLOAD_IMAGES_UNSTABLE;
	if (comparison->image_count == 0 || findings_find(&comparison->findings, FINDING_IMAGES_NOT_COMPARED))
		return WORKLOAD_IMAGES_NOT_COMPARED;
	return WORKLOAD_IMAGES_MATCH;
}

static uint64_t count_crashes(const struct comparison *comparison)
{
	uint64_t crashes = 0;
	for (size_t a = 0; a < comparison->arm_count; a++) {
		const struct arm *arm = &comparison->arms[a];
		for (size_t i = 0; i < arm->run_count; i++) {
			const struct arm_run *run = &arm->runs[i];
			if (comparison_counts(comparison, run) && !run->abandoned && !arm_run_is_valid(run))
				crashes += findings_find(&run->findings, FINDING_CRASHED) != NULL;
		}
	}
	return crashes;
}

/* Of the findings that make the result invalid: a crash, or else the last, which is the most specific; or
 * NULL. */
static const struct finding *find_failure(const struct comparison *comparison)
{
	const struct finding *failure = NULL;
	for (size_t i = 0; i < comparison->findings.count; i++) {
		const struct finding *finding = &comparison->findings.items[i];
		if (finding->id == FINDING_CRASHED && finding->severity == SEVERITY_INVALID)
			return finding;
		bool is_unfinished = finding->id == FINDING_INCOMPLETE && comparison->stop != STOP_FAILED;
		bool is_unmeasured = finding->id == FINDING_NO_PAIRS || finding->id == FINDING_INTERRUPTED;
		if (finding->severity == SEVERITY_INVALID && !is_unfinished && !is_unmeasured)
			failure = finding;
	}
	return failure;
}

static void clear_effects(struct workload *workload)
{
	for (size_t i = 0; i < workload->effect_count; i++)
		free(workload->effects[i].metric);
	free(workload->effects);
	workload->effects = NULL;
	workload->effect_count = 0;
}

void workload_fail(struct workload *workload, const char *reason)
{
	clear_effects(workload);
	free(workload->reason);
	workload->reason = redact_text(reason);
	workload->status = WORKLOAD_FAILED;
}

void workload_summarise(struct workload *workload, const struct comparison *comparison)
{
	const struct finding *failure = find_failure(comparison);
	clear_effects(workload);
	string_replace(&workload->reason, NULL);
	findings_finish(&workload->findings);
	findings_add_all(&workload->findings, &comparison->findings);
	workload->elapsed_ns = comparison->elapsed_ns;
	workload->crashes = count_crashes(comparison);
	workload->status = WORKLOAD_NOT_MEASURED;
	if (images_of(comparison) != WORKLOAD_IMAGES_NOT_COMPARED)
		workload->images = images_of(comparison);
	if (failure || comparison->stop == STOP_FAILED) {
		workload_fail(workload, failure ? failure->message : "The comparison failed.");
		return;
	}
	findings_remove(&workload->findings, FINDING_INCOMPLETE);
	findings_remove(&workload->findings, FINDING_INTERRUPTED);
	if (workload->images != WORKLOAD_IMAGES_NOT_COMPARED)
		findings_remove(&workload->findings, FINDING_IMAGES_NOT_COMPARED);
	if (comparison_fewest_pairs(comparison) == 0)
		return;
	workload->status = WORKLOAD_MEASURED;
	for (size_t i = 0; i + 1 < comparison->arm_count && i < comparison->effect_count; i++) {
		struct effect *effect = ARRAY_APPEND(workload->effects, workload->effect_count);
		*effect = comparison->effects[i];
		effect->metric = string_copy(effect->metric);
	}
}

static void adopt(struct workloads *workloads, const struct workload *example, const struct finding *finding)
{
	struct findings *findings = &workloads->outline.findings;
	size_t count = 0;
	for (size_t i = 0; i < workloads->count; i++) {
		const struct workload *workload = &workloads->items[i];
		const struct finding *like = findings_find_like(&workload->findings, finding);
		if (!like || workload->status != WORKLOAD_MEASURED)
			continue;
		count++;
		if (like->severity > finding->severity) {
			finding = like;
			example = workload;
		}
	}
	AUTO_FREE char *where = count == 1
	                                ? string_copy(example->name)
	                                : string_format("In %zu workloads, such as %s", count, example->name);
	findings_adopt(findings, finding, finding->severity, where);
	if (finding->id == FINDING_IMAGES_DIFFER || finding->id == FINDING_IMAGES_UNSTABLE)
		finding_hint(&findings->items[findings->count - 1], "See %s/diffs in the result folder.",
		             example->folder);
}

void workloads_gather_findings(struct workloads *workloads)
{
	struct findings *findings = &workloads->outline.findings;
	size_t failed = workloads_count(workloads, WORKLOAD_FAILED);
	size_t unmeasured = workloads_count(workloads, WORKLOAD_NOT_MEASURED);
	findings_finish(findings);
	if (failed > 0)
		finding_hint(findings_add(findings, FINDING_WORKLOAD_FAILED, "%zu of %s failed.", failed,
		                          format_count(workloads->count, "workload").text),
		             "Their comparisons under workloads/ in the result folder have the logs.");
	if (unmeasured > 0)
		finding_hint(findings_add(findings, FINDING_WORKLOAD_NOT_MEASURED,
		                          "%zu of %s had no valid pair.", unmeasured,
		                          format_count(workloads->count, "workload").text),
		             "Go on with `framelab ab --resume` and the result folder.");
	for (size_t i = 0; i < workloads->count; i++) {
		const struct workload *workload = &workloads->items[i];
		for (size_t f = 0; workload->status == WORKLOAD_MEASURED && f < workload->findings.count;
		     f++) {
			if (!findings_find_like(findings, &workload->findings.items[f]))
				adopt(workloads, workload, &workload->findings.items[f]);
		}
	}
}
