#include "report/changes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "model/metrics.h"

static size_t length_of_subject(const char *metric)
{
	static const char *const own_subjects[] = {"frames/cpu_",     "frames/present_", "frames/gpu_",
	                                           "frames/display_", "frames/render_",  "frames/hitch",
	                                           "frames/dropped",  "frames/",         "process/cpu_"};
	static const char *const ranks[] = {"_median_", "_p90_", "_max_"};
	if (!metric_is_known(metric))
		return strlen(metric);
	if (metric_of_part_frames(metric))
		return (size_t)(metric_of_part_frames(metric) - metric);
	if (strchr(metric, '='))
		return (size_t)(strrchr(metric, '/') - metric);
	for (size_t i = 0; i < ARRAY_LENGTH(own_subjects); i++) {
		if (string_starts_with(metric, own_subjects[i]))
			return strlen(own_subjects[i]);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(ranks); i++) {
		if (strstr(metric, ranks[i]))
			return (size_t)(strstr(metric, ranks[i]) - metric);
	}
	return strlen(metric);
}

/* A mean that falls must not stand for a tail that grows. */
static char *key_of(const char *metric, double change, const char *context)
{
	bool is_worse = (change < 0) == metric_traits(metric).higher_is_better;
	return string_format("%c%.*s\n%s", is_worse ? '-' : '+', (int)length_of_subject(metric), metric,
	                     context ? context : "");
}

static int rank_of(const char *metric)
{
	if (string_ends_with(metric, METRIC_DEFAULT) || string_ends_with(metric, "/median_ns"))
		return 2;
	return metric_is_main(metric);
}

void changes_add(struct changes *changes, const char *metric, double change, const char *context)
{
	AUTO_FREE char *key = key_of(metric, change, context);
	uint32_t number = names_add_string(&changes->keys, key);
	while (changes->group_count <= number)
		*ARRAY_APPEND(changes->groups, changes->group_count) = (struct change_group){0};
	struct change_group *group = &changes->groups[number];
	if (group->count++ == 0 || rank_of(metric) > rank_of(group->leader))
		group->leader = metric;
}

void changes_add_notable(struct changes *changes, const struct summary *summaries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (summaries[i].is_notable)
			changes_add(changes, summaries[i].name, summaries[i].change, NULL);
	}
}

char *changes_label(const struct changes *changes, const char *metric, double change, const char *context)
{
	AUTO_FREE char *key = key_of(metric, change, context);
	const struct change_group *group = &changes->groups[names_find(&changes->keys, key)];
	if (!string_equal(group->leader, metric))
		return NULL;
	if (group->count == 1)
		return string_copy(metric);
	return string_format("%s (+%zu related)", metric, group->count - 1);
}

char *changes_label_of_summary(const struct changes *changes, const struct summary *summary)
{
	if (!summary->is_notable)
		return string_copy(summary->name);
	return changes_label(changes, summary->name, summary->change, NULL);
}

void changes_finish(struct changes *changes)
{
	names_finish(&changes->keys);
	free(changes->groups);
	*changes = (struct changes){0};
}
