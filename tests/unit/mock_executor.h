/* A simulated host for the real engine. Nothing sleeps: its clock is a number. */
#pragma once

#include "experiment/engine.h"
#include "stats/random.h"

enum {
	MOCK_ARMS = 4
};

/* All are shares of the frame time. */
struct noise {
	const char *name;
	double launch;     /* each launch's own bias */
	bool heavy_tails;  /* which then follows Student's t with 2 degrees of freedom */
	double turn;       /* independent, for each stretch of frames */
	double drift;      /* steady, a second */
	double wander;     /* a random walk, over a second */
	double burst;      /* while another program runs, about half of the time */
	double late;       /* for every launch but the pair's first */
	double slot;       /* for every display but the first */
	double resolution; /* results are rounded to this, and so tie */
};

struct mock_arm {
	double effect;
	unsigned fails_every; /* launches */
	bool fails_beside_another;
	bool fails_to_prepare;
	uint64_t program_frames; /* 0: endless */
	uint64_t warmup_frames;

	bool alive, launched, failed;
	unsigned launches;
	struct launch launch;
	double bias;
	uint64_t presents, count;
	double total_ns;
};

struct mock {
	struct noise noise;
	struct mock_arm arms[MOCK_ARMS];
	const char *obstacle;
	int64_t interrupt_at_ns;
	bool keeps_log;
	struct text log; /* A for a launch of the first arm, a for its turn, < and > for hooks */

	struct random random;
	double now_ns, level, burst_change_ns;
	bool in_burst;
	size_t last_pair;
};

/* With 2 ms frames, the default threshold and budget, and commands that are never run. */
struct plan mock_plan(size_t arm_count, enum schedule schedule, uint64_t seed);
/* Finishes the plan. */
struct comparison mock_compare(struct mock *mock, struct plan *plan);
double mock_normal(struct random *random);
