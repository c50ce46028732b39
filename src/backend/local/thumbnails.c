#include "backend/local/thumbnails.h"

#include <stdlib.h>

#include "analyze/frames/scenes.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "formats/png.h"

/* A window's very first pictures are often blank. */
#define FIRST_SNAPSHOT_NS (150 * MILLISECOND_NS)
#define LATE_PERIOD_NS (2 * SECOND_NS)

enum {
	/* A capture takes about 100 KiB. */
	MAX_FREQUENT_SNAPSHOTS = 120,
	MAX_SNAPSHOTS = 200,
};

static bool awaits_motion(const struct thumbnails *self)
{
	return self->program->options->start.awaits_motion && !self->has_animated;
}

static bool snapshots_often(const struct thumbnails *self)
{
	return awaits_motion(self) || self->program->options->is_discarded || self->policy.is_frequent;
}

int64_t thumbnails_due_ns(const struct thumbnails *self)
{
	const struct stream *stream = program_stream(self->program);
	if (!self->host_monitor->window.window || self->host_monitor->window.is_gone)
		return INT64_MAX;
	if (awaits_motion(self))
		return self->next_ns;
	if (self->program->options->skips_thumbnails || self->snapshots.count >= MAX_SNAPSHOTS)
		return INT64_MAX;
	if (!stream || stream->frame_count == 0)
		return INT64_MAX;
	bool has_new_part = self->captured_parts < MAX(self->policy.part_count, 1);
	if (snapshots_often(self) || (has_new_part && self->policy.may_spare_frames))
		return MAX(self->next_ns, stream->frames[0].end_ns + FIRST_SNAPSHOT_NS);
	return INT64_MAX;
}

static bool take_window_image(struct thumbnails *self, struct window_image *window_image)
{
	struct host_monitor *host_monitor = self->host_monitor;
	struct window_capture *window_capture = &self->window_capture;
	struct error ignored;
	if (window_capture->x11 && window_capture->window != host_monitor->window.window)
		window_capture_finish(window_capture);
	if (!x11_answers(&host_monitor->x11))
		return false;
	bool is_ready = false;
	if (window_capture->x11)
		is_ready = window_capture_measure(window_capture);
	else
		is_ready = window_capture_init(window_capture, &host_monitor->x11,
		                               host_monitor->window.window, &ignored);
	if (!is_ready)
		return false;
	if (window_capture_take(window_capture, window_image))
		return true;
	/* Redirecting costs a copy in every frame, so it is only for frames that will not count. */
	if (awaits_motion(self) || self->program->options->is_discarded)
		window_capture_redirect(window_capture);
	return false;
}

static void snapshot(struct thumbnails *self)
{
	struct window_image window_image;
	int64_t begin_ns = monotonic_ns();
	bool is_taken = take_window_image(self, &window_image);
	if (!self->program->options->is_discarded)
		self->collector->capture = (struct period){.from_ns = begin_ns, .to_ns = monotonic_ns()};
	bool is_late = self->snapshots.count >= MAX_FREQUENT_SNAPSHOTS && !awaits_motion(self);
	self->next_ns = begin_ns + (is_late ? LATE_PERIOD_NS : MOTION_STEP_NS);
	self->captured_parts = MAX(self->policy.part_count, 1);
	if (is_taken) {
		unsigned bits = self->window_capture.depth == 30 ? 10 : 8;
		struct snapshot taken = {.time_ns = begin_ns};
		if (!self->motion)
			self->motion = memory_zeroed(1, sizeof(*self->motion));
		if (snapshots_often(self))
			taken.is_animating = motion_add(self->motion, window_image.pixels, window_image.width,
			                                window_image.height, bits);
		self->has_animated = self->has_animated || taken.is_animating;
		if (!self->program->options->skips_thumbnails &&
		    (self->snapshots.count < MAX_FREQUENT_SNAPSHOTS || !awaits_motion(self))) {
			taken.image = snapshot_shrink(window_image.pixels, window_image.width,
			                              window_image.height, bits);
			snapshots_add(&self->snapshots, taken);
		}
	}
	if (!snapshots_often(self))
		window_capture_finish(&self->window_capture);
}

void thumbnails_step(struct thumbnails *self)
{
	if (monotonic_ns() >= thumbnails_due_ns(self))
		snapshot(self);
}

void thumbnails_end(struct thumbnails *self)
{
	struct snapshots *snapshots = &self->snapshots;
	size_t timely_count = snapshots->count;
	const struct window_state *window = &self->host_monitor->window;
	bool has_window = window->window && !window->is_gone;
	bool is_presenting = !self->program->process.exited && program_stream(self->program);
	if (!self->program->options->skips_thumbnails && has_window && is_presenting)
		snapshot(self);
	window_capture_finish(&self->window_capture);
	snapshots->late_count = snapshots->count - timely_count;
}

bool thumbnails_save(struct thumbnails *self, struct error *error)
{
	struct segments *segments = &self->program->recording->segments;
	AUTO_FREE char *folder = path_join(self->program->spec->folder, THUMBNAIL_FOLDER);
	for (size_t i = 0; i < segments->count; i++) {
		struct period period = segment_period(program_stream(self->program), segments, i);
		const struct snapshot *typical = snapshots_typical(&self->snapshots, period);
		if (!typical)
			continue;
		segments->items[i].thumbnail = string_format(THUMBNAIL_FOLDER "/%zu.png", i + 1);
		AUTO_FREE char *path = path_join(self->program->spec->folder, segments->items[i].thumbnail);
		if (!folder_make_with_parents(folder, error))
			return false;
		if (!png_write(path, &typical->image, error))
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
