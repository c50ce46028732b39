/* When measuring begins, and when a run is over. */
#include <sys/wait.h>

#include "analyze/frames/window.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "run/run.h"
#include "run/screenshots.h"

/* A run that is to end by its frames would otherwise wait for ever on a program that draws none. */
#define STARTUP_TIMEOUT_NS (60 * SECOND_NS)
/* How long the processes that a launcher leaves behind may go without a frame: after one, and before any. */
#define LEFTOVER_TIMEOUT_NS (2 * SECOND_NS)
#define LEFTOVER_STARTUP_TIMEOUT_NS (10 * SECOND_NS)

/* How often a run that has its length, but goes on, is looked at again. */
#define HELD_REVIEW_NS (100 * MILLISECOND_NS)

static void end_as(struct run *run, enum ending ending)
{
	const struct process *process = &run->process;
	bool is_good_exit = ending == ENDING_EXITED && process->status == 0;
	/*
	 * The frames that were asked for are there, and what happens to the program after them is no fault.
	 */
	if (run->play.is_looking_ahead && !is_good_exit && ending != ENDING_INTERRUPTED)
		ending = ENDING_LENGTH_REACHED;
	run->result.ending = ending;
	run->ended_ns = run_clock_ns(run);
	if (ending != ENDING_EXITED || !process->exited)
		return;
	/* What was left behind counts only as long as it drew. */
	int64_t exit_ns = process->exited_ns - process->started_ns - run->parked_ns;
	run->ended_ns = process->empty ? process->empty_ns - process->started_ns - run->parked_ns
	                               : MAX(exit_ns, run->last_frame_ns);
	if (WIFSIGNALED(process->status)) {
		run->result.ending = ENDING_SIGNALLED;
		run->result.signal_number = WTERMSIG(process->status);
	} else {
		run->result.exit_code = WEXITSTATUS(process->status);
	}
}

/* A frame, or where only the window is watched, a picture. */
static bool has_shown(const struct run *run)
{
	return run->seen_presents > 0 ||
	       (run->spec.options->watches_only && run->result.seen.pictures.count > 0);
}

void run_check_start(struct run *run)
{
	const struct run_options *options = run->spec.options;
	const struct stream *stream = run_stream(run);
	if (run->is_measuring || (options->start.awaits_motion && !run->thumbnails.has_animated) ||
	    run_clock_ns(run) < options->start.delay_ns || play_awaits_scene(run) ||
	    (options->start.awaited_output && !run->output.has_awaited) ||
	    (options->watches_only && !has_shown(run)) || !web_is_current(run))
		return;
	run->is_measuring = true;
	run->result.measured_from_ns = monotonic_ns();
	run->result.length.skipped_frames = stream ? stream->presents : 0;
	if (options->start.knows_scene)
		play_review(run);
	run->last_frame_ns = run->first_frame_ns = run_clock_ns(run);
	run_set_first_gate(run);
}

/* Beside the SDK's marks, a window is waited for only while it still presents. */
static bool awaits_present(const struct run *run, const struct stream *stream)
{
	const struct stream *shown = screenshots_stream(run);
	uint64_t wanted = run->result.length.min_presents;
	return stream->presents < wanted || (shown && shown->presents < wanted && shown->frame_count > 0 &&
	                                     stream->frames[stream->frame_count - 1].end_ns -
	                                                     shown->frames[shown->frame_count - 1].end_ns <
	                                             LEFTOVER_TIMEOUT_NS);
}

static void check_length(struct run *run)
{
	const struct length *length = &run->result.length;
	const struct stream *stream = run_stream(run);
	if (run->spec.options->watches_only && length->duration_ns &&
	    monotonic_ns() - run->result.measured_from_ns >= length->duration_ns)
		end_as(run, ENDING_LENGTH_REACHED);
	if (!stream)
		return;
	if (run->unmeasured.stream != stream->id)
		run->unmeasured = (struct unmeasured){stream->id};
	/* Choosing reads every frame, so it waits until what was lacking last time has come. */
	if (!length_is_reached(length, stream->frame_count - run->unmeasured.frames,
	                       stream->total_ns - run->unmeasured.ns))
		return;
	if (run->play.is_held && monotonic_ns() < run->play.next_review_ns)
		return;
	run->play.next_review_ns = monotonic_ns() + HELD_REVIEW_NS;
	play_review(run);
	struct frame_window window = window_choose(stream, length, false);
	if (length_is_reached_by(length, &window)) {
		if (!play_goes_on(run) && !awaits_present(run, stream) && !web_awaits_picture(run))
			end_as(run, ENDING_LENGTH_REACHED);
		return;
	}
	run->play.is_held = run->play.is_looking_ahead = false;
	struct counted_frames counted = length_count(length, &window);
	run->unmeasured = (struct unmeasured){.stream = stream->id,
	                                      .frames = stream->frame_count - counted.frames,
	                                      .ns = stream->total_ns - counted.ns};
	if (length->frames && !run->spec.gated_stream && stream->presents >= run->gate_limit)
		run_set_gate(run, stream->id, stream->presents + length->frames - window.count);
}

static bool presenter_is_alive(const struct run *run)
{
	struct pids tree = {0};
	const struct stream *stream = run_stream(run);
	process_list(&run->process, &tree);
	bool alive = stream && pids_contain(&tree, stream->pid);
	pids_finish(&tree);
	return alive;
}

static void check_leftovers(struct run *run, int64_t now_ns)
{
	const struct process *process = &run->process;
	int64_t exit_ns = process->exited_ns - process->started_ns - run->parked_ns;
	int64_t timeout_ns = has_shown(run) ? LEFTOVER_TIMEOUT_NS : LEFTOVER_STARTUP_TIMEOUT_NS;
	bool watches_only = run->spec.options->watches_only;
	bool may_draw = process->status == 0 && (run_needs_frames(run) || watches_only);
	if (may_draw && (now_ns - MAX(exit_ns, run->last_frame_ns) < timeout_ns || presenter_is_alive(run) ||
	                 (watches_only && run->host_monitor.watcher)))
		return;
	struct pids tree = {0};
	process_list(process, &tree);
	run->leftover_count = tree.count;
	pids_finish(&tree);
	end_as(run, ENDING_EXITED);
}

/* A game may draw nothing for long while it loads its level. */
static bool has_hung(struct run *run, int64_t silence_ns)
{
	int64_t timeout_ns = run->spec.options->hang_timeout_ns;
	if (!run->seen_presents || !run->is_measuring || !timeout_ns || !run_needs_frames(run) ||
	    silence_ns <= timeout_ns)
		return false;
	if (!length_is_limited(&run->result.length) && !presenter_is_alive(run))
		return false;
	return silence_ns > STARTUP_TIMEOUT_NS || !play_seems_to_load(run);
}

static void check_deadlines(struct run *run, int64_t deadline_ns)
{
	const struct run_options *options = run->spec.options;
	bool limited = length_is_limited(&run->result.length);
	int64_t now_ns = run_clock_ns(run);
	int64_t startup_ns = run->spec.startup_timeout_ns      ? run->spec.startup_timeout_ns
	                     : limited && !options->timeout_ns ? STARTUP_TIMEOUT_NS
	                                                       : INT64_MAX;
	if (interrupt_count())
		end_as(run, ENDING_INTERRUPTED);
	else if (options->timeout_ns && now_ns > options->timeout_ns)
		end_as(run, ENDING_TIMEOUT);
	else if (monotonic_ns() > deadline_ns)
		end_as(run, ENDING_ABANDONED);
	else if (!(has_shown(run) && run->is_measuring) && now_ns - options->start.delay_ns > startup_ns)
		end_as(run, has_shown(run) ? ENDING_NEVER_STARTED : ENDING_NEVER_PRESENTED);
	else if (has_hung(run, now_ns - run->last_frame_ns))
		end_as(run, ENDING_HANG);
	else if (run->process.exited)
		check_leftovers(run, now_ns);
}

void run_check_end(struct run *run, int64_t deadline_ns)
{
	if (web_has_failed(run))
		end_as(run, ENDING_PAGE_FAILED);
	else if (run->process.empty || (run->web && run->process.exited) || web_is_closed(run) ||
	         (run->spec.window && run->host_monitor.window.is_gone))
		end_as(run, ENDING_EXITED);
	else if (run->is_measuring)
		check_length(run);
	if (!run_is_over(run))
		check_deadlines(run, deadline_ns);
}
