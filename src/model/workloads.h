/* Holds the result of `ab --each`: a row for each workload's comparison, and their geometric mean. */
#pragma once

#include "base/order.h"
#include "model/comparison.h"

enum workload_status {
	WORKLOAD_NOT_MEASURED,
	WORKLOAD_MEASURED,
	WORKLOAD_FAILED,
	WORKLOAD_STATUS_COUNT
};

enum workload_images {
	WORKLOAD_IMAGES_NOT_COMPARED,
	WORKLOAD_IMAGES_MATCH,
	WORKLOAD_IMAGES_UNSTABLE,
	WORKLOAD_IMAGES_DIFFER,
	WORKLOAD_IMAGES_COUNT
};

struct workload {
	char *name;   /* its path, redacted */
	char *folder; /* of its comparison, relative to the result's; NULL until that has begun */
	enum workload_status status;
	char *reason; /* why it failed, or NULL */
	enum workload_images images;
	uint64_t crashes;   /* among the runs of the pairs that count */
	char *failed_check; /* the choice of --fail-on that it meets, or NULL */
	int64_t elapsed_ns;
	struct effect *effects; /* of the chosen metric, for each arm but the first; none unless measured */
	size_t effect_count;
	struct findings findings;
};

/* One arm's geometric mean. Only the change, its interval and the verdict of `effect` are set. */
struct overall {
	struct effect effect;
	uint64_t workload_count;
	struct strings left_out; /* names */
};

struct workloads {
	/* What the comparisons share: the arms as they were typed, the metric and the host. It has no runs.
	 */
	struct comparison outline;
	char *shard;          /* "2/4", or NULL */
	uint64_t match_count; /* in all shards */
	char *match_digest;   /* of those paths */
	uint64_t first_pairs; /* how many pairs of each workload the geometric mean takes */
	struct workload *items;
	size_t count;
	struct overall *overalls; /* for each arm but the first */
	size_t overall_count;
	char *failed_check; /* the choice of --fail-on that a geometric mean meets, or NULL */
};

/* The effect of the arm that did worst, or NULL. */
const struct effect *workload_worst_effect(const struct workload *workload);
/* Failed workloads come first, then those that are slower, and those that were not measured last. */
struct order workloads_worst_first(const struct workloads *workloads);
size_t workloads_count(const struct workloads *workloads, enum workload_status status);
void workload_finish(struct workload *workload);
void workloads_clear_overalls(struct workloads *workloads);
void workloads_finish(struct workloads *workloads);

extern const char *const workload_status_names[WORKLOAD_STATUS_COUNT];
extern const char *const workload_images_names[WORKLOAD_IMAGES_COUNT];
