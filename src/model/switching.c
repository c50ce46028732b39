#include "model/switching.h"

#include <stdlib.h>

const struct switch_block *switching_block_at(const struct switching *switching, uint64_t offset)
{
	size_t low = 0;
	size_t high = switching->block_count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (switching->blocks[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < switching->block_count ? &switching->blocks[low] : NULL;
}

struct experiments switching_all_experiments(const struct switching *switching)
{
	struct experiments all = {0};
	for (size_t arm = 0; arm < switching->arm_count; arm++)
		all = experiments_join(&all, &switching->settings[arm].experiments);
	return all;
}

unsigned switching_varied_experiments(const struct switching *switching)
{
	unsigned varied = 0;
	for (size_t arm = 1; arm < switching->arm_count; arm++) {
		const struct experiments *own = &switching->settings[arm].experiments;
		varied |= own->kinds ^ switching->settings[0].experiments.kinds;
		/* Each arm's skip is a setting of its own, even of the same kind. */
		varied |= own->kinds & SKIPPING_EXPERIMENTS;
	}
	return varied;
}

void switching_finish(struct switching *switching)
{
	free(switching->settings);
	free(switching->blocks);
	*switching = (struct switching){0};
}
