#include "analyze/frames/cap.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/values.h"
#include "stats/summary.h"

/* A frame is on the grid within this share of a period from one of its multiples, and so many must be. */
#define GRID_TOLERANCE 0.25
#define MIN_ON_GRID 0.7
/* With this many frames at half of the median, the median is a missed refresh. */
#define MIN_ON_TIME 0.15
/*
 * How far the period strays between parts of the run: for any cap, where all is mostly idle, and for a
 * spinning one.
 */
#define STEADY 0.005
#define STEADY_IF_IDLE 0.02
#define LOCKED 0.002
/* A compositor that times itself, or a variable refresh rate, strays further. */
#define STEADY_UNDER_VSYNC 0.1
#define NEARLY_IDLE 0.4
/*
 * Frames that make up for each other keep to a clock: parts then stray by less than this share of what chance
 * gives.
 */
#define LOCKED_SHARE_OF_CHANCE 0.35
/* A limiter that catches up after late frames holds the mean of each part this well, however they jitter. */
#define STEADY_IF_CATCHING_UP 0.01
/* Real work does not repeat to this precision. */
#define EXACT 0.0007
/* No display or limiter runs faster. */
#define SHORTEST_PERIOD_NS 5e5
/* A program that queues for a core gets its frames in multiples of the scheduler's slice or tick. */
#define LONGEST_SLICE_NS 4.5e6
#define MOSTLY_IDLE 0.55
#define BUSY 0.8
#define GPU_BOUND 0.9
#define USUAL_RATE_TOLERANCE 0.0015
/* A browser's callbacks come up to a millisecond after each refresh, of a display of 60 Hz or more. */
#define PAGE_RATE_TOLERANCE 0.012
/* Displays run at rates such as 59.94 and 143.86 Hz. */
#define REFRESH_TOLERANCE 0.004
#define TELLING_MISSES 0.03
#define LONGEST_REFRESH_NS 17e6
/* From a median absolute deviation to a standard deviation. */
#define NORMAL_SCALE 1.4826

enum {
	MAX_BLOCKS = 12,
	MIN_BLOCK_FRAMES = 5,
	MIN_LOCKED_FRAMES = 60
};

struct grid {
	double period_ns;
	double on_grid, missed;                           /* shares of the frames */
	double frame_spread, block_spread, chance_spread; /* shares of the period */
};

/* The multiple of the period that a frame took, or 0 if it is off the grid. */
static double periods_of(double interval_ns, double period_ns)
{
	double exact = interval_ns / period_ns;
	double periods = exact < 0x1p52 ? (double)(int64_t)(exact + 0.5) : exact;
	return fabs(exact - periods) <= GRID_TOLERANCE ? periods : 0;
}

static double refine(const double *intervals_ns, size_t count, double period_ns)
{
	double total_ns = 0;
	double total_periods = 0;
	for (size_t i = 0; i < count; i++) {
		double periods = periods_of(intervals_ns[i], period_ns);
		total_ns += periods > 0 ? intervals_ns[i] : 0;
		total_periods += periods;
	}
	return total_periods > 0 ? total_ns / total_periods : INFINITY;
}

static double guess_period(const double *intervals_ns, size_t count, double *scratch)
{
	size_t at_half = 0;
	memcpy(scratch, intervals_ns, count * sizeof(*scratch));
	double median_ns = fmax(summary_select(scratch, count, 500), 1);
	for (size_t i = 0; i < count; i++)
		at_half += periods_of(intervals_ns[i], median_ns / 2) == 1;
	return (double)at_half >= MIN_ON_TIME * (double)count ? median_ns / 2 : median_ns;
}

static struct grid fit_grid(const double *intervals_ns, size_t count)
{
	AUTO_VALUES struct values scratch = values_create(count);
	double guess_ns = refine(intervals_ns, count, guess_period(intervals_ns, count, scratch.items));
	double periods_ns[MAX_BLOCKS];
	double strays[MAX_BLOCKS];
	size_t blocks = MIN(count / MIN_BLOCK_FRAMES, MAX_BLOCKS);
	size_t on_grid = 0;
	size_t missed = 0;
	for (size_t i = 0; i < blocks; i++) {
		size_t first = i * count / blocks;
		periods_ns[i] = refine(intervals_ns + first, (i + 1) * count / blocks - first, guess_ns);
	}
	struct grid grid = {summary_select(periods_ns, blocks, 500)};
	for (size_t i = 0; i < blocks; i++)
		strays[i] = fabs(periods_ns[i] / grid.period_ns - 1);
	/* Two thirds of normal values lie within one standard deviation. */
	grid.block_spread = summary_select(strays, blocks, 680);
	for (size_t i = 0; i < count; i++) {
		double periods = periods_of(intervals_ns[i], grid.period_ns);
		missed += periods > 1;
		if (periods > 0)
			scratch.items[on_grid++] = fabs(intervals_ns[i] / grid.period_ns - periods);
	}
	grid.missed = (double)missed / (double)count;
	grid.on_grid = (double)on_grid / (double)count;
	grid.frame_spread = on_grid ? summary_select(scratch.items, on_grid, 500) * NORMAL_SCALE : INFINITY;
	grid.chance_spread = grid.frame_spread / sqrt((double)count / (double)blocks);
	return grid;
}

/*
 * The period of frames that make up for each other, or 0. Their sum keeps to a clock, and no single one
 * need.
 */
static double caught_up_period(const double *intervals_ns, size_t count)
{
	double means_ns[MAX_BLOCKS];
	double strays[MAX_BLOCKS];
	if (count < MIN_LOCKED_FRAMES)
		return 0;
	for (size_t i = 0; i < MAX_BLOCKS; i++) {
		size_t first = i * count / MAX_BLOCKS;
		means_ns[i] = summary_mean(intervals_ns + first, (i + 1) * count / MAX_BLOCKS - first);
	}
	double period_ns = summary_select(means_ns, MAX_BLOCKS, 500);
	for (size_t i = 0; i < MAX_BLOCKS; i++)
		strays[i] = fabs(means_ns[i] / period_ns - 1);
	double block_spread = summary_select(strays, MAX_BLOCKS, 680);
	AUTO_VALUES struct values jitters = values_create(count);
	for (size_t i = 0; i < count; i++)
		jitters.items[i] = fabs(intervals_ns[i] / period_ns - 1);
	double chance_spread = summary_select(jitters.items, count, 680) / sqrt((double)count / MAX_BLOCKS);
	bool keeps_time = block_spread <= fmin(STEADY_IF_CATCHING_UP, LOCKED_SHARE_OF_CHANCE * chance_spread);
	return keeps_time && period_ns >= SHORTEST_PERIOD_NS ? period_ns : 0;
}

static bool is_near_usual_rate(double period_ns, double tolerance)
{
	static const double rates_hz[] = {20,  24,  25,  30,  40,  48,  50,  60,  72,  75,  90,  100,
	                                  120, 144, 165, 180, 200, 240, 250, 300, 360, 500, 1000};
	for (size_t i = 0; i < ARRAY_LENGTH(rates_hz); i++) {
		if (fabs(period_ns * rates_hz[i] / 1e9 - 1) <= tolerance)
			return true;
	}
	return false;
}

bool cap_is_usual(double period_ns)
{
	return is_near_usual_rate(period_ns, USUAL_RATE_TOLERANCE);
}

bool cap_is_plausible(const double *intervals_ns, size_t count)
{
	if (count < CAP_MIN_FRAMES)
		return false;
	struct grid grid = fit_grid(intervals_ns, count);
	return (grid.on_grid >= MIN_ON_GRID && grid.period_ns >= SHORTEST_PERIOD_NS &&
	        grid.block_spread <= STEADY_IF_IDLE + grid.chance_spread) ||
	       caught_up_period(intervals_ns, count) > 0;
}

static struct cap detect_on_grid(const double *intervals_ns, size_t count, const struct load *load)
{
	if (count < CAP_MIN_FRAMES)
		return (struct cap){0};
	struct grid grid = fit_grid(intervals_ns, count);
	/* Under vsync a GPU lowers its clock until it is busy again. */
	if (!(grid.on_grid >= MIN_ON_GRID) || grid.period_ns < SHORTEST_PERIOD_NS ||
	    (load->gpu >= GPU_BOUND && !(load->has_vsync && cap_is_usual(grid.period_ns))))
		return (struct cap){0};
	if (load->is_starved && grid.period_ns < LONGEST_SLICE_NS && !(load->has_vsync && load->gpu != 0))
		return (struct cap){.is_obscured = true};
	/* Another tool's log does not say how busy the CPU was, so only the rate itself can show a cap. */
	if (isnan(load->thread)) {
		bool is_cap = (cap_is_usual(grid.period_ns) && grid.block_spread <= STEADY) ||
		              (count >= MIN_LOCKED_FRAMES && grid.block_spread <= LOCKED &&
		               grid.frame_spread <= EXACT);
		return (struct cap){is_cap, grid.period_ns, grid.missed, NAN};
	}
	double busiest = fmax(fmax(load->thread, load->cpu_cores), load->gpu);
	/* A program that waits, and is steady, may be waiting for a GPU that framelab cannot see. */
	bool knows_all = !isnan(load->gpu);
	/* Vsync may be on and not be what holds the frames, as under a variable refresh rate. Missed
	 * refreshes show it. */
	bool is_refresh = load->has_vsync && load->gpu != 0 &&
	                  (knows_all || is_near_usual_rate(grid.period_ns, REFRESH_TOLERANCE) ||
	                   grid.missed >= TELLING_MISSES);
	bool has_reason = cap_is_usual(grid.period_ns) || is_refresh;
	bool is_steady = grid.block_spread <= STEADY;
	bool seems_idle = busiest < MOSTLY_IDLE ? grid.block_spread <= STEADY_IF_IDLE + grid.chance_spread
	                                        : busiest < BUSY && is_steady;
	bool idles = seems_idle && (knows_all || has_reason);
	bool follows_vsync = load->has_vsync && knows_all && busiest < NEARLY_IDLE &&
	                     grid.block_spread <= STEADY_UNDER_VSYNC;
	bool waits = is_steady && has_reason && load->thread < BUSY;
	bool keeps_time = count >= MIN_LOCKED_FRAMES && grid.block_spread <= LOCKED &&
	                  (knows_all || has_reason || load->thread >= BUSY) &&
	                  (grid.block_spread <= LOCKED_SHARE_OF_CHANCE * grid.chance_spread ||
	                   grid.frame_spread <= EXACT);
	bool is_exact = load->thread >= BUSY && cap_is_usual(grid.period_ns) && grid.block_spread <= EXACT;
	bool is_paced_page = load->is_page && load->has_vsync && grid.period_ns < LONGEST_REFRESH_NS &&
	                     is_near_usual_rate(grid.period_ns, PAGE_RATE_TOLERANCE);
	if (!(idles || is_paced_page || follows_vsync || waits || keeps_time || is_exact))
		return (struct cap){.period_ns = grid.period_ns, .is_possible = seems_idle};
	/*
	 * Several busy threads are no shortage, so all cores count only where they add up to less than one.
	 */
	double needed = fmax(fmax(load->thread, load->gpu),
	                     load->cpu_cores < BUSY ? load->cpu_cores : load->other_threads);
	return (struct cap){true, grid.period_ns, grid.missed,
	                    load->thread >= BUSY && !idles ? NAN : fmax(1 - needed, 0)};
}

struct cap cap_detect(const double *intervals_ns, size_t count, const struct load *load)
{
	struct cap cap = detect_on_grid(intervals_ns, count, load);
	/* A queue in front of steady work makes frames catch up too, so every part must be seen to have time
	 * left. */
	double needed = fmax(fmax(load->thread + load->presenting, load->other_threads), load->gpu);
	if (cap.is_capped || load->is_starved || isnan(load->thread + load->gpu) || needed >= BUSY)
		return cap;
	double period_ns = caught_up_period(intervals_ns, count);
	return period_ns > 0 ? (struct cap){.is_capped = true, .period_ns = period_ns, .headroom = 1 - needed}
	                     : cap;
}
