#include "inject/passes/vulkan_ordinals.h"

static _Atomic uint32_t recording_threads;

static THREAD_LOCAL struct {
	struct ordinals ordinals;
	const struct site *last;
	uint32_t epoch;
	bool records, submits;
	bool draws_to_window, has_drawn_to_window; /* ever, and in the frame that it is recording */
} thread;

/* A thread that records ahead of the one that presents has finished a frame once it has drawn to the window.
 */
static bool has_finished_frame(void)
{
	if (thread.draws_to_window && !thread.submits)
		return thread.has_drawn_to_window;
	return thread.epoch != tally_epoch();
}

void vulkan_ordinals_begin_buffer(bool is_used_once)
{
	if (is_used_once && recording_threads <= 1 && !has_finished_frame())
		return;
	thread.ordinals.count = 0;
	thread.epoch = tally_epoch();
	thread.has_drawn_to_window = false;
}

const struct site *vulkan_ordinals_next(const struct target *target, bool is_resumed)
{
	if (!target)
		return NULL;
	if (is_resumed && thread.last && thread.last->target == target)
		return thread.last;
	/* A program may begin the next frame's buffer before it presents. */
	if (thread.submits && thread.epoch != tally_epoch() && thread.has_drawn_to_window)
		vulkan_ordinals_begin_buffer(false);
	if (target->facts.kind == TARGET_WINDOW)
		thread.draws_to_window = thread.has_drawn_to_window = true;
	if (target->facts.kind != TARGET_COMPUTE && !thread.records) {
		thread.records = true;
		recording_threads++;
	}
	thread.last = ordinals_next(&thread.ordinals, target);
	return thread.last;
}

void vulkan_ordinals_note_submit(void)
{
	thread.submits = true;
}
