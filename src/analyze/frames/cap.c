#include "analyze/frames/cap.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/values.h"
#include "stats/summary.h"

/* A frame is on the grid if it is within this share of a period of a multiple. Most frames must be. */
#define GRID_TOLERANCE 0.25
#define MIN_ON_GRID 0.7
/* With this many frames at half of the median, the median is a missed refresh. */
#define MIN_ON_TIME 0.15
/*
 * These say how far the period may stray between blocks of the run: for any cap, for a mostly idle program,
 * and for a limiter that spins.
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
	struct grid grid = {.period_ns = summary_select(periods_ns, blocks, 500)};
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
 * Returns the period of a limiter that catches up after late frames, or 0. The sum of such frames keeps to a
 * clock, although no single frame needs to.
 *
 *     |-----|--|----|------|-|----|     accepted: a short frame makes up for each long one
 *     |-----|-----|--|----|------|--|   rejected: the jitter is independent, and blocks stray by chance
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
	bool is_on_grid = grid.on_grid >= MIN_ON_GRID && grid.period_ns >= SHORTEST_PERIOD_NS;
	if (is_on_grid && grid.block_spread <= STEADY_IF_IDLE + grid.chance_spread)
		return true;
	return caught_up_period(intervals_ns, count) > 0;
}

/*
 * Another tool's log does not say how busy the CPU was, so only the frame times can show a cap. This accepts
 * a steady, usual rate, and any rate that repeats more exactly than real work does.
 */
static struct cap detect_without_load(const struct grid *grid, size_t count)
{
	bool is_usual = cap_is_usual(grid->period_ns) && grid->block_spread <= STEADY;
	bool is_exact =
		count >= MIN_LOCKED_FRAMES && grid->block_spread <= LOCKED && grid->frame_spread <= EXACT;
	return (struct cap){.is_capped = is_usual || is_exact,
	                    .period_ns = grid->period_ns,
	                    .missed_share = grid->missed,
	                    .headroom = NAN};
}

/*
 * Detects a cap from frames that take whole multiples of one period.
 *
 *     |##....|##....|##....|     capped: steady, and every part has time left
 *     |##....|#######......|     capped, with a missed refresh
 *     |######|######|######|     capped only if it keeps time better than work does: a spinning limiter
 *
 * It must not accept steady work that keeps the CPU or the GPU busy. If the GPU cannot be sampled, a steady
 * wait at an unusual rate may be a wait for it, so the cap is merely `possible`. On a starved host, a period
 * as short as the scheduler's time slice is `obscured`.
 */
static struct cap detect_on_grid(const double *intervals_ns, size_t count, const struct load *load)
{
	if (count < CAP_MIN_FRAMES)
		return (struct cap){0};
	struct grid grid = fit_grid(intervals_ns, count);
	if (!(grid.on_grid >= MIN_ON_GRID) || grid.period_ns < SHORTEST_PERIOD_NS)
		return (struct cap){0};
	bool is_usual_rate = cap_is_usual(grid.period_ns);
	/* Under vsync a GPU lowers its clock until it is busy again. */
	if (load->gpu >= GPU_BOUND && !(load->has_vsync && is_usual_rate))
		return (struct cap){0};
	bool has_gpu_vsync = load->has_vsync && load->gpu != 0;
	if (load->is_starved && grid.period_ns < LONGEST_SLICE_NS && !has_gpu_vsync)
		return (struct cap){.is_obscured = true};
	if (isnan(load->thread))
		return detect_without_load(&grid, count);

	double busiest = fmax(fmax(load->thread, load->cpu_cores), load->gpu);
	/* A program that waits, and is steady, may be waiting for a GPU that framelab cannot see. */
	bool knows_all = !isnan(load->gpu);
	/* Vsync may be on without holding the frames, as under a variable refresh rate. */
	bool shows_refresh =
		is_near_usual_rate(grid.period_ns, REFRESH_TOLERANCE) || grid.missed >= TELLING_MISSES;
	bool is_refresh = has_gpu_vsync && (knows_all || shows_refresh);
	bool has_reason = is_usual_rate || is_refresh;
	bool is_steady = grid.block_spread <= STEADY;
	bool is_thread_busy = load->thread >= BUSY;
	bool seems_idle = busiest < BUSY && is_steady;
	if (busiest < MOSTLY_IDLE)
		seems_idle = grid.block_spread <= STEADY_IF_IDLE + grid.chance_spread;
	bool is_nearly_idle = knows_all && busiest < NEARLY_IDLE;
	bool is_locked = count >= MIN_LOCKED_FRAMES && grid.block_spread <= LOCKED;
	/* NVIDIA's driver may spin in the present while it waits for the GPU. */
	bool is_busy_outside = is_thread_busy && load->presenting < 1 - BUSY;
	bool is_not_gpu_wait = knows_all || has_reason || is_busy_outside;
	bool beats_chance = grid.block_spread <= LOCKED_SHARE_OF_CHANCE * grid.chance_spread ||
	                    grid.frame_spread <= EXACT;
	bool is_display_rate = grid.period_ns < LONGEST_REFRESH_NS &&
	                       is_near_usual_rate(grid.period_ns, PAGE_RATE_TOLERANCE);

	bool idles = seems_idle && (knows_all || has_reason);
	bool waits = is_steady && has_reason && load->thread < BUSY;
	bool follows_vsync = load->has_vsync && is_nearly_idle && grid.block_spread <= STEADY_UNDER_VSYNC;
	bool keeps_time = is_locked && is_not_gpu_wait && beats_chance;
	bool is_exact = is_thread_busy && is_usual_rate && grid.block_spread <= EXACT;
	bool is_paced_page = load->is_page && load->has_vsync && is_display_rate;
	bool is_shown_by_load = idles || waits || follows_vsync;
	bool is_shown_by_timing = keeps_time || is_exact || is_paced_page;
	if (!is_shown_by_load && !is_shown_by_timing)
		return (struct cap){.period_ns = grid.period_ns, .is_possible = seems_idle};

	/* Several busy threads are no shortage, so their sum counts only while it is below one core. */
	double cpu = load->cpu_cores < BUSY ? load->cpu_cores : load->other_threads;
	double needed = fmax(fmax(load->thread, load->gpu), cpu);
	bool spins = is_thread_busy && !idles;
	return (struct cap){.is_capped = true,
	                    .period_ns = grid.period_ns,
	                    .missed_share = grid.missed,
	                    .headroom = spins ? NAN : fmax(1 - needed, 0)};
}

struct cap cap_detect(const double *intervals_ns, size_t count, const struct load *load)
{
	struct cap cap = detect_on_grid(intervals_ns, count, load);
	/* A queue in front of steady work makes frames catch up too, so every part must be seen to have time
	 * left. */
	double needed = fmax(fmax(load->thread + load->presenting, load->other_threads), load->gpu);
	bool has_time_left = !isnan(load->thread + load->gpu) && needed < BUSY;
	if (cap.is_capped || load->is_starved || !has_time_left)
		return cap;
	double period_ns = caught_up_period(intervals_ns, count);
	if (period_ns > 0)
		return (struct cap){.is_capped = true, .period_ns = period_ns, .headroom = 1 - needed};
	return cap;
}
