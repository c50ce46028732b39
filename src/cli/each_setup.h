/* Finds the workloads of `ab --each`, plans their comparisons, and takes up those that are stored. */
#pragma once

#include "cli/each.h"
#include "experiment/batch.h"
#include "model/workloads.h"

#define WORKLOADS_FOLDER "workloads"

struct each {
	struct comparing *comparing;
	const struct each_settings *settings;
	struct result_folder folder;
	int64_t budget_ns; /* as stated, or 0 */
	int64_t started_ns, earlier_ns;
	struct workloads result;
	/* These two are in the order of the result's rows. */
	struct batch_item *items;
	struct strings folders;
};

/* Takes storage that has its first two fields, and claims the folder. It needs finishing in any case. */
bool each_set_up(struct each *each, struct error *error);
/* Returns the folder of that workload's comparison, relative to the result's. */
char *each_folder_name(const struct each *each, size_t index);
/* Reads the workload's comparison from its folder. It needs finishing in any case. */
bool each_load_comparison(const struct each *each, size_t index, struct comparison *comparison,
                          struct error *error);
void each_finish(struct each *each);
