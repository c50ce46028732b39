/*
 * Reports one change once. A scope that gets slower moves its mean, median, total and self time, and the
 * frames move their percentiles and rates. Of the metrics about one subject that moved the same way, one is
 * shown and the rest are counted.
 */
#pragma once

#include "base/names.h"
#include "model/summaries.h"

struct change_group {
	const char *leader; /* borrowed */
	size_t count;       /* 0 once it has been folded into another group */
};

/* Zeroed storage is empty. */
struct changes {
	struct names keys;
	struct change_group *groups; /* by the number of their key */
	size_t group_count;
};

/* Changes in different contexts, such as scenarios, are never one. `context` may be NULL. */
void changes_add(struct changes *changes, const char *metric, double change, const char *context);
/* Adds the summaries that are notable. */
void changes_add_notable(struct changes *changes, const struct summary *summaries, size_t count);
/*
 * After changes_add_notable with the same summaries: counts the changes that the frame time's change
 * explains, such as that of the CPU time or the wall time, as related to the frame time.
 */
void changes_fold_into_frame_time(struct changes *changes, const struct summary *summaries, size_t count);
/* For a change that was added: its label, such as "frames/fps (+6 related)"; or NULL where another stands for
 * it. */
char *changes_label(const struct changes *changes, const char *metric, double change, const char *context);
void changes_finish(struct changes *changes);

/* The same for any summary. One that is not notable has its name. */
char *changes_label_of_summary(const struct changes *changes, const struct summary *summary);
