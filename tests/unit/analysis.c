/* From frames to metrics, and from pairs to verdicts. */
#include "analyze/compare/effect.h"
#include "analyze/frames/frame_metrics.h"
#include "analyze/frames/warmup.h"
#include "stats/random.h"
#include "stats/summary.h"
#include "streams.h"
#include "unit.h"

#define METRICS_FINISHED __attribute__((cleanup(metrics_finish)))

static struct metrics measure_all(const struct stream *stream)
{
	struct metrics metrics = {0};
	struct frame_span window = frames_between(stream, 0, UINT64_MAX);
	frame_metrics_compute(stream, &window, &metrics);
	return metrics;
}

TEST(percentiles_are_nearest_rank)
{
	double values[1000];
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
		values[i] = (double)i + 1;
	assert_near(summary_percentile(values, 4, 500), 2);
	assert_near(summary_percentile(values, 5, 500), 3);
	assert_near(summary_percentile(values, 100, 990), 99);
	assert_near(summary_percentile(values, 101, 990), 100);
	assert_near(summary_percentile(values, 1000, 999), 999);
	assert_near(summary_percentile(values, 1, 10), 1);
	assert_near(summary_select((double[]){5, 1, 1, 4, 9, 1}, 6, 500), 1);
}

TEST(selecting_among_many_agrees_with_sorting)
{
	enum {
		COUNT = 50000
	};
	static double values[COUNT], sorted[COUNT];
	static const size_t ranks[] = {0, 1, COUNT / 2, COUNT * 99 / 100, COUNT - 1};
	struct random random = {1};
	/* From all equal to hardly any ties. */
	for (uint64_t kinds = 1; kinds < 1 << 30; kinds = kinds * 30 + 1) {
		for (size_t r = 0; r < sizeof(ranks) / sizeof(ranks[0]); r++) {
			for (size_t i = 0; i < COUNT; i++)
				values[i] = sorted[i] = (double)random_below(&random, kinds);
			summary_sort(sorted, COUNT);
			double chosen = summary_select_at(values, COUNT, ranks[r]);
			assert_true(chosen == sorted[ranks[r]]);
			for (size_t i = 0; i < COUNT; i++)
				assert_true(i < ranks[r] ? values[i] <= chosen : values[i] >= chosen);
		}
	}
}

TEST(the_rate_is_not_a_mean_of_rates)
{
	STREAMS_FINISHED struct streams streams = {0};
	add_frames(&streams, 100, 1);
	METRICS_FINISHED struct metrics metrics = measure_all(add_frames(&streams, 1, 100));
	assert_near(metrics_value(&metrics, "frames/fps"), 505);
	assert_near(metrics_value(&metrics, "frames/low1_fps"), 2 / 0.101);
	assert_near(metrics_value(&metrics, "frames/low0.1_fps"), 10);
	assert_true(isnan(metrics_value(&metrics, "frames/cpu_mean_ns")));
}

TEST(a_hitch_is_slow_among_its_neighbours)
{
	STREAMS_FINISHED struct streams streams = {0};
	add_frames(&streams, 50, 16);
	add_frames(&streams, 1, 33);
	add_frames(&streams, 50, 16);
	add_frames(&streams, 100, 50); /* a heavier scene */
	add_frames(&streams, 50, 1);
	add_frames(&streams, 1, 3); /* too short to be seen */
	METRICS_FINISHED struct metrics metrics = measure_all(add_frames(&streams, 50, 1));
	assert_near(metrics_value(&metrics, "frames/hitches"), 1);
}

TEST(settling_frames_are_in_no_metric)
{
	STREAMS_FINISHED struct streams streams = {0};
	add_frames(&streams, 1, 900)->frames[0].settling = true;
	METRICS_FINISHED struct metrics metrics = measure_all(add_frames(&streams, 20, 10));
	assert_near(metrics_value(&metrics, "frames/count"), 20);
	assert_near(metrics_value(&metrics, "frames/interval_max_ns"), 1e7);
}

static size_t start_after(size_t count, double milliseconds)
{
	STREAMS_FINISHED struct streams streams = {0};
	add_frames(&streams, count, milliseconds);
	const struct stream *stream = add_frames(&streams, 600, 10);
	return steady_state_start(stream->frames, stream->frame_count);
}

TEST(the_steady_state_begins_after_slow_frames_or_a_loading_screen)
{
	assert_int_equal(start_after(0, 0), 0);
	assert_int_equal(start_after(1, 300), 1);
	assert_in_range(start_after(100, 20), 100, 112);
	assert_in_range(start_after(100, 1), 100, 112);
	assert_int_equal(start_after(100, 8), 0); /* decay, which must stay in view */
}

TEST(a_detected_warmup_gives_way_to_the_frames_asked_for)
{
	STREAMS_FINISHED struct streams streams = {0};
	add_frames(&streams, 20, 50);
	const struct stream *stream = add_frames(&streams, 100, 10);
	assert_int_equal(frames_after_warmup(stream, &(struct length){110}, false).count, 100);
	assert_int_equal(frames_after_warmup(stream, &(struct length){110}, true).count, 110);
	assert_int_equal(frames_after_warmup(
				 stream, &(struct length){110, .has_warmup = true, .warmup_frames = 15}, true)
	                         .count,
	                 105);
}

static struct effect effect_of(const char *metric, double factor, double spread, size_t pairs)
{
	double baseline[32];
	double values[32];
	struct effect effect = {0};
	for (size_t i = 0; i < pairs; i++) {
		baseline[i] = 100;
		values[i] = 100 * factor * exp(spread * sin((double)i * 2.4));
	}
	struct design design = {.stages = {{.horizon = 32}}, .stage_count = 1};
	effect_compute(&effect, baseline, values, pairs,
	               (struct effect_rule){&design, metric_traits(metric), 0.02, 0.05});
	return effect;
}

TEST(there_are_four_verdicts_and_metrics_have_a_direction)
{
	assert_int_equal(effect_of(METRIC_DEFAULT, 1.1, 0.01, 8).verdict, VERDICT_SLOWER);
	assert_int_equal(effect_of(METRIC_DEFAULT, 0.9, 0.01, 8).verdict, VERDICT_FASTER);
	assert_int_equal(effect_of("frames/fps", 1.1, 0.01, 8).verdict, VERDICT_FASTER);
	assert_int_equal(effect_of(METRIC_DEFAULT, 1.01, 0.001, 8).verdict, VERDICT_SAME);
	assert_int_equal(effect_of(METRIC_DEFAULT, 1.01, 0.2, 8).verdict, VERDICT_INCONCLUSIVE);
}

TEST(a_few_pairs_that_never_vary_give_no_interval)
{
	struct effect effect = effect_of(METRIC_DEFAULT, 2, 0, 4);
	assert_int_equal(effect.verdict, VERDICT_INCONCLUSIVE);
	assert_true(isnan(effect.low));
	assert_near(effect.change, 1);
}

TEST(three_pairs_carry_a_large_change_and_no_small_one)
{
	const double baseline[] = {17.1, 18.0, 16.6};
	const double large[] = {118, 109, 115};
	const double small[] = {18.1, 18.4, 17.9};
	struct design design = {.stages = {{.horizon = 12}}, .stage_count = 1};
	struct effect_rule rule = {&design, metric_traits(METRIC_DEFAULT), 0.02, 0.05};
	struct effect effect = {0};
	effect_compute(&effect, baseline, large, 3, rule);
	assert_int_equal(effect.verdict, VERDICT_SLOWER);
	effect_compute(&effect, baseline, small, 3, rule);
	assert_int_equal(effect.verdict, VERDICT_INCONCLUSIVE);
	design = design_fixed(2);
	effect_compute(&effect, baseline, large, 2, rule);
	assert_int_equal(effect.verdict, VERDICT_SLOWER);
}

TEST(counts_may_be_zero)
{
	const double none[6] = {0};
	const double some[6] = {5, 6, 5, 7, 6, 5};
	struct design design = design_fixed(6);
	struct effect_rule rule = {&design, metric_traits("frames/hitches"), 0.02, 0.05};
	struct effect effect = {0};
	effect_compute(&effect, none, some, 6, rule);
	assert_int_equal(effect.verdict, VERDICT_SLOWER);
	assert_true(isnan(effect.change));
	assert_near(effect.difference, 34.0 / 6);
	effect_compute(&effect, some, none, 6, rule);
	assert_int_equal(effect.verdict, VERDICT_FASTER);
	assert_near(effect.change, -1);
	effect_compute(&effect, none, none, 6, rule);
	assert_int_equal(effect.verdict, VERDICT_SAME);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_nearest_rank),
		cmocka_unit_test(selecting_among_many_agrees_with_sorting),
		cmocka_unit_test(the_rate_is_not_a_mean_of_rates),
		cmocka_unit_test(a_hitch_is_slow_among_its_neighbours),
		cmocka_unit_test(settling_frames_are_in_no_metric),
		cmocka_unit_test(the_steady_state_begins_after_slow_frames_or_a_loading_screen),
		cmocka_unit_test(a_detected_warmup_gives_way_to_the_frames_asked_for),
		cmocka_unit_test(there_are_four_verdicts_and_metrics_have_a_direction),
		cmocka_unit_test(a_few_pairs_that_never_vary_give_no_interval),
		cmocka_unit_test(three_pairs_carry_a_large_change_and_no_small_one),
		cmocka_unit_test(counts_may_be_zero),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
