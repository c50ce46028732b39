#include "run/thumbnails.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "formats/png.h"
#include "run/run.h"

/* A window's very first pictures are often blank. */
#define FIRST_CAPTURE_NS (150 * MILLISECOND_NS)
#define LATE_PERIOD_NS (2 * SECOND_NS)

enum {
	/* A capture takes about 100 KiB. */
	MAX_FREQUENT_CAPTURES = 120,
	MAX_CAPTURES = 200,
};

static bool awaits_motion(const struct run *run)
{
	return run->spec.options->start.awaits_motion && !run->thumbnails.has_animated;
}

static bool captures_often(const struct run *run)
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
	if (!run->onlooker.window.window || run->onlooker.window.is_gone)
		return INT64_MAX;
	if (awaits_motion(run))
		return self->next_ns;
	if (run->spec.options->skips_thumbnails || !stream || stream->frame_count == 0 ||
	    self->captures.count >= MAX_CAPTURES)
		return INT64_MAX;
	bool has_new_part = self->captured_parts <= run->play.steps.step_count;
	if (captures_often(run) || (has_new_part && may_spare_frames(run)))
		return MAX(self->next_ns, stream->frames[0].end_ns + FIRST_CAPTURE_NS);
	return INT64_MAX;
}

static bool take_photo(struct run *run, struct photo *photo)
{
	struct onlooker *onlooker = &run->onlooker;
	struct camera *camera = &run->thumbnails.camera;
	struct error ignored;
	if (camera->x11 && camera->window != onlooker->window.window)
		camera_finish(camera);
	if (!x11_answers(&onlooker->x11))
		return false;
	if (camera->x11 ? !camera_measure(camera)
	                : !camera_init(camera, &onlooker->x11, onlooker->window.window, &ignored))
		return false;
	if (camera_take(camera, photo))
		return true;
	/* That costs a copy in every frame, so it is only for frames that will not count. */
	if (awaits_motion(run) || run->spec.options->is_discarded)
		camera_redirect(camera);
	return false;
}

static void capture(struct run *run)
{
	struct thumbnails *self = &run->thumbnails;
	struct photo photo;
	int64_t begin_ns = monotonic_ns();
	bool is_taken = take_photo(run, &photo);
	if (!run->spec.options->is_discarded)
		run->collector.capture = (struct period){.from_ns = begin_ns, .to_ns = monotonic_ns()};
	bool is_late = self->captures.count >= MAX_FREQUENT_CAPTURES && !awaits_motion(run);
	self->next_ns = begin_ns + (is_late ? LATE_PERIOD_NS : MOTION_STEP_NS);
	self->captured_parts = run->play.steps.step_count + 1;
	if (is_taken) {
		unsigned bits = self->camera.depth == 30 ? 10 : 8;
		struct capture taken = {.time_ns = begin_ns};
		if (!self->motion)
			self->motion = memory_zeroed(1, sizeof(*self->motion));
		if (captures_often(run))
			taken.is_animating =
				motion_add(self->motion, photo.pixels, photo.width, photo.height, bits);
		self->has_animated = self->has_animated || taken.is_animating;
		if (!run->spec.options->skips_thumbnails &&
		    (self->captures.count < MAX_FREQUENT_CAPTURES || !awaits_motion(run))) {
			taken.image = capture_shrink(photo.pixels, photo.width, photo.height, bits);
			captures_add(&self->captures, taken);
		}
	}
	if (!captures_often(run))
		camera_finish(&self->camera);
}

void thumbnails_step(struct run *run)
{
	if (monotonic_ns() >= thumbnails_due_ns(run))
		capture(run);
}

void thumbnails_end(struct run *run)
{
	struct captures *captures = &run->thumbnails.captures;
	size_t timely_count = captures->count;
	const struct window_state *window = &run->onlooker.window;
	if (!run->spec.options->skips_thumbnails && window->window && !window->is_gone &&
	    !run->process.exited && run_stream(run))
		capture(run);
	camera_finish(&run->thumbnails.camera);
	captures->late_count = captures->count - timely_count;
}

bool thumbnails_save(struct run *run, struct error *error)
{
	struct segments *segments = &run->result.segments;
	AUTO_FREE char *folder = path_join(run->spec.folder, THUMBNAIL_FOLDER);
	for (size_t i = 0; i < segments->count; i++) {
		struct period period = segment_period(run_stream(run), segments, i);
		const struct capture *typical = captures_typical(&run->thumbnails.captures, period);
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
	captures_finish(&thumbnails->captures);
	camera_finish(&thumbnails->camera);
	free(thumbnails->motion);
	*thumbnails = (struct thumbnails){0};
}
