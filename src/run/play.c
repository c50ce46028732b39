#include "run/play.h"

#include <math.h>

#include "base/memory.h"
#include "run/run.h"

/* The work counts as changing while it has left its earlier range within this time. */
#define CHANGING_NS (3 * SECOND_NS)
#define LOOK_PERIOD_NS (100 * MILLISECOND_NS)
#define EXTENSION_NS SECOND_NS

static struct scene_evidence evidence_of(const struct run *run)
{
	const struct run_options *options = run->spec.options;
	enum ending ending = run->result.ending;
	return (struct scene_evidence){
		.stream = run_stream(run),
		.finder = &run->play.steps,
		.snapshots = &run->thumbnails.snapshots,
		.samples = &run->result.seen.samples,
		.trusts_memory = !(options->probes & TALLYING_PROBES),
		.is_open = ending == ENDING_UNFINISHED || ending == ENDING_LENGTH_REACHED,
		.has_start = options->start.knows_scene && !play_awaits_scene(run),
		.start = run->play.start_index,
	};
}

bool play_awaits_scene(const struct run *run)
{
	const struct start_rule *rule = &run->spec.options->start;
	return rule->knows_scene && !scene_start_is_immediate(&rule->scene) && !run->play.has_start;
}

/* A loading screen may have its picture taken at once, as its frames will not count. */
static void look_for_loading(struct run *run)
{
	struct play *play = &run->play;
	if (play->has_shown_loading || play->steps.step_count > 0 || run->spec.options->skips_thumbnails ||
	    play->steps.seen_ns < play->next_look_ns || play->steps.seen_ns > MAX_SPLASH_NS)
		return;
	play->next_look_ns = play->steps.seen_ns + LOOK_PERIOD_NS;
	play->has_shown_loading = play_seems_to_load(run);
}

void play_step(struct run *run)
{
	struct play *play = &run->play;
	const struct stream *stream = run_stream(run);
	if (!stream)
		return;
	if (stream->id != play->stream) {
		play_finish(play);
		play->stream = stream->id;
	}
	step_finder_update(&play->steps, stream);
	if (play_awaits_scene(run))
		play->has_start = start_finder_update(&play->start, &run->spec.options->start.scene, stream,
		                                      &play->start_index);
	if (play->steps.step_count != play->reviewed_steps)
		play_review(run);
	look_for_loading(run);
}

void play_review(struct run *run)
{
	struct run_result *result = &run->result;
	struct scene_evidence evidence = evidence_of(run);
	if (!evidence.stream)
		return;
	run->play.reviewed_steps = run->play.steps.step_count;
	scenes_find(&evidence, &result->segments);
	if (!result->length.skips_loading || play_awaits_scene(run))
		return;
	result->length.skipped_frames = scenes_loading_presents(&result->segments);
	scenes_bound_warmup(&result->segments, &result->length);
	/* The program's own phases say what each frame is for, and have figures of their own. */
	if (run->timeline.events.phase_count == 0)
		scenes_exclude_loading(streams_find(&result->streams, evidence.stream->id), &result->segments,
		                       run_is_over(run));
	run->unmeasured = (struct unmeasured){0};
}

/* By the segments of the last review. */
static bool seems_to_load(const struct run *run)
{
	struct scene_evidence evidence = evidence_of(run);
	return run->result.length.skips_loading && scenes_seem_to_load(&evidence, &run->result.segments);
}

bool play_seems_to_load(struct run *run)
{
	if (!run->result.length.skips_loading || !run_stream(run))
		return false;
	play_review(run);
	return seems_to_load(run);
}

static int64_t played_ns(const struct segments *segments)
{
	int64_t total_ns = 0;
	for (size_t i = 0; i < segments->count; i++)
		total_ns += segments->items[i].kind == SEGMENT_SCENE ? segments->items[i].duration_ns : 0;
	return total_ns;
}

bool play_goes_on(struct run *run)
{
	struct play *play = &run->play;
	struct length *length = &run->result.length;
	if (length->duration_ns < length->longest_ns &&
	    play->steps.seen_ns - play->steps.new_work_ns < CHANGING_NS) {
		length->duration_ns = MIN(length->duration_ns + EXTENSION_NS, length->longest_ns);
		return true;
	}
	bool is_loading = seems_to_load(run);
	bool may_see_splash = run_stream(run)->has_draws || !stream_is_of_marks(run_stream(run));
	play->is_looking_ahead = !is_loading && length->skips_loading && may_see_splash &&
	                         played_ns(&run->result.segments) < length->lookahead_ns;
	play->is_held = is_loading || play->is_looking_ahead;
	return play->is_held;
}

static int64_t first_present_ns(const struct stream *stream)
{
	return stream->frames[0].end_ns - stream->frames[0].interval_ns;
}

/* From frame times and not from the clock, which would include parked time. */
static void measure_startup(const struct run *run, const struct stream *stream, struct metrics *into)
{
	const struct run_result *result = &run->result;
	const struct segment *scene = segments_first_scene(&result->segments);
	int64_t earliest_ns = INT64_MAX;
	int64_t loading_ns = 0;
	for (size_t i = 0; i < result->streams.count; i++) {
		if (result->streams.items[i].frame_count > 0)
			earliest_ns = MIN(earliest_ns, first_present_ns(&result->streams.items[i]));
	}
	metrics_set(into, METRIC_FIRST_FRAME, (double)(earliest_ns - run->process.started_ns));
	if (!run->is_measuring || !scene)
		return;
	uint64_t first_frame = result->length.skipped_frames + 2;
	/* --warmup-frames and a time say where to measure, and not where the loading ends. */
	if (result->length.skipped_frames == 0 || run->spec.options->start.delay_ns)
		first_frame = scene->first_frame;
	size_t first = stream_index_of(stream, first_frame);
	for (size_t i = 0; i < first; i++)
		loading_ns += stream->frames[i].interval_ns;
	metrics_set(into, METRIC_LOAD,
	            (double)(first_present_ns(stream) + loading_ns - run->process.started_ns));
	if (first > 0)
		metrics_set(into, METRIC_LOADING_FRAME, (double)loading_ns / (double)first);
}

void play_conclude(struct run *run)
{
	const struct stream *stream = run_stream(run);
	if (!stream || stream->frame_count == 0)
		return;
	play_step(run);
	/* What came after the last measured frame must not move the start: the length has been counted from
	 * it. */
	if (run->result.ending != ENDING_LENGTH_REACHED)
		step_finder_end(&run->play.steps, stream);
	play_review(run);
	measure_startup(run, stream, &run->result.metrics);
}

void play_finish(struct play *play)
{
	step_finder_finish(&play->steps);
	*play = (struct play){0};
}
