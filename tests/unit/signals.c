/* Caps, trends and motion: found where planted, and not where not. All seeded. */
#include "analyze/frames/cap.h"
#include "analyze/frames/motion.h"
#include "analyze/frames/pictures.h"
#include "analyze/frames/trends.h"
#include "base/long_array.h"
#include "mock_executor.h"
#include "unit.h"

enum {
	TRIES = 1000,
	FRAMES = 1200,
	SIDE = 128
};

struct roughness {
	const char *name;
	double jitter;         /* of each frame */
	double wander, memory; /* of the host, and over how many frames it forgets */
	double hitch_share;
	double burst; /* for one stretch of up to a fifth of the run */
};

static const struct roughness hosts[] = {
	{"quiet", 0.01},
	{"noisy frames", 0.25},
	{"hitches", 0.05, .hitch_share = 0.03},
	{"wandering", 0.1, 0.05, 30},
	{"a burst", 0.1, .burst = 0.5},
	{"everything", 0.15, 0.03, 30, 0.02, 0.3},
};

static void make_frames(const struct roughness *host, double decay, struct random *random,
                        double *intervals_ns)
{
	double kept = host->memory > 0 ? 1 - 1 / host->memory : 0;
	double level = host->wander * mock_normal(random);
	size_t burst_start = random_below(random, FRAMES);
	size_t burst_end = burst_start + random_below(random, FRAMES / 5);
	for (size_t i = 0; i < FRAMES; i++) {
		level = kept * level + host->wander * sqrt(1 - kept * kept) * mock_normal(random);
		intervals_ns[i] = 1e7 * exp(level + host->jitter * mock_normal(random)) *
		                  (1 + decay * (double)i / FRAMES) *
		                  (random_uniform(random) < host->hitch_share ? 8 : 1) *
		                  (i >= burst_start && i < burst_end ? 1 + host->burst : 1);
	}
}

static double share_with_decay(const struct roughness *host, double decay)
{
	struct random random = {1};
	double intervals_ns[FRAMES];
	double share = 0;
	for (size_t try = 0; try < TRIES; try++) {
		struct findings findings = {0};
		make_frames(host, decay, &random, intervals_ns);
		trends_judge_frames(intervals_ns, FRAMES, NAN, &findings);
		share += (double)findings.count / TRIES;
		findings_finish(&findings);
	}
	print_message("%-14s decay of %2.0f%%: found in %5.1f%%\n", host->name, decay * 100, share * 100);
	return share;
}

TEST(decay_of_a_fifth_is_found_and_steady_runs_are_left_alone)
{
	double min_found = 1;
	double max_flagged = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(hosts); i++) {
		min_found = fmin(min_found, share_with_decay(&hosts[i], 0.2));
		max_flagged = fmax(max_flagged, share_with_decay(&hosts[i], 0));
	}
	assert_between(min_found, 0.95, 1.001);
	assert_between(max_flagged, 0, 0.02);
}

TEST(a_step_that_lasts_is_decay)
{
	double intervals_ns[FRAMES];
	struct findings findings = {0};
	make_frames(&hosts[1], 0, &(struct random){1}, intervals_ns);
	for (size_t i = FRAMES * 5 / 6; i < FRAMES; i++)
		intervals_ns[i] *= 5;
	trends_judge_frames(intervals_ns, FRAMES, NAN, &findings);
	assert_int_equal(findings.count, 1);
	findings_finish(&findings);
}

TEST(a_scene_that_ends_as_slow_as_it_began_is_no_decay)
{
	double intervals_ns[FRAMES];
	struct findings findings = {0};
	make_frames(&hosts[0], 0.8, &(struct random){1}, intervals_ns);
	for (size_t i = 0; i < FRAMES / 8; i++)
		intervals_ns[i] *= 2;
	trends_judge_frames(intervals_ns, FRAMES, NAN, &findings);
	assert_int_equal(findings.count, 0);
}

TEST(a_slow_end_is_no_trend)
{
	double intervals_ns[FRAMES];
	struct findings findings = {0};
	make_frames(&hosts[0], 0, &(struct random){1}, intervals_ns);
	for (size_t i = FRAMES * 9 / 10; i < FRAMES; i++)
		intervals_ns[i] *= 2;
	trends_judge_frames(intervals_ns, FRAMES, NAN, &findings);
	assert_int_equal(findings.count, 0);
}

static bool grows(double mebibytes_a_sample, size_t until)
{
	struct samples samples = {0};
	struct findings findings = {0};
	for (size_t i = 0; i < 100; i++)
		samples_add(&samples, (int64_t)i * SECOND_NS / 5)->values[FIELD_PROCESS + TREE_RSS_BYTES] =
			(200 + mebibytes_a_sample * (double)MIN(i, until) + (double)(i % 7) * 3) * MEBIBYTE;
	trends_judge_memory((struct span){samples.items, samples.count}, &findings);
	size_t count = findings.count;
	findings_finish(&findings);
	long_array_destroy(samples.items);
	return count > 0;
}

TEST(a_leak_grows_and_a_cache_levels_off)
{
	assert_true(grows(1, 100));
	assert_false(grows(0, 100));
	assert_false(grows(3, 45));
}

/* Presents return `jitter` of a period around the ticks of a clock, and some miss one. */
static struct cap cap_of(double rate_hz, double jitter, double missed_share, struct load load,
                         struct random *random)
{
	double intervals_ns[300];
	double late = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(intervals_ns); i++) {
		double now_late = jitter * mock_normal(random);
		intervals_ns[i] =
			(1 + (random_uniform(random) < missed_share) + now_late - late) * 1e9 / rate_hz;
		late = now_late;
	}
	return cap_detect(intervals_ns, ARRAY_LENGTH(intervals_ns), &load);
}

TEST(caps_are_found_at_any_rate_with_jitter_and_missed_refreshes)
{
	struct random random = {1};
	for (size_t try = 0; try < TRIES; try++) {
		double rate_hz = 20 * pow(50, random_uniform(&random));
		struct cap cap = cap_of(rate_hz, 0.05 * random_uniform(&random),
		                        0.6 * random_uniform(&random), (struct load){0.2, 0.3, 0.4}, &random);
		assert_true(cap.is_capped);
		assert_between(1e9 / cap.period_ns / rate_hz, 0.99, 1.01);
		assert_near(cap.headroom, 0.6);
	}
}

TEST(a_limiter_that_catches_up_is_found_however_its_frames_jitter)
{
	struct random random = {1};
	double found = 0;
	for (size_t try = 0; try < TRIES; try++) {
		struct cap cap = cap_of(66.7, 0.15, 0, (struct load){0.3, 0.5, 0}, &random);
		found += cap.is_capped && fabs(1e9 / cap.period_ns / 66.7 - 1) < 0.05;
	}
	assert_between(found / TRIES, 0.9, 1);
}

TEST(caps_are_found_without_gpu_figures_and_where_the_limiter_spins)
{
	struct random random = {1};
	struct cap spinning = cap_of(137, 0.01, 0, (struct load){1, 1, 0.3}, &random);
	assert_true(spinning.is_capped && isnan(spinning.headroom));
	assert_true(cap_of(117, 0.02, 0.1, (struct load){0.3, 0.4, NAN, true}, &random).is_capped);
	assert_true(cap_of(60, 0.01, 0, (struct load){0.2, 0.3, 0.95, true}, &random).is_capped);
	assert_true(cap_of(141, 0.01, 0, (struct load){0.1, 0.1, NAN}, &random).is_possible);
	assert_true(cap_of(59.94, 0.02, 0, (struct load){0.3, 2.5, NAN}, &random).is_capped);
}

TEST(steady_work_is_no_cap)
{
	static const struct load loads[] = {
		{0.98, 1, 0.2},      /* bound by the presenting thread */
		{0.2, 1.2, 0.3},     /* by another one */
		{0.1, 0.2, 0.99},    /* by the GPU */
		{0.1, 0.2, NAN},     /* by a GPU that cannot be seen */
		{0.3, 1.8, 0, true}, /* by a software renderer, whose vsync is a name only */
	};
	struct random random = {1};
	double intervals_ns[FRAMES];
	for (size_t i = 0; i < ARRAY_LENGTH(loads); i++) {
		double share = 0;
		for (size_t try = 0; try < TRIES; try++) {
			double scale = pow(10, random_uniform(&random) - 0.5);
			make_frames(&hosts[try % ARRAY_LENGTH(hosts)], 0, &random, intervals_ns);
			for (size_t frame = 0; frame < FRAMES; frame++)
				intervals_ns[frame] *= scale;
			share += (double)cap_detect(intervals_ns, FRAMES, &loads[i]).is_capped / TRIES;
		}
		print_message("load %zu: a cap in %.1f%%\n", i, share * 100);
		/* An unseen GPU may happen to run at a usual rate. */
		assert_between(share, 0, isnan(loads[i].gpu) ? 0.03 : 0.01);
	}
}

TEST(the_scheduler_s_slices_on_a_full_host_are_no_cap)
{
	struct random random = {1};
	struct load load = {0.2, 0.4, 0, true};
	assert_true(cap_of(505, 0.05, 0.37, load, &random).is_capped);
	load.is_starved = true;
	struct cap cap = cap_of(505, 0.05, 0.37, load, &random);
	assert_true(!cap.is_capped && cap.is_obscured);
	assert_true(cap_of(60, 0.05, 0.37, load, &random).is_capped);
}

typedef double painter(double x, double y, double seconds);

static double scene(double x, double y, double seconds)
{
	return 0.5 + 0.4 * sin(x * 40 + seconds * 3) * cos(y * 30);
}

static double spinner(double x, double y, double seconds)
{
	return x < 0.15 && y < 0.15 ? scene(x, y, seconds * 3) : scene(x, y, 0);
}

static double fade_in_and_out(double x, double y, double seconds)
{
	return spinner(x, y, seconds) * (1 - fabs(seconds / 2 - 1));
}

static double cross_fade(double x, double y, double seconds)
{
	return scene(x, y, 0) * (1 - seconds / 4) + scene(y, x, 1) * seconds / 4;
}

static double slides(double x, double y, double seconds)
{
	return scene(x, y, floor(seconds));
}

/* When, within four seconds; or infinity. */
static double starts_animating(painter *paint)
{
	static uint32_t pixels[SIDE * SIDE];
	AUTO_FREE struct motion *motion = memory_zeroed(1, sizeof(*motion));
	for (int step = 0; step <= 20; step++) {
		for (size_t y = 0; y < SIDE; y++) {
			for (size_t x = 0; x < SIDE; x++)
				pixels[y * SIDE + x] = (uint32_t)(255 * paint((double)x / SIDE,
				                                              (double)y / SIDE, step * 0.2)) *
				                       0x10101;
		}
		if (motion_add(motion, pixels, SIDE, SIDE, 8))
			return step * 0.2;
	}
	return INFINITY;
}

TEST(a_scene_animates_and_a_loading_screen_does_not)
{
	assert_between(starts_animating(scene), 0.8, 1.3);
	assert_true(isinf(starts_animating(spinner)));
	assert_true(isinf(starts_animating(fade_in_and_out)));
	assert_true(isinf(starts_animating(cross_fade)));
	assert_true(isinf(starts_animating(slides)));
}

TEST(holds_count_up_to_the_end_and_missed_updates_are_owned_up_to)
{
	struct picture items[] = {
		{0, true}, {200 * MILLISECOND_NS}, {210 * MILLISECOND_NS}, {220 * MILLISECOND_NS}};
	struct pictures pictures = {items, ARRAY_LENGTH(items), SECOND_NS, 3};
	struct metrics metrics = {0};
	struct findings findings = {0};
	pictures_analyse(&pictures, (struct period){0, INT64_MAX}, &metrics, &findings);
	assert_near(metrics_value(&metrics, "window/distinct_fps"), 3);
	assert_near(metrics_value(&metrics, "window/holds"), 2);
	assert_near(metrics_value(&metrics, "window/longest_hold_ns"), 780e6);
	assert_near(metrics_value(&metrics, "window/black_share"), 0.2);
	assert_int_equal(findings.count, 0);
	pictures.updates += pictures.merged_updates = 5;
	pictures_analyse(&pictures, (struct period){0, INT64_MAX}, &metrics, &findings);
	assert_non_null(findings_find(&findings, FINDING_WATCH_OVERRUN));
	metrics_finish(&metrics);
	findings_finish(&findings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decay_of_a_fifth_is_found_and_steady_runs_are_left_alone),
		cmocka_unit_test(a_step_that_lasts_is_decay),
		cmocka_unit_test(a_scene_that_ends_as_slow_as_it_began_is_no_decay),
		cmocka_unit_test(a_slow_end_is_no_trend),
		cmocka_unit_test(a_leak_grows_and_a_cache_levels_off),
		cmocka_unit_test(the_scheduler_s_slices_on_a_full_host_are_no_cap),
		cmocka_unit_test(caps_are_found_at_any_rate_with_jitter_and_missed_refreshes),
		cmocka_unit_test(caps_are_found_without_gpu_figures_and_where_the_limiter_spins),
		cmocka_unit_test(a_limiter_that_catches_up_is_found_however_its_frames_jitter),
		cmocka_unit_test(steady_work_is_no_cap),
		cmocka_unit_test(a_scene_animates_and_a_loading_screen_does_not),
		cmocka_unit_test(holds_count_up_to_the_end_and_missed_updates_are_owned_up_to),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
