#include "experiment/stopping.h"

#include <math.h>

#include "analyze/compare/effect.h"

/* Before there are ample pairs, an interval that reaches over this share of the change is worth another. */
#define MAX_EARLY_REACH 0.25
/* A difference in hitch time that is worth more pairs, and how much of its interval it then has to span. */
#define SUSPECTED_HITCH_SHARE 0.02
#define SUSPECTED_REACH 0.5
/* The closing sentence names a change in the loading from this size on. */
#define SUSPECTED_LOADING_CHANGE 0.1

/* Whether an arm seems to stutter much more or less than the first, although that is not sure yet. */
static bool suspects_stutter(const struct comparison *comparison)
{
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		struct effect hitches =
			comparison_effect(comparison, arm, METRIC_HITCH_SHARE,
		                          comparison->alpha / (double)(comparison->arm_count - 1));
		double reach = hitches.difference_high - hitches.difference;
		if (!effect_shows_stutter(&hitches) &&
		    fabs(hitches.difference) >= fmax(SUSPECTED_HITCH_SHARE, SUSPECTED_REACH * reach))
			return true;
	}
	return false;
}

static bool has_scopes(const struct arm_run *run)
{
	for (size_t i = 0; run && i < run->metrics.count; i++) {
		if (metric_is_of_trace(run->metrics.items[i].name) ||
		    metric_of_part_frames(run->metrics.items[i].name))
			return true;
	}
	return false;
}

static bool suspects_loading(const struct comparison *comparison, size_t arm)
{
	const struct segments *segments = &comparison->arms[0].segments;
	if (segments->count == 0 || segments->items[0].kind != SEGMENT_LOADING)
		return false;
	return fabs(comparison_effect(comparison, arm, METRIC_LOAD, comparison->alpha).change) >=
	       SUSPECTED_LOADING_CHANGE;
}

/* The cost then shows only in the other metrics, whose intervals are wider. */
static bool is_same_under_cap(const struct comparison *comparison, size_t arm)
{
	const struct arm_run *run = arm_find_run(&comparison->arms[arm], comparison->last_pair);
	if (!run || comparison->effects[arm - 1].verdict != VERDICT_SAME)
		return false;
	return findings_find(&run->findings, FINDING_FRAME_CAP) != NULL;
}

/*
 * A few pairs can prove a change and leave its size wide open. Nor can they judge the parts of a run, whose
 * intervals are wider: its loading, its scenes, its phases and scopes, and under a pinned clock its frames.
 */
static bool is_hasty(const struct comparison *comparison)
{
	if (comparison_fewest_pairs(comparison) >= DESIGN_AMPLE_PAIRS)
		return false;
	if (segments_count_measured(&comparison->arms[0].segments) > 1 || comparison->pin_hz > 0)
		return true;
	if (has_scopes(arm_find_run(&comparison->arms[0], comparison->last_pair)))
		return true;
	for (size_t arm = 1; arm < comparison->arm_count; arm++) {
		const struct effect *effect = &comparison->effects[arm - 1];
		double reach = (effect->high - effect->low) / 2;
		if (reach > fmax(comparison->threshold, MAX_EARLY_REACH * fabs(effect->change)) ||
		    suspects_loading(comparison, arm) || is_same_under_cap(comparison, arm))
			return true;
	}
	return false;
}

bool stopping_has_answer(const struct plan *plan, const struct comparison *comparison, bool is_clear)
{
	if (plan->stop_rule.is_settled)
		return plan->stop_rule.is_settled(plan->stop_rule.self, comparison);
	return is_clear && !suspects_stutter(comparison) && !is_hasty(comparison);
}
