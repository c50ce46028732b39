/* Seeded simulations of locating a change, and the pixel formats that no display here has. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analyze/compare/effect.h"
#include "analyze/compare/frame_ranges.h"
#include "base/map.h"
#include "base/memory.h"
#include "process/pixels.h"
#include "stats/random.h"
#include "unit.h"

enum {
	FRAMES = 300,
	PAIRS = 8
};

struct plant {
	size_t first, last;
	double factor, everywhere;
	bool is_lockstep;
};

static double normal(struct random *random)
{
	return sqrt(-2 * log(random_uniform(random))) * cos(2 * M_PI * random_uniform(random));
}

/* A scene of changing weight, with a noisy start, drift, a bias for the launch, and stray hitches. */
static struct arm_run simulate_run(struct random *random, size_t pair, const struct plant *plant,
                                   bool is_planted)
{
	struct arm_run run = {pair, .frame_ns = memory_zeroed(FRAMES, sizeof(float)), .frame_count = FRAMES};
	double bias = 0.02 * normal(random);
	double drift = 0;
	for (size_t number = 2, left = 0, turn = 0; number < FRAMES; number++, left--) {
		if (left == 0)
			left = turn = 6 + hash_mix(pair * FRAMES + number) % 5;
		drift = 0.95 * drift + 0.02 * normal(random);
		double ns = 1e6 * (2 + sin((double)number / 20)) *
		            exp(bias + drift + (number < 30 ? 0.2 : 0.05) * normal(random));
		ns *= random_uniform(random) < 0.01 ? 4 : 1;
		if (is_planted)
			ns *= plant->everywhere *
			      (number >= plant->first && number <= plant->last ? plant->factor : 1);
		run.frame_ns[number] = plant->is_lockstep && turn - left < 4 ? 0 : (float)ns;
	}
	return run;
}

static struct comparison simulate(uint64_t seed, struct plant plant)
{
	struct random random = {seed};
	struct comparison comparison = {.alpha = EFFECT_FAMILY_ALPHA,
	                                .design = {.stages = {{.horizon = 40}}, .stage_count = 1},
	                                .arms = memory_zeroed(2, sizeof(struct arm)),
	                                .arm_count = 2,
	                                .metric = string_copy(METRIC_DEFAULT),
	                                .threshold = 0.02,
	                                .first_pair = 1,
	                                .last_pair = PAIRS};
	for (size_t i = 0; i < 2 * PAIRS; i++) {
		struct arm *arm = &comparison.arms[i % 2];
		*ARRAY_APPEND(arm->runs, arm->run_count) = simulate_run(&random, i / 2 + 1, &plant, i % 2);
	}
	comparison_locate(&comparison);
	return comparison;
}

static void identical_arms_seldom_get_a_range(void **state)
{
	size_t wrong = 0;
	for (uint64_t seed = 1; seed <= 1000; seed++) {
		struct comparison comparison =
			simulate(seed, (struct plant){.everywhere = 1, .is_lockstep = seed % 2});
		wrong += comparison.range_count > 0;
		comparison_finish(&comparison);
	}
	printf("a range on identical arms: %zu of 1000\n", wrong);
	assert_true(wrong <= 50);
}

/* How many of 100 comparisons have the planted range as their largest change, to within `slack` frames. */
static size_t count_located(struct plant plant, long slack)
{
	size_t located = 0;
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct comparison comparison = simulate(seed, plant);
		const struct frame_range *largest = comparison.ranges;
		for (size_t i = 1; i < comparison.range_count; i++) {
			if (fabs(comparison.ranges[i].effect.change) > fabs(largest->effect.change))
				largest = &comparison.ranges[i];
		}
		located += largest && labs((long)(largest->first - plant.first)) <= slack &&
		           labs((long)(largest->last - plant.last)) <= slack &&
		           largest->effect.verdict == (plant.factor > 1 ? VERDICT_SLOWER : VERDICT_FASTER);
		comparison_finish(&comparison);
	}
	printf("x%g in frames %zu to %zu%s: located in %zu of 100\n", plant.factor, plant.first, plant.last,
	       plant.is_lockstep ? ", in lockstep" : "", located);
	return located;
}

static void planted_ranges_are_located(void **state)
{
	assert_true(count_located((struct plant){100, 150, 1.5, 1}, 1) >= 95);
	assert_true(count_located((struct plant){100, 150, 1.5, 1, true}, 2) >= 90);
	assert_true(count_located((struct plant){100, 150, 2, 1.2}, 1) >= 95);
	assert_true(count_located((struct plant){200, 299, 0.6, 1}, 1) >= 90);
	assert_true(count_located((struct plant){120, 120, 10, 1}, 0) >= 90);
	assert_true(count_located((struct plant){2, 299, 1.3, 1}, 0) >= 90);
}

static void assert_converts(enum wire_pixels format, uint64_t pixel, uint32_t rgb)
{
	uint8_t bytes[8];
	uint8_t out[4];
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(pixel >> i * 8);
	pixels_convert_row(format, bytes, 1, out);
	assert_int_equal(out[0] << 16 | out[1] << 8 | out[2], rgb);
	assert_int_equal(out[3], 255);
}

static void pixel_formats_become_opaque_srgb(void **state)
{
	assert_converts(WIRE_RGBA8, 0x00302010, 0x102030);
	assert_converts(WIRE_BGRA8, 0x00302010, 0x302010);
	assert_converts(WIRE_RGB10, 512 << 10 | 1023, 0xff8000);
	assert_converts(WIRE_BGR10, 512 << 10 | 1023, 0x0080ff);
	assert_converts(WIRE_BGR565, 31 << 11 | 32 << 5, 0xff8200);
	/* 2, 0.5 and -1. */
	assert_converts(WIRE_RGBA_HALF, UINT64_C(0xbc0038004000), 0xffbc00);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_arms_seldom_get_a_range),
		cmocka_unit_test(planted_ranges_are_located),
		cmocka_unit_test(pixel_formats_become_opaque_srgb),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
