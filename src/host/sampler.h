/* Reads all sample sources together, at a pace that keeps their cost down. */
#pragma once

#include "host/sources/source.h"

/* The folder that has the host's /proc and /sys, for a container that has them mounted elsewhere. */
#define HOST_ROOT_VARIABLE "FRAMELAB_HOST_ROOT"

enum {
	SOURCE_COUNT = 15
};

enum sample_occasion {
	SAMPLE_ROUTINE,
	SAMPLE_MILESTONE,
	SAMPLE_LAST
};

struct sampler {
	struct sampling sampling;
	void *states[SOURCE_COUNT]; /* NULL where unavailable */
	int64_t period_ns;          /* 0: the default, which stretches where samples are costly */
	int64_t next_ns, next_thorough_ns;
	int64_t quick_period_ns;
	int64_t routine_cost_ns; /* of all samples so far that were not thorough */
};

extern const struct sample_source *const sample_sources[SOURCE_COUNT];

/* `sampling` needs its folder and `seen`; the paths default to this machine's. `whys` may be NULL. */
void sampler_init(struct sampler *sampler, const struct sampling *sampling, int64_t period_ns,
                  struct error whys[SOURCE_COUNT]);
/* Appends a sample. After a milestone the next few come sooner, so that a short run has some too. */
struct sample *sampler_take(struct sampler *sampler, enum sample_occasion occasion);
/* This is safe to call on zeroed storage. */
void sampler_finish(struct sampler *sampler);
