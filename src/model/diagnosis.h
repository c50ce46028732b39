/* Holds what bounds a program's frame rate, and the evidence for it. */
#pragma once

#include "model/comparison.h"
#include "model/probes.h"

/* The parts of a frame come first. */
/* The report looks inside the parts that have this much of the frame. */
#define DIAGNOSIS_EXAMINED_SHARE 0.2

enum bound {
	BOUND_CPU,
	BOUND_DRIVER,
	BOUND_PRESENT,
	BOUND_FRAGMENT,
	BOUND_GEOMETRY,
	BOUND_SYNC,
	BOUND_LOCK,
	BOUND_SLEEP,
	BOUND_PART_COUNT,
	BOUND_CAPPED = BOUND_PART_COUNT,
	BOUND_MIXED,
	BOUND_UNKNOWN,
	BOUND_COUNT
};

/* The arms. From no-fragments to delayed, each also does what those before it do. */
enum trial {
	TRIAL_UNTOUCHED,
	TRIAL_NO_FRAGMENTS,
	TRIAL_ONE_TRIANGLE,
	TRIAL_NO_DRAWS,
	TRIAL_DELAYED,
	TRIAL_DROP_REDUNDANT,
	TRIAL_COUNT
};

/* Against the untouched program. All NaN where it was not tried. */
struct trial_result {
	double mean_ns, change, low, high;
};

/* One of the costliest passes or shaders. Figures that are not known are NaN. */
struct suspect {
	char *name;
	bool is_shader;
	double gpu_ns;
	double gain, low, high; /* the share of the frame time that skipping it saved */
};

struct diagnosis {
	char *command;
	char *renderer;
	bool is_software;
	double frame_ns;
	enum bound bound;
	double shares[BOUND_PART_COUNT]; /* of the frame; NaN where unknown */
	double hidden_share;             /* of the frame, in which the GPU works while the CPU does */
	double most_gain;                /* as a share of the frame time */
	char *summary, *advice, *next_command;
	struct trial_result trials[TRIAL_COUNT];
	struct suspect *suspects; /* the passes first, and each kind by its gain */
	size_t suspect_count;
	double delay_ns;
	uint64_t pairs;
	enum schedule schedule;
	int64_t elapsed_ns;
	/* Of the untouched program, from the probes. */
	struct metrics metrics;
	struct rankings rankings;
	struct findings findings;
};

struct diagnosis diagnosis_empty(void);
void diagnosis_finish(struct diagnosis *diagnosis);

extern const char *const bound_names[BOUND_COUNT];
/* To follow "bound by". */
extern const char *const bound_meanings[BOUND_PART_COUNT];
extern const char *const trial_names[TRIAL_COUNT];
