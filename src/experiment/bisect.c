#include "experiment/bisect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "experiment/estimate.h"
#include "stats/summary.h"

/* Of the whole change. A commit with less is not all of the story. */
#define MAIN_CAUSE_SHARE 0.7

enum {
	GOOD_ARM,
	BAD_ARM,
	TRIED_ARM,
	ARM_COUNT
};

static const char *const tree_names[ARM_COUNT] = {"a", "b", "c"};

struct search {
	const struct bisect_order *order;
	struct bisection *bisection;
	char *built[ARM_COUNT]; /* the commit in each worktree */
	double alpha;           /* of one step */
	struct strings chain;   /* oldest first, up to a bad one */
	char *before;           /* the good commit that it follows */
};

bool bisect_add_arms(struct plan *plan, const char *line, struct error *error)
{
	static const char *const names[ARM_COUNT] = {"good", "bad", "tried"};
	plan->is_unbuilt = plan->shares_lists = true;
	for (size_t i = 0; i < ARM_COUNT; i++) {
		if (!plan_add_arm(plan, names[i], line, plan->options.through_shell, NULL, NULL, error))
			return false;
	}
	return true;
}

static bool build(struct search *search, size_t arm, const char *commit, struct error *error)
{
	const struct bisect_order *order = search->order;
	AUTO_FREE char *log_path = string_format("%s/logs/build-%.12s.log", order->folder, commit);
	if (string_equal(search->built[arm], commit))
		return true;
	order->on_build(order->observer, commit);
	bool is_built = repository_build(order->repository, tree_names[arm], commit, order->build, log_path,
	                                 &order->plan->arms[arm].target, error);
	string_replace(&search->built[arm], is_built ? commit : NULL);
	if (!is_built)
		return error_add_context(error, "commit %.12s", commit);
	return true;
}

/* The host's disturbances during any comparison are those of the whole search. */
static void adopt_host_findings(struct bisection *bisection, const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->findings.count; i++) {
		struct finding *finding = &comparison->findings.items[i];
		if (finding->severity == SEVERITY_NOT_QUOTABLE &&
		    !findings_find_like(&bisection->findings, finding))
			findings_adopt(&bisection->findings, finding, finding->severity, NULL);
	}
}

static bool compare(const struct search *search, size_t arm_count, struct stop_rule stop_rule,
                    const char *name, struct comparison *comparison, struct error *error)
{
	const struct bisect_order *order = search->order;
	struct plan plan = *order->plan;
	AUTO_FREE char *folder = string_format("%s/comparisons/%.12s", order->folder, name);
	plan.arm_count = arm_count;
	plan.stop_rule = stop_rule;
	plan.seed += search->bisection->step_count;
	if (!order->comparer.compare(order->comparer.self, &plan, folder, comparison, error))
		return false;
	adopt_host_findings(search->bisection, comparison);
	if (comparison->stop == STOP_INTERRUPTED)
		return error_set(error, ERROR_INTERRUPTED, "interrupted");
	return true;
}

static bool refuse_failed(const struct comparison *comparison, struct error *error)
{
	/* The first only says that an arm failed, and the last says how. */
	const struct finding *last = &comparison->findings.items[comparison->findings.count - 1];
	while (last->severity != SEVERITY_INVALID)
		last--;
	error_set(error, ERROR_WORKLOAD, "%s", last->message);
	return error_hint(error, "%s", last->hint);
}

/* Two commits as in `ab`. *verdict says what came of it. */
static bool compare_two(struct search *search, const char *good, const char *bad, const char *name,
                        struct estimate *estimate, enum verdict *verdict, struct error *error)
{
	struct comparison comparison = {0};
	if (!build(search, GOOD_ARM, good, error))
		return false;
	if (!build(search, BAD_ARM, bad, error))
		return false;
	bool ok = compare(search, 2, (struct stop_rule){0}, name, &comparison, error);
	if (ok && findings_status(&comparison.findings) == SEVERITY_INVALID)
		ok = refuse_failed(&comparison, error);
	if (ok) {
		*estimate = estimate_of_effect(&comparison.effects[BAD_ARM - 1]);
		*verdict = comparison.effects[0].verdict;
		/* Under a cap it is the busy time. */
		string_replace(&search->bisection->metric, comparison.metric);
	}
	comparison_finish(&comparison);
	return ok;
}

/*
 * How far the tried commit lies from halfway between the ends, with the half width of that. Both ends are in
 * every pair, so the host's state cancels.
 */
static double offset_from_middle(const struct search *search, const struct comparison *comparison,
                                 double *half_width)
{
	AUTO_FREE double *offsets = memory_zeroed(comparison->last_pair + 1, sizeof(*offsets));
	size_t count = 0;
	for (size_t pair = comparison->first_pair; pair <= comparison->last_pair; pair++) {
		double values[ARM_COUNT];
		for (size_t arm = 0; arm < ARM_COUNT; arm++) {
			const struct arm_run *run = arm_find_run(&comparison->arms[arm], pair);
			values[arm] = arm_run_is_valid(run) ? metrics_value(&run->metrics, comparison->metric)
			                                    : NAN;
		}
		double middle = (values[GOOD_ARM] + values[BAD_ARM]) / 2;
		double size = fabs(values[TRIED_ARM]) + fabs(middle);
		offsets[count] = size == 0 ? 0 : (values[TRIED_ARM] - middle) / size;
		count += !isnan(offsets[count]);
	}
	*half_width = INFINITY;
	/* Offsets that tie would pass for certainty in fewer. */
	if (count >= DESIGN_AMPLE_PAIRS)
		*half_width = design_half_width(&comparison->design, summary_deviation(offsets, count), count,
		                                search->alpha);
	return count ? summary_mean(offsets, count) : NAN;
}

static bool is_settled(const void *self, const struct comparison *comparison)
{
	double half_width = 0;
	double offset = offset_from_middle(self, comparison, &half_width);
	return fabs(offset) > half_width || half_width == 0;
}

static bool measure(struct search *search, const char *commit, struct bisect_step *step, struct error *error)
{
	const struct bisection *bisection = search->bisection;
	struct comparison comparison = {0};
	double half_width = 0;
	if (!build(search, GOOD_ARM, bisection->good, error))
		return false;
	if (!build(search, BAD_ARM, bisection->bad, error))
		return false;
	bool is_built = build(search, TRIED_ARM, commit, error);
	struct stop_rule stop_rule = {.is_settled = is_settled, .self = search};
	bool is_run = false;
	if (is_built)
		is_run = compare(search, ARM_COUNT, stop_rule, commit, &comparison, error);
	bool is_own_fault = !is_built && error->kind == ERROR_WORKLOAD;
	if (is_run && findings_status(&comparison.findings) == SEVERITY_INVALID) {
		const struct arm *tried = &comparison.arms[TRIED_ARM];
		is_run = refuse_failed(&comparison, error);
		is_own_fault = tried->run_count > 0 && !tried->runs[tried->run_count - 1].abandoned &&
		               !arm_run_is_valid(&tried->runs[tried->run_count - 1]);
	}
	if (is_run) {
		double offset = offset_from_middle(search, &comparison, &half_width);
		step->side = (offset > 0) == (bisection->whole.change > 0) ? SIDE_BAD : SIDE_GOOD;
		step->is_sure = fabs(offset) > half_width;
		step->estimate = estimate_of_effect(&comparison.effects[TRIED_ARM - 1]);
		if (isnan(offset))
			is_run = error_set(error, ERROR_WORKLOAD, "the budget had no time for one pair");
	} else if (is_own_fault) {
		step->side = SIDE_SKIPPED;
		step->reason = redact_text(error->message);
	}
	comparison_finish(&comparison);
	return is_run || is_own_fault;
}

static const struct bisect_step *find_step(const struct bisection *bisection, const char *commit)
{
	for (size_t i = 0; i < bisection->step_count; i++) {
		if (string_equal(bisection->steps[i].commit, commit))
			return &bisection->steps[i];
	}
	return NULL;
}

static bool try_commit(struct search *search, const char *commit, enum side *side, struct error *error)
{
	struct bisection *bisection = search->bisection;
	const struct bisect_order *order = search->order;
	struct bisect_step step = {.estimate = NO_ESTIMATE};
	struct revision revision = {0};
	if (!find_step(bisection, commit)) {
		bool ok = repository_resolve(order->repository, commit, &revision, error);
		if (ok)
			ok = measure(search, commit, &step, error);
		if (!ok) {
			revision_finish(&revision);
			return false;
		}
		step.commit = revision.commit;
		step.subject = revision.subject;
		*ARRAY_APPEND(bisection->steps, bisection->step_count) = step;
		if (!order->on_step(order->observer, bisection, error))
			return false;
	}
	*side = find_step(bisection, commit)->side;
	return true;
}

/* The nearest to the middle that has not been skipped, or the chain's last. */
static size_t choose(const struct search *search)
{
	size_t last = search->chain.count - 1;
	for (size_t i = 0; i <= last * 2; i++) {
		size_t index = i % 2 ? (last - 1) / 2 + (i + 1) / 2 : (last - 1) / 2 - i / 2;
		const struct bisect_step *step =
			index < last ? find_step(search->bisection, search->chain.items[index]) : NULL;
		if (index < last && !(step && step->side == SIDE_SKIPPED))
			return index;
	}
	return last;
}

static void keep_part(struct strings *chain, size_t first, size_t end)
{
	struct strings part = {0};
	for (size_t i = first; i < end; i++)
		strings_add(&part, chain->items[i]);
	strings_finish(chain);
	*chain = part;
}

static bool narrow(struct search *search, struct error *error)
{
	struct strings *chain = &search->chain;
	while (chain->count > 1) {
		size_t index = choose(search);
		if (index + 1 == chain->count)
			break;
		enum side side = SIDE_SKIPPED;
		if (!try_commit(search, chain->items[index], &side, error))
			return false;
		if (side == SIDE_GOOD) {
			string_replace(&search->before, chain->items[index]);
			keep_part(chain, index + 1, chain->count);
		} else if (side == SIDE_BAD) {
			keep_part(chain, 0, index + 1);
		}
	}
	return true;
}

static bool list_chain(struct search *search, const char *last, struct error *error)
{
	AUTO_FREE char *range = string_format("%s..%s", search->before, last);
	AUTO_FREE char *lines = repository_ask(
		search->order->repository,
		(const char *const[]){"rev-list", "--first-parent", "--reverse", range, "--", NULL}, error);
	strings_finish(&search->chain);
	for (char *rest = lines; rest && *rest;)
		strings_add(&search->chain, strsep(&rest, "\n"));
	return lines != NULL;
}

/* Where the commit is a merge of a branch that has the change itself, the search goes on in that branch. */
static bool descend(struct search *search, bool *has_descended, struct error *error)
{
	const struct repository *repository = search->order->repository;
	struct error ignored;
	enum side side = SIDE_GOOD;
	*has_descended = false;
	if (search->chain.count != 1)
		return true;
	AUTO_FREE char *name = string_format("%s^2", search->chain.items[0]);
	AUTO_FREE char *branch = repository_ask(
		repository, (const char *const[]){"rev-parse", "--verify", "--quiet", name, NULL}, &ignored);
	if (!branch)
		return true;
	AUTO_FREE char *range = string_format("%s..%s", search->before, branch);
	AUTO_FREE char *news = repository_ask(
		repository, (const char *const[]){"rev-list", "-1", range, "--", NULL}, &ignored);
	if (!news || !*news)
		return true;
	if (!try_commit(search, branch, &side, error))
		return false;
	if (side != SIDE_BAD)
		return true;
	*has_descended = true;
	return list_chain(search, branch, error);
}

static void note_doubts(struct bisection *bisection, bool is_confirmed)
{
	struct findings *findings = &bisection->findings;
	if (!is_confirmed)
		finding_hint(findings_add(findings, FINDING_BISECT_UNCONFIRMED,
		                          "The search led to %.12s, but a comparison with what came before "
		                          "it does not show the change.",
		                          bisection->candidates.items[bisection->candidates.count - 1]),
		             "The change may have come little by little, or the host is too noisy for it: "
		             "raise --budget.");
	else if (bisection->candidates.count > 1)
		finding_hint(
			findings_add(findings, FINDING_BISECT_AMBIGUOUS,
		                     "The change is in one of %zu commits, of which only the last can be "
		                     "built and run.",
		                     bisection->candidates.count),
			"See logs/ in the result folder. A --build that mends them can tell them apart.");
	else if (isfinite(bisection->whole.change) &&
	         fabs(log1p(bisection->own.change)) <
	                 fabs(log1p(bisection->whole.change)) * MAIN_CAUSE_SHARE &&
	         (bisection->own.high < bisection->whole.low || bisection->own.low > bisection->whole.high))
		finding_hint(findings_add(findings, FINDING_BISECT_PARTIAL,
		                          "This commit makes %s of the whole %s, so others have a part too.",
		                          format_signed_percent(bisection->own.change).text,
		                          format_signed_percent(bisection->whole.change).text),
		             "Bisect the commits before it, and those after it.");
}

/* A fresh comparison across what is left, so that one wrong step cannot name a commit. */
static bool confirm(struct search *search, struct error *error)
{
	struct bisection *bisection = search->bisection;
	const char *last = search->chain.items[search->chain.count - 1];
	enum verdict verdict = VERDICT_SLOWER;
	struct revision revision = {0};
	bisection->own = bisection->whole;
	for (size_t i = 0; i < ARM_COUNT && search->order->repository->keeps_builds; i++)
		string_replace(&search->built[i], NULL);
	search->order->repository->keeps_builds = false;
	if (bisection->step_count > 0 &&
	    !compare_two(search, search->before, last, "confirmation", &bisection->own, &verdict, error))
		return false;
	bool is_confirmed = (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER) &&
	                    (bisection->own.change > 0) == (bisection->whole.change > 0);
	strings_add_all(&bisection->candidates, &search->chain);
	note_doubts(bisection, is_confirmed);
	bool ok = true;
	if (is_confirmed && search->chain.count <= 1)
		ok = repository_resolve(search->order->repository, last, &revision, error);
	bisection->commit = revision.commit;
	bisection->subject = revision.subject;
	return ok;
}

static bool search_all(struct search *search, struct error *error)
{
	struct bisection *bisection = search->bisection;
	enum verdict verdict = VERDICT_SLOWER;
	if (!list_chain(search, bisection->bad, error))
		return false;
	bisection->commit_count = search->chain.count;
	search->alpha = EFFECT_FAMILY_ALPHA / ceil(log2((double)search->chain.count + 1));
	/* A search that resumes knows the change, unless that was from zero. */
	if (isnan(bisection->whole.change) &&
	    !compare_two(search, bisection->good, bisection->bad, "ends", &bisection->whole, &verdict, error))
		return false;
	if (verdict == VERDICT_SAME || verdict == VERDICT_INCONCLUSIVE) {
		finding_hint(
			findings_add(
				&bisection->findings, FINDING_BISECT_NO_CHANGE,
				verdict == VERDICT_SAME
					? "The two ends are the same in %s, so there is no commit to find."
					: "No clear change in %s was seen between the two ends.",
				bisection->metric),
			verdict == VERDICT_SAME
				? "Check that the command runs what --build makes, by a relative path."
				: "Raise --budget.");
		return true;
	}
	if (!search->order->on_step(search->order->observer, bisection, error))
		return false;
	for (bool has_descended = true; has_descended;) {
		if (!narrow(search, error))
			return false;
		if (!descend(search, &has_descended, error))
			return false;
	}
	return confirm(search, error);
}

bool bisect_run(const struct bisect_order *order, struct bisection *bisection, struct error *error)
{
	struct search search = {
		.order = order, .bisection = bisection, .before = string_copy(bisection->good)};
	bisection->is_finished = search_all(&search, error);
	for (size_t i = 0; i < ARM_COUNT; i++)
		free(search.built[i]);
	strings_finish(&search.chain);
	free(search.before);
	return bisection->is_finished;
}
