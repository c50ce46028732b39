#include "model/workloads.h"

#include <math.h>
#include <stdlib.h>

const char *const workload_status_names[WORKLOAD_STATUS_COUNT] = {"not_measured", "measured", "failed"};
const char *const workload_images_names[WORKLOAD_IMAGES_COUNT] = {"not_compared", "match", "unstable",
                                                                  "differ"};

enum rank {
	RANK_FAILED,
	RANK_SLOWER,
	RANK_UNCHANGED,
	RANK_FASTER,
	RANK_NOT_MEASURED
};

static enum rank rank_of_effect(const struct effect *effect)
{
	if (effect->verdict == VERDICT_SLOWER)
		return RANK_SLOWER;
	if (effect->verdict == VERDICT_FASTER)
		return RANK_FASTER;
	return RANK_UNCHANGED;
}

static double loss_of(const struct effect *effect)
{
	if (isnan(effect->change))
		return 0;
	return metric_traits(effect->metric).higher_is_better ? -effect->change : effect->change;
}

static bool is_worse(const struct effect *effect, const struct effect *other)
{
	if (rank_of_effect(effect) != rank_of_effect(other))
		return rank_of_effect(effect) < rank_of_effect(other);
	return loss_of(effect) > loss_of(other);
}

const struct effect *workload_worst_effect(const struct workload *workload)
{
	const struct effect *worst = NULL;
	for (size_t i = 0; i < workload->effect_count; i++) {
		if (!worst || is_worse(&workload->effects[i], worst))
			worst = &workload->effects[i];
	}
	return worst;
}

static enum rank rank_of(const struct workload *workload)
{
	const struct effect *worst = workload_worst_effect(workload);
	if (workload->status == WORKLOAD_FAILED)
		return RANK_FAILED;
	return worst ? rank_of_effect(worst) : RANK_NOT_MEASURED;
}

static bool precedes(const void *data, uint32_t a, uint32_t b)
{
	const struct workload *items = data;
	const struct effect *first = workload_worst_effect(&items[a]);
	const struct effect *second = workload_worst_effect(&items[b]);
	if (rank_of(&items[a]) != rank_of(&items[b]))
		return rank_of(&items[a]) < rank_of(&items[b]);
	return first && second && is_worse(first, second);
}

struct order workloads_worst_first(const struct workloads *workloads)
{
	return order_find(workloads->count, precedes, workloads->items);
}

size_t workloads_count(const struct workloads *workloads, enum workload_status status)
{
	size_t count = 0;
	for (size_t i = 0; i < workloads->count; i++)
		count += workloads->items[i].status == status;
	return count;
}

void workload_finish(struct workload *workload)
{
	for (size_t i = 0; i < workload->effect_count; i++)
		free(workload->effects[i].metric);
	free(workload->effects);
	free(workload->name);
	free(workload->folder);
	free(workload->reason);
	free(workload->failed_check);
	findings_finish(&workload->findings);
	*workload = (struct workload){0};
}

void workloads_clear_overalls(struct workloads *workloads)
{
	for (size_t i = 0; i < workloads->overall_count; i++)
		strings_finish(&workloads->overalls[i].left_out);
	free(workloads->overalls);
	workloads->overalls = NULL;
	workloads->overall_count = 0;
}

void workloads_finish(struct workloads *workloads)
{
	for (size_t i = 0; i < workloads->count; i++)
		workload_finish(&workloads->items[i]);
	workloads_clear_overalls(workloads);
	comparison_finish(&workloads->outline);
	free(workloads->items);
	free(workloads->shard);
	free(workloads->match_digest);
	free(workloads->failed_check);
	*workloads = (struct workloads){0};
}
