/* Detects whether frame times sit on a cap, such as vsync or a limiter. docs/method.md has the rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How much of the time each part was at work; NaN where unknown. */
struct load {
	double thread;    /* the presenting one */
	double cpu_cores; /* the program, the --also trees and the display server */
	double gpu;       /* 0 for a software renderer */
	bool has_vsync;
	bool is_page;
	bool is_starved;      /* others kept every core busy, so time off the CPU need not be idle time */
	double other_threads; /* the least that they need: the busiest one's time, or the time of all on all
	                         cores */
	double presenting;    /* inside the present, where a renderer may be at work */
};

struct cap {
	bool is_capped;
	double period_ns;
	double missed_share; /* of frames that took two periods or more */
	double headroom;  /* the busiest part's idle share; NaN where a limiter spins, or nothing is known */
	bool is_possible; /* not capped for sure: it may as well wait for a GPU that cannot be sampled */
	bool is_obscured; /* the frames are regular, but the scheduler alone could make them so */
};

enum {
	CAP_MIN_FRAMES = 10
};

/* Whether the frames keep to one period as well as any cap holds them. Steady work can do that too. */
bool cap_is_plausible(const double *intervals_ns, size_t count);
/* Whether displays and limiters are commonly set to that period. */
bool cap_is_usual(double period_ns);
struct cap cap_detect(const double *intervals_ns, size_t count, const struct load *load);
