#include "run/thumbnails.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "formats/png.h"
#include "run/run.h"

/* A window's very first pictures are often blank. */
#define FIRST_SNAPSHOT_NS (150 * MILLISECOND_NS)
#define LATE_PERIOD_NS (2 * SECOND_NS)

enum {
	/* A capture takes about 100 KiB. */
	MAX_FREQUENT_SNAPSHOTS = 120,
	MAX_SNAPSHOTS = 200,
};

static bool awaits_motion(const struct run *run)
{
	return run->spec.options->start.awaits_motion && !run->thumbnails.has_animated;
}

static bool snapshots_often(const struct run *run)
{
	return awaits_motion(run) || run->spec.options->is_discarded || run->play.is_held;
}

/* A program may present just as many frames as were asked for, and then has none to spare. */
static bool may_spare_frames(const struct run *run)
{
	const struct length *length = &run->result.length;
	return !run->is_measuring ||
	       (length->skips_loading &&
	        (!length->frames || run->play.steps.step_count > 0 || run->play.has_shown_loading));
}

int64_t thumbnails_due_ns(const struct run *run)
{
	const struct thumbnails *self = &run->thumbnails;
	const struct stream *stream = run_stream(run);
	if (!run->host_monitor.window.window || run->host_monitor.window.is_gone)
		return INT64_MAX;
	if (awaits_motion(run))
		return self->next_ns;
	if (run->spec.options->skips_thumbnails || !stream || stream->frame_count == 0 ||
	    self->snapshots.count >= MAX_SNAPSHOTS)
		return INT64_MAX;
	bool has_new_part = self->captured_parts <= run->play.steps.step_count;
	if (snapshots_often(run) || (has_new_part && may_spare_frames(run)))
		return MAX(self->next_ns, stream->frames[0].end_ns + FIRST_SNAPSHOT_NS);
	return INT64_MAX;
}

static bool take_window_image(struct run *run, struct window_image *window_image)
{
	struct host_monitor *host_monitor = &run->host_monitor;
	struct window_capture *window_capture = &run->thumbnails.window_capture;
	struct error ignored;
	if (window_capture->x11 && window_capture->window != host_monitor->window.window)
		window_capture_finish(window_capture);
	if (!x11_answers(&host_monitor->x11))
		return false;
	if (window_capture->x11 ? !window_capture_measure(window_capture)
	                        : !window_capture_init(window_capture, &host_monitor->x11,
	                                               host_monitor->window.window, &ignored))
		return false;
	if (window_capture_take(window_capture, window_image))
		return true;
	/* That costs a copy in every frame, so it is only for frames that will not count. */
	if (awaits_motion(run) || run->spec.options->is_discarded)
		window_capture_redirect(window_capture);
	return false;
}

static void snapshot(struct run *run)
{
	struct thumbnails *self = &run->thumbnails;
	struct window_image window_image;
	int64_t begin_ns = monotonic_ns();
	bool is_taken = take_window_image(run, &window_image);
	if (!run->spec.options->is_discarded)
		run->collector.capture = (struct period){.from_ns = begin_ns, .to_ns = monotonic_ns()};
	bool is_late = self->snapshots.count >= MAX_FREQUENT_SNAPSHOTS && !awaits_motion(run);
	self->next_ns = begin_ns + (is_late ? LATE_PERIOD_NS : MOTION_STEP_NS);
	self->captured_parts = run->play.steps.step_count + 1;
	if (is_taken) {
		unsigned bits = self->window_capture.depth == 30 ? 10 : 8;
		struct snapshot taken = {.time_ns = begin_ns};
		if (!self->motion)
			self->motion = memory_zeroed(1, sizeof(*self->motion));
		if (snapshots_often(run))
			taken.is_animating = motion_add(self->motion, window_image.pixels, window_image.width,
			                                window_image.height, bits);
		self->has_animated = self->has_animated || taken.is_animating;
		if (!run->spec.options->skips_thumbnails &&
		    (self->snapshots.count < MAX_FREQUENT_SNAPSHOTS || !awaits_motion(run))) {
			taken.image = snapshot_shrink(window_image.pixels, window_image.width,
			                              window_image.height, bits);
			snapshots_add(&self->snapshots, taken);
		}
	}
	if (!snapshots_often(run))
		window_capture_finish(&self->window_capture);
}

void thumbnails_step(struct run *run)
{
	if (monotonic_ns() >= thumbnails_due_ns(run))
		snapshot(run);
}

void thumbnails_end(struct run *run)
{
	struct snapshots *snapshots = &run->thumbnails.snapshots;
	size_t timely_count = snapshots->count;
	const struct window_state *window = &run->host_monitor.window;
	if (!run->spec.options->skips_thumbnails && window->window && !window->is_gone &&
	    !run->process.exited && run_stream(run))
		snapshot(run);
	window_capture_finish(&run->thumbnails.window_capture);
	snapshots->late_count = snapshots->count - timely_count;
}

bool thumbnails_save(struct run *run, struct error *error)
{
	struct segments *segments = &run->result.segments;
	AUTO_FREE char *folder = path_join(run->spec.folder, THUMBNAIL_FOLDER);
	for (size_t i = 0; i < segments->count; i++) {
		struct period period = segment_period(run_stream(run), segments, i);
		const struct snapshot *typical = snapshots_typical(&run->thumbnails.snapshots, period);
		if (!typical)
			continue;
		segments->items[i].thumbnail = string_format(THUMBNAIL_FOLDER "/%zu.png", i + 1);
		AUTO_FREE char *path = path_join(run->spec.folder, segments->items[i].thumbnail);
		if (!folder_make_with_parents(folder, error) || !png_write(path, &typical->image, error))
			return false;
	}
	return true;
}

void thumbnails_finish(struct thumbnails *thumbnails)
{
	snapshots_finish(&thumbnails->snapshots);
	window_capture_finish(&thumbnails->window_capture);
	free(thumbnails->motion);
	*thumbnails = (struct thumbnails){0};
}
