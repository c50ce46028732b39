#include "analyze/selection.h"

#include "analyze/frames/scenes.h"
#include "analyze/frames/warmup.h"
#include "base/units.h"

static const struct stream *choose_stream(const struct recording *recording,
                                          const struct analysis_options *options)
{
	if (options->stream)
		return streams_select(&recording->streams, options->stream);
	if (recording_stream(recording))
		return recording_stream(recording);
	return streams_select(&recording->streams, recording->evidence.stream_selector);
}

bool selection_differs(const struct recording *recording, const struct analysis_options *options)
{
	if (recording->is_cut_off || options->has_warmup || options->has_range)
		return true;
	return options->stream && choose_stream(recording, options) != recording_stream(recording);
}

struct range {
	uint64_t first, last; /* the numbers of its frames; 0 if it has none */
	int64_t whole_ns;
};

static struct range find_range(const struct recording *recording, const struct stream *stream,
                               const struct analysis_options *options)
{
	struct range range = {0};
	bool counts_measured = recording->lockstep && stream == recording_stream(recording);
	size_t end = counts_measured ? recording->window.end : stream->frame_count;
	for (size_t i = counts_measured ? recording->window.first : 0; i < end; i++) {
		const struct frame *frame = &stream->frames[i];
		if (!counts_measured)
			range.whole_ns = frame->end_ns - stream->frames->end_ns + stream->frames->interval_ns;
		else if (!frame->settling)
			range.whole_ns += frame->interval_ns;
		if (range.whole_ns <= options->from_ns || (options->to_ns && range.whole_ns > options->to_ns))
			continue;
		if (!range.last)
			range.first = frame->number;
		range.last = frame->number;
	}
	return range;
}

struct frame_span selection_find_range(const struct recording *recording, const struct stream *stream,
                                       const struct analysis_options *options)
{
	struct range range = find_range(recording, stream, options);
	return frames_between(stream, range.first, range.last);
}

bool selection_check_range(const struct recording *recording, const struct analysis_options *options,
                           struct error *error)
{
	const struct stream *stream = choose_stream(recording, options);
	if (!options->has_range)
		return true;
	if (options->has_warmup)
		return error_set(error, ERROR_INPUT, "--warmup-frames cannot be used with --from or --to");
	if (options->to_ns && options->to_ns <= options->from_ns)
		return error_set(error, ERROR_INPUT, "--to must come after --from");
	if (!stream || stream->frame_count == 0)
		return error_set(error, ERROR_INPUT, "--from and --to need frames, and there are none");
	struct range range = find_range(recording, stream, options);
	if (range.last)
		return true;
	error_set(error, ERROR_INPUT, "no frame ends between --from and --to");
	return error_hint(error, "times count from the first frame, and the frames last %s",
	                  format_duration((double)range.whole_ns).text);
}

/* The copy has frames of its own, and borrows the rest. */
static void copy_without_loading_marks(const struct stream *stream, struct stream *copy)
{
	*copy = *stream;
	copy->frames = NULL;
	copy->frame_count = 0;
	copy->total_ns = copy->drawing_ns = 0;
	for (size_t i = 0; i < stream->frame_count; i++) {
		struct frame frame = stream->frames[i];
		if (frame.is_loading)
			frame.settling = frame.is_loading = false;
		stream_add_frame(copy, &frame);
	}
}

/* The pictures that a live run also goes by are not kept. */
static void find_scenes(struct run_result *result)
{
	struct stream *stream = &result->remarked;
	struct step_finder finder = {0};
	struct scene_evidence evidence = {
		.stream = stream,
		.finder = &finder,
		.snapshots = &(struct snapshots){0},
		.samples = &result->recording->seen.samples,
		.trusts_memory = !result->recording->probes,
	};
	step_finder_update(&finder, stream);
	step_finder_end(&finder, stream);
	scenes_find(&evidence, &result->segments);
	step_finder_finish(&finder);
	if (!result->length.skips_loading)
		return;
	result->length.skipped_frames = scenes_loading_presents(&result->segments);
	scenes_exclude_loading(stream, &result->segments, true);
}

static void set_warmup(struct length *length, uint64_t frames)
{
	if (length->skips_loading)
		length->skipped_frames = 0;
	length->skips_loading = false;
	length->has_warmup = true;
	length->warmup_frames = frames;
}

void selection_choose(const struct analysis_options *options, struct run_result *result)
{
	const struct recording *recording = result->recording;
	const struct stream *stream = choose_stream(recording, options);
	if (!stream || !selection_differs(recording, options))
		return;
	bool is_other_stream = stream != recording_stream(recording);
	result->stream_id = stream->id;
	result->rankings = (struct rankings){0};
	if (is_other_stream)
		result->captures.occurrence_count = 0;
	/* Where another count of frames ended the run, this one is taken as far as it goes. */
	if (recording->ending == ENDING_LENGTH_REACHED || is_other_stream)
		result->length.lenient = true;
	if (options->has_warmup)
		set_warmup(&result->length, options->warmup_frames);
	if (options->has_range)
		result->length = (struct length){.has_warmup = true, .lenient = true, .is_range = true};
	copy_without_loading_marks(stream, &result->remarked);
	if (is_other_stream || recording->is_cut_off)
		find_scenes(result);
	scenes_bound_warmup(&result->segments, &result->length);
	if (options->has_range) {
		struct range range = find_range(recording, stream, options);
		result->window = frames_between(&result->remarked, range.first, range.last);
	} else {
		result->window = frames_after_warmup(&result->remarked, &result->length, true);
	}
}
