#include "experiment/batch.h"

#include <math.h>

#include "base/memory.h"
#include "experiment/default_screenshot.h"
#include "experiment/suspicion.h"

/* The default spare time fills the budget of a single comparison, and is no less than either of these. */
#define SPARE_SHARE_OF_FIRST_PASS 0.15
#define SPARE_STEPS 4
/* The overtime is as long again, and no less than this. */
#define OVERTIME_STEPS 10

static int64_t now_ns(const struct batch *batch)
{
	return batch->ops->now_ns(batch->self);
}

static size_t count_pairs(const struct batch_item *item)
{
	return comparison_fewest_pairs(&item->comparison);
}

static bool has_change(const struct comparison *comparison)
{
	for (size_t i = 0; i + 1 < comparison->arm_count && i < comparison->effect_count; i++) {
		enum verdict verdict = comparison->effects[i].verdict;
		if (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER)
			return true;
	}
	return false;
}

static bool conclude(struct batch_item *item, bool ok, struct error *error)
{
	item->plan.explains = item->plan.explains && has_change(&item->comparison);
	ok = engine_conclude(item->engine, ok, error);
	item->engine = NULL;
	item->is_closed = true;
	return ok;
}

static bool warm_up(struct batch_item *item, struct executor executor, struct error *error)
{
	item->engine = engine_create(&item->plan, executor, (struct engine_observer){0}, &item->comparison);
	if (!engine_warm_up(item->engine, error))
		return false;
	if (item->picks_screenshot && item->comparison.stop == STOP_UNFINISHED)
		default_screenshot_pick(&item->comparison, &item->plan.options);
	return true;
}

/* Whether the other workloads can go on after that error of one. */
static bool survives(struct batch_item *item, bool has_begun, const struct error *error)
{
	if (error->kind == ERROR_SYSTEM)
		return false;
	if (has_begun || error->kind == ERROR_INTERRUPTED)
		return true;
	/* An arm that has changed since the stored pairs has done so for every workload. */
	if (error->kind == ERROR_INPUT)
		return false;
	item->failure = string_copy(error->message);
	return true;
}

/* Runs the item's warm-up or its next step. With `is_last`, it only concludes the item. */
static bool attend(struct batch *batch, size_t index, bool is_last, struct error *error)
{
	struct batch_item *item = &batch->items[index];
	struct executor executor;
	struct error later;
	if (!batch->ops->acquire(batch->self, index, &executor, error)) {
		if (item->engine)
			conclude(item, false, error);
		return false;
	}
	int64_t begin_ns = now_ns(batch);
	bool ok = true;
	if (!item->engine)
		ok = warm_up(item, executor, error);
	else if (!is_last)
		ok = engine_step(item->engine, error);
	item->step_ns = now_ns(batch) - begin_ns;
	bool has_begun = engine_has_begun(item->engine);
	if (!ok || is_last || item->comparison.stop != STOP_UNFINISHED)
		ok = conclude(item, ok, error);
	if (!ok)
		ok = survives(item, has_begun, error);
	/* The engine's own figure includes the time of the other workloads. */
	item->elapsed_ns += now_ns(batch) - begin_ns;
	item->comparison.elapsed_ns = item->elapsed_ns;
	bool is_released = batch->ops->release(batch->self, index, has_begun, ok ? error : &later);
	return ok && is_released;
}

static bool lacks_first_pairs(const struct batch_item *item)
{
	return item->plan.pairs || count_pairs(item) < BATCH_FIRST_PAIRS;
}

static bool fits(const struct batch_item *item, int64_t left_ns)
{
	/* A stored comparison needs its warm-up runs, which take about as long as a pair. */
	int64_t needed_ns = item->engine ? item->step_ns : 2 * item->step_ns;
	return !item->is_closed && needed_ns < left_ns;
}

/* Returns the batch's count if there is none. */
static size_t find_first_pass(const struct batch *batch, int64_t left_ns)
{
	size_t index = 0;
	while (index < batch->count &&
	       !(fits(&batch->items[index], left_ns) && lacks_first_pairs(&batch->items[index])))
		index++;
	return index;
}

/* Likewise. `suspect_left_ns` is the time that is left for an item with a suspected change. */
static size_t find_likeliest(const struct batch *batch, int64_t left_ns, int64_t suspect_left_ns)
{
	AUTO_VALUES struct values variances = {0};
	size_t best = batch->count;
	double best_score = -INFINITY;
	for (size_t i = 0; i < batch->count; i++)
		suspicion_add_variances(&batch->items[i].comparison, &variances);
	double usual_variance = suspicion_usual_variance(&variances);
	for (size_t i = 0; i < batch->count; i++) {
		const struct batch_item *item = &batch->items[i];
		if (item->is_closed)
			continue;
		struct suspicion suspicion = suspicion_of(&item->comparison, usual_variance);
		if (!fits(item, suspicion.is_strong ? suspect_left_ns : left_ns))
			continue;
		if (best == batch->count || suspicion.score > best_score) {
			best = i;
			best_score = suspicion.score;
		}
	}
	return best;
}

static int64_t longest_step_ns(const struct batch *batch)
{
	int64_t longest_ns = 0;
	for (size_t i = 0; i < batch->count; i++) {
		if (!batch->items[i].is_closed)
			longest_ns = MAX(longest_ns, batch->items[i].step_ns);
	}
	return longest_ns;
}

static int64_t choose_spare_ns(const struct batch *batch, int64_t first_pass_ns)
{
	int64_t share_ns = (int64_t)(SPARE_SHARE_OF_FIRST_PASS * (double)first_pass_ns);
	int64_t spare_ns = MAX(PLAN_DEFAULT_BUDGET_NS - first_pass_ns, share_ns);
	return MAX(spare_ns, SPARE_STEPS * longest_step_ns(batch));
}

static bool hand_out_time(struct batch *batch, struct error *error)
{
	int64_t started_ns = now_ns(batch);
	int64_t end_ns = batch->budget_ns;
	int64_t overtime_ns = 0;
	while (!batch->ops->interrupted(batch->self)) {
		int64_t spent_ns = now_ns(batch) - started_ns;
		size_t index = find_first_pass(batch, batch->budget_ns ? end_ns - spent_ns : INT64_MAX);
		if (index == batch->count && !end_ns) {
			end_ns = spent_ns + choose_spare_ns(batch, spent_ns);
			overtime_ns = MAX(end_ns - spent_ns, OVERTIME_STEPS * longest_step_ns(batch));
		}
		if (index == batch->count)
			index = find_likeliest(batch, end_ns - spent_ns, end_ns + overtime_ns - spent_ns);
		if (index == batch->count)
			break;
		if (!attend(batch, index, false, error))
			return false;
	}
	return true;
}

bool batch_run(struct batch *batch, struct error *error)
{
	struct error later;
	for (size_t i = 0; i < batch->count; i++) {
		struct batch_item *item = &batch->items[i];
		size_t stored_pairs = count_pairs(item);
		item->elapsed_ns = item->comparison.elapsed_ns;
		if (stored_pairs > 0)
			item->step_ns = item->comparison.pairs_elapsed_ns / (int64_t)stored_pairs;
	}
	bool ok = hand_out_time(batch, error);
	for (size_t i = 0; i < batch->count; i++) {
		if (batch->items[i].engine && !attend(batch, i, true, ok ? error : &later))
			ok = false;
	}
	return ok;
}
