/* Splitting runs into loading and scenes, by their work alone. The shapes are those of real games. All
 * seeded. */
#include "analyze/frames/scenes.h"
#include "analyze/frames/scene_start.h"
#include "analyze/frames/warmup.h"
#include "base/long_array.h"
#include "base/text.h"
#include "mock_executor.h"
#include "unit.h"

enum {
	TRIES = 50,
	MAX_STRETCHES = 6
};

struct stretch {
	unsigned frames;
	double frame_ms, draws, vertices;
	double swing;    /* of the work, as the camera turns */
	unsigned texels; /* in every tenth frame */
};

struct shape {
	const char *name;
	const char *kinds; /* L for loading and S for a scene, without repeats of L */
	uint64_t play_frame;
	struct stretch stretches[MAX_STRETCHES];
};

static const struct shape shapes[] = {
	{"no loading", "S", 2, {{1000, 10, 140, 28000, 0.2}}},
	{"a level that loads in its first frame",
         "LS",
         28,
         {{25, 15, 6, 1200}, {1, 4000, 300, 174000}, {600, 17, 300, 174000, 0.2}}},
	{"slow loading with uploads",
         "LS",
         40,
         {{38, 100, 30, 1400, 0, 2000000}, {400, 26, 500, 160000, 0.4}}},
	{"a thousand quick frames of loading",
         "LS",
         1002,
         {{1000, 1.2, 8, 4600}, {1000, 9, 90, 120000, 0.05}}},
	{"a level that is drawn once, and then a transition",
         "LS",
         36,
         {{3, 50, 2, 0}, {1, 1000, 330, 820}, {30, 28, 3, 0}, {1400, 5, 250, 500, 0.3}}},
	{"light play whose first view is steady",
         "LSS",
         22,
         {{20, 20, 3, 10}, {150, 5, 520, 1300}, {320, 20, 200, 500, 0.4}}},
	{"a splash with about as many draws", "LS", 1002, {{1000, 3, 2, 5070}, {1500, 5, 2, 6306}}},
	{"a long, light splash", "LS", 3002, {{3000, 2, 2, 600}, {500, 20, 200, 90000, 0.2}}},
	{"a splash and then loading",
         "LS",
         302,
         {{200, 10, 3, 3000}, {100, 20, 10, 200, 0, 1000000}, {800, 10, 200, 90000, 0.2}}},
	{"a benchmark's scenes", "SSS", 2, {{300, 10, 1, 21000}, {300, 10, 1, 36}, {300, 10, 40, 100000}}},
	{"a benchmark whose second scene is the heaviest",
         "SSS",
         2,
         {{400, 10, 1, 21000}, {260, 10, 2, 418000}, {300, 10, 1, 36}}},
	{"loading between levels",
         "SLS",
         2,
         {{700, 10, 200, 90000, 0.2}, {100, 20, 5, 500, 0, 1000000}, {700, 10, 200, 90000, 0.2}}},
	{"a burst in light play that streams textures",
         "SSS",
         2,
         {{700, 10, 5, 600, 0, 300000}, {70, 10, 5, 12000}, {150, 10, 5, 600, 0, 300000}}},
	{"a hitch", "S", 2, {{500, 10, 200, 90000, 0.2}, {1, 2000, 200, 90000}, {500, 10, 200, 90000, 0.2}}},
	{"frames that get slower with the same work", "S", 2, {{300, 10, 20, 5000}, {300, 30, 20, 5000}}},
};

static void draw_stretch(struct stream *stream, const struct stretch *stretch, struct random *random)
{
	double phase = 6 * random_uniform(random);
	for (unsigned i = 0; i < stretch->frames; i++) {
		double view = 1 + stretch->swing * sin(phase + i / 40.0);
		struct frame frame = {
			.number = stream->frame_count + 2,
			.interval_ns = (int64_t)(stretch->frame_ms * 1e6 * exp(0.2 * mock_normal(random))),
			.has_work = true,
			.work = {.draws = (uint32_t)(stretch->draws * view),
		                 .vertices = (uint32_t)(stretch->vertices * view),
		                 .texels = i % 10 == 5 ? stretch->texels : 0}};
		frame.end_ns = stream->total_ns + frame.interval_ns;
		assert_true(stream_add_frame(stream, &frame));
	}
}

static struct stream draw(const struct shape *shape, struct random *random)
{
	struct stream stream = {0};
	for (size_t i = 0; i < MAX_STRETCHES; i++)
		draw_stretch(&stream, &shape->stretches[i], random);
	return stream;
}

static struct segments split_with(const struct stream *stream, const struct snapshots *snapshots)
{
	struct step_finder finder = {0};
	struct segments segments = {0};
	step_finder_update(&finder, stream);
	step_finder_end(&finder, stream);
	scenes_find(&(struct scene_evidence){.stream = stream,
	                                     .finder = &finder,
	                                     .snapshots = snapshots,
	                                     .samples = &(struct samples){0},
	                                     .is_open = snapshots->count > 0},
	            &segments);
	step_finder_finish(&finder);
	return segments;
}

static struct segments split(const struct stream *stream)
{
	return split_with(stream, &(struct snapshots){0});
}

static char *kinds_of(const struct segments *segments)
{
	struct text kinds = {0};
	for (size_t i = 0; i < segments->count; i++) {
		if (segments->items[i].kind == SEGMENT_SCENE)
			text_add(&kinds, "S");
		else if (i == 0 || segments->items[i - 1].kind == SEGMENT_SCENE)
			text_add(&kinds, "L");
	}
	return text_take(&kinds);
}

TEST(runs_are_split_where_their_work_changes)
{
	struct random random = {1};
	for (const struct shape *shape = shapes; shape < shapes + ARRAY_LENGTH(shapes); shape++) {
		print_message("%s\n", shape->name);
		for (size_t try = 0; try < TRIES; try++) {
			struct stream stream = draw(shape, &random);
			struct segments segments = split(&stream);
			AUTO_FREE char *kinds = kinds_of(&segments);
			assert_string_equal(kinds, shape->kinds);
			assert_int_equal(segments_first_scene(&segments)->first_frame, shape->play_frame);
			segments_finish(&segments);
			long_array_destroy(stream.frames);
		}
	}
}

TEST(a_later_launch_finds_its_own_start)
{
	struct random random = {1};
	struct shape shape = shapes[3];
	struct stream first = draw(&shape, &random);
	struct segments segments = split(&first);
	struct scene_start start = scene_start_learn(&first, &segments);
	for (unsigned frames = 100; frames < 5000; frames *= 3) {
		size_t index = 0;
		shape.stretches[0].frames = frames;
		struct stream later = draw(&shape, &random);
		assert_true(start_finder_update(&(struct start_finder){0}, &start, &later, &index));
		assert_in_range(index, frames, frames + 1);
		long_array_destroy(later.frames);
	}
	segments_finish(&segments);
	long_array_destroy(first.frames);
}

static size_t first_measured(const struct shape *shape, struct random *random)
{
	struct stream stream = draw(shape, random);
	struct segments segments = split(&stream);
	struct length length = {.skips_loading = true, .skipped_frames = scenes_loading_presents(&segments)};
	scenes_bound_warmup(&segments, &length);
	size_t first = frames_after_warmup(&stream, &length, false).first;
	segments_finish(&segments);
	long_array_destroy(stream.frames);
	return first;
}

TEST(a_world_that_builds_up_is_warm_up)
{
	static const struct shape shape = {
		.stretches = {{700, 2, 8, 3000}, {50, 7, 60, 41000}, {900, 10, 90, 80000, 0.05}}};
	struct random random = {1};
	for (size_t try = 0; try < TRIES; try++)
		assert_in_range(first_measured(&shape, &random), 750, 820);
}

TEST(a_camera_that_begins_in_a_corridor_is_play)
{
	struct shape shape = {.stretches = {{38, 100, 30, 1400, 0, 2000000},
	                                    {15, 0, 300, 100000},
	                                    {11, 0, 300, 70000},
	                                    {12, 0, 300, 94000},
	                                    {300, 0, 300, 270000, 0.05}}};
	struct random random = {1};
	for (unsigned frame_ms = 5; frame_ms < 60; frame_ms++) {
		for (size_t i = 1; i < MAX_STRETCHES; i++)
			shape.stretches[i].frame_ms = frame_ms;
		assert_in_range(first_measured(&shape, &random), 38, 63);
	}
}

/* No frames can follow it, so the run would be left with too few. */
TEST(a_picture_from_after_the_end_does_not_move_the_start)
{
	struct stream stream = draw(&(struct shape){.stretches = {{300, 10, 2, 600}}}, &(struct random){1});
	struct snapshots snapshots = {0};
	for (int64_t i = 0; i < 15; i++) {
		uint32_t pixel = i < 12 ? 0 : 0xffffff;
		snapshots_add(&snapshots, (struct snapshot){.time_ns = (i + 1) * 200 * MILLISECOND_NS,
		                                            .image = snapshot_shrink(&pixel, 1, 1, 8)});
	}
	for (snapshots.late_count = 0; snapshots.late_count < 2; snapshots.late_count++) {
		struct segments segments = split_with(&stream, &snapshots);
		AUTO_FREE char *kinds = kinds_of(&segments);
		assert_string_equal(kinds, snapshots.late_count ? "S" : "LS");
		segments_finish(&segments);
	}
	snapshots_finish(&snapshots);
	long_array_destroy(stream.frames);
}

TEST(a_run_is_held_open_until_the_end_of_its_loading_is_sure)
{
	struct random random = {1};
	for (unsigned try = 0; try < TRIES * 10; try++) {
		struct shape shape = {.stretches = {{24, 15, 6, 1200},
		                                    {1, 800, 85, 174000},
		                                    {3 + try % 20, 19, 85, 174000}}};
		struct stream stream = draw(&shape, &random);
		struct step_finder finder = {0};
		struct segments segments = {0};
		struct scene_evidence evidence = {.stream = &stream,
		                                  .finder = &finder,
		                                  .snapshots = &(struct snapshots){0},
		                                  .samples = &(struct samples){0},
		                                  .is_open = true};
		step_finder_update(&finder, &stream);
		scenes_find(&evidence, &segments);
		assert_true(segments.items[0].kind == SEGMENT_LOADING ||
		            scenes_seem_to_load(&evidence, &segments));
		segments_finish(&segments);
		step_finder_finish(&finder);
		stream_free_frames(&stream);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_are_split_where_their_work_changes),
		cmocka_unit_test(a_run_is_held_open_until_the_end_of_its_loading_is_sure),
		cmocka_unit_test(a_later_launch_finds_its_own_start),
		cmocka_unit_test(a_world_that_builds_up_is_warm_up),
		cmocka_unit_test(a_camera_that_begins_in_a_corridor_is_play),
		cmocka_unit_test(a_picture_from_after_the_end_does_not_move_the_start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
