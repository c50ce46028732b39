#include "analyze/probes/draw_sorting.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/memory.h"

struct sort_key {
	size_t kind, distinct;
};

void draw_sorter_add_draw(struct draw_sorter *sorter)
{
	*ARRAY_APPEND(sorter->draws, sorter->draw_count) = sorter->now;
}

static void count_changes(const struct draw_sorter *sorter, uint64_t *changes)
{
	for (size_t i = 1; i < sorter->draw_count; i++) {
		for (size_t kind = 0; kind < SORTED_KINDS; kind++)
			changes[kind] += sorter->draws[i].values[kind] != sorter->draws[i - 1].values[kind];
	}
}

static size_t count_distinct(const struct draw_sorter *sorter, size_t kind)
{
	struct map seen = {0};
	for (size_t i = 0; i < sorter->draw_count; i++)
		map_number(&seen, sorter->draws[i].values[kind]);
	size_t count = seen.count;
	map_finish(&seen);
	return count;
}

static int compare_keys(const void *a, const void *b)
{
	const struct sort_key *left = a;
	const struct sort_key *right = b;
	if (left->distinct != right->distinct)
		return left->distinct < right->distinct ? -1 : 1;
	return left->kind < right->kind ? -1 : 1;
}

static int compare_draws(const void *a, const void *b, void *order)
{
	const struct sort_key *keys = order;
	for (size_t i = 0; i < SORTED_KINDS; i++) {
		uint32_t left = ((const struct draw_state *)a)->values[keys[i].kind];
		uint32_t right = ((const struct draw_state *)b)->values[keys[i].kind];
		if (left != right)
			return left < right ? -1 : 1;
	}
	return 0;
}

/* As an engine would, it sorts first by what many draws share, such as the shader, and last by what few do.
 */
void draw_sorter_end_run(struct draw_sorter *sorter)
{
	struct sort_key keys[SORTED_KINDS];
	if (sorter->draw_count > 1) {
		for (size_t kind = 0; kind < SORTED_KINDS; kind++)
			keys[kind] =
				(struct sort_key){.kind = kind, .distinct = count_distinct(sorter, kind)};
		qsort(keys, SORTED_KINDS, sizeof(*keys), compare_keys);
		count_changes(sorter, sorter->changes);
		qsort_r(sorter->draws, sorter->draw_count, sizeof(*sorter->draws), compare_draws, keys);
		count_changes(sorter, sorter->sorted_changes);
	}
	free(sorter->draws);
	sorter->draws = NULL;
	sorter->draw_count = 0;
}
