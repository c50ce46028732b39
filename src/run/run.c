#include "run/run.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyze/window.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/words.h"
#include "launch/executable.h"
#include "run/identify.h"

/* How often the rings are read. What a killed framelab loses is at most this old. */
#define TICK_NS (50 * MILLISECOND_NS)
#define CHORES_NS (250 * MILLISECOND_NS)
/* A run that is to end by its frames would otherwise wait for ever on a program that draws none. */
#define STARTUP_PATIENCE_NS (60 * SECOND_NS)
/* How long the processes that a launcher leaves behind may go without a frame: after one, and before any. */
#define LEFTOVER_PATIENCE_NS (2 * SECOND_NS)
#define LEFTOVER_STARTUP_PATIENCE_NS (10 * SECOND_NS)
/* SIGSTOP takes a moment to reach every thread. Counting that as parked could make a clock step backwards. */
#define STOP_MARGIN_NS (50 * MICROSECOND_NS)

enum {
	MOST_WINDOW_SEARCHES = 8,
	MOST_INSPECTED_PROCESSES = 16
};

const char *const frame_on_names[4] = {
	[WIRE_ON_PRESENT] = "present",
	[WIRE_ON_FINISH] = "finish",
	[WIRE_ON_FLUSH] = "flush",
	[WIRE_ON_SUBMIT] = "submit",
};

const struct stream *run_stream(const struct run *run)
{
	if (run->spec.gated_stream)
		return streams_find(&run->result.streams, run->spec.gated_stream);
	return streams_select(&run->result.streams, run->spec.options->stream);
}

bool run_needs_frames(const struct run *run)
{
	return string_starts_with(run->spec.options->metric, "frames/") ||
	       length_is_limited(&run->result.length);
}

int64_t run_clock_ns(const struct run *run)
{
	return (run->parked_at_ns ? run->parked_at_ns : monotonic_ns()) - run->process.started_ns -
	       run->parked_ns;
}

static void set_gate(struct run *run, uint32_t stream, uint64_t limit)
{
	run->gate_limit = limit;
	channel_set_gate(&run->channel, stream, limit, run->spec.gated_stream != 0);
}

static void set_first_gate(struct run *run)
{
	const struct length *length = &run->result.length;
	if (run->spec.gated_stream)
		set_gate(run, run->spec.gated_stream, length->warmup_frames + 1);
	else if (length->frames)
		set_gate(run, 0, length->warmup_frames + 1 + length->frames);
}

static bool launch(struct run *run, struct error *error)
{
	const struct run_spec *spec = &run->spec;
	struct strings injected = {0};
	strings_add_all(&injected, &run->environment);
	struct process_spec process = {
		.executable = run->executable,
		.arguments = &spec->target->arguments,
		.environment = &injected,
		.inherits_input = spec->inherits_input,
		.output_fd = run->output.write_fd,
		.extra_fd = run->channel.fd,
		.extra_as = WIRE_INHERITED_FD,
	};
	bool started = channel_inject(&run->channel, spec->gated_stream != 0, &injected, error) &&
	               process_start(&run->process, &process, error);
	strings_finish(&injected);
	descriptor_close(&run->output.write_fd);
	return started;
}

bool run_start(struct run *run, const struct run_spec *spec, struct error *error)
{
	*run = (struct run){.spec = *spec};
	struct run_result *result = &run->result;
	result->length = spec->options->length;
	result->frame_on = string_copy(frame_on_names[spec->options->frame_on]);
	result->lockstep = spec->gated_stream != 0;
	finding_hint(findings_add(&result->findings, "incomplete", SEVERITY_INVALID,
	                          "framelab did not finish this run: it was killed, or it is still running."),
	             "`framelab report` shows the frames so far.");
	target_environment(spec->target, spec->display ? &spec->display->changes : NULL, &run->environment);
	identify_launch(&result->identity, spec->target, &run->environment, &run->secrets);
	run->executable = executable_find(spec->target->arguments.items[0], &run->environment, error);
	if (!run->executable || !channel_init(&run->channel, spec->options->frame_on, error) ||
	    !collector_init(&run->collector, spec->folder, &result->streams, error) ||
	    !output_init(&run->output, spec->folder, error) || !run_save(run, error))
		return false;
	run->collector.settling_frames = spec->settling_frames;
	set_first_gate(run);
	if (!launch(run, error))
		return false;
	run->next_chores_ns = run->process.started_ns + TICK_NS;
	return true;
}

static void end_as(struct run *run, enum ending ending)
{
	const struct process *process = &run->process;
	run->result.ending = ending;
	run->ended_ns = run_clock_ns(run);
	if (ending != ENDING_EXITED)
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

static void collect(struct run *run)
{
	const struct streams *streams = &run->result.streams;
	collector_drain(&run->collector, &run->channel);
	/* A program that moves on to another window has not hung, unless one stream was asked for. */
	const struct stream *chosen =
		run->spec.gated_stream || run->spec.options->stream ? run_stream(run) : NULL;
	uint64_t presents = chosen ? chosen->presents : 0;
	for (size_t i = 0; !run->spec.gated_stream && !run->spec.options->stream && i < streams->count; i++)
		presents += streams->items[i].presents;
	if (presents == run->seen_presents)
		return;
	run->last_frame_ns = run_clock_ns(run);
	if (run->seen_presents == 0)
		run->first_frame_ns = run->last_frame_ns;
	run->seen_presents = presents;
}

static void find_window(struct run *run, const struct pids *tree)
{
	const struct stream *stream = run_stream(run);
	if (run->window || !stream || run->window_searches++ >= MOST_WINDOW_SEARCHES)
		return;
	const struct display *display = run->spec.display;
	if (!run->x11.connection && !x11_connect(&run->x11, environment_get(&run->environment, "DISPLAY"),
	                                         display ? display->cookie : NULL))
		return;
	const struct surface *surface = stream_surface_at(stream, UINT64_MAX);
	run->window = x11_find_window(&run->x11, tree, surface->width, surface->height);
}

static void look_at_tree(struct run *run)
{
	struct pids tree = {0};
	int64_t rss_bytes = 0;
	process_list(&run->process, &tree);
	for (size_t i = 0; i < tree.count; i++) {
		char sizes[128];
		AUTO_FREE char *path = string_format("/proc/%d/statm", tree.items[i]);
		const char *resident =
			file_read_start(path, sizes, sizeof(sizes)) ? strchr(sizes, ' ') : NULL;
		rss_bytes += resident ? strtoll(resident, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
		if (run->seen_presents == 0 && i < MOST_INSPECTED_PROCESSES) {
			AUTO_FREE char *link = string_format("/proc/%d/exe", tree.items[i]);
			AUTO_FREE char *executable = path_read_link(link);
			run_note_barrier(run, executable);
		}
	}
	run->peak_rss_bytes = MAX(run->peak_rss_bytes, rss_bytes);
	find_window(run, &tree);
	pids_finish(&tree);
}

static bool do_chores(struct run *run, struct error *error)
{
	run->next_chores_ns = monotonic_ns() + CHORES_NS;
	look_at_tree(run);
	if (run->spec.on_progress)
		run->spec.on_progress(run->spec.observer, run_stream(run));
	bool has_news = run->collector.has_news;
	run->collector.has_news = false;
	return !has_news || run_save(run, error);
}

static void check_length(struct run *run)
{
	const struct length *length = &run->result.length;
	const struct stream *stream = run_stream(run);
	if (!stream || !length_is_reached(length, stream->frame_count, stream->total_ns))
		return;
	struct frame_window window = window_choose(stream, length, false);
	if (length_is_reached(length, window.count, window.total_ns))
		end_as(run, ENDING_LENGTH_REACHED);
	else if (length->frames && !run->spec.gated_stream && stream->presents >= run->gate_limit)
		set_gate(run, stream->id, stream->presents + length->frames - window.count);
}

static bool presenter_is_alive(const struct run *run)
{
	struct pids tree = {0};
	process_list(&run->process, &tree);
	bool alive = pids_contain(&tree, run_stream(run)->pid);
	pids_finish(&tree);
	return alive;
}

static void check_leftovers(struct run *run, int64_t now_ns)
{
	const struct process *process = &run->process;
	int64_t exit_ns = process->exited_ns - process->started_ns - run->parked_ns;
	int64_t patience_ns = run->seen_presents ? LEFTOVER_PATIENCE_NS : LEFTOVER_STARTUP_PATIENCE_NS;
	bool may_draw = process->status == 0 && run_needs_frames(run);
	if (may_draw && (now_ns - MAX(exit_ns, run->last_frame_ns) < patience_ns ||
	                 (run_stream(run) && presenter_is_alive(run))))
		return;
	struct pids tree = {0};
	process_list(process, &tree);
	run->leftover_count = tree.count;
	pids_finish(&tree);
	end_as(run, ENDING_EXITED);
}

static void check_deadlines(struct run *run, int64_t deadline_ns)
{
	const struct run_options *options = run->spec.options;
	bool limited = length_is_limited(&run->result.length);
	int64_t now_ns = run_clock_ns(run);
	int64_t startup_ns = run->spec.startup_patience_ns     ? run->spec.startup_patience_ns
	                     : limited && !options->timeout_ns ? STARTUP_PATIENCE_NS
	                                                       : INT64_MAX;
	if (interrupt_count())
		end_as(run, ENDING_INTERRUPTED);
	else if (options->timeout_ns && now_ns > options->timeout_ns)
		end_as(run, ENDING_TIMEOUT);
	else if (monotonic_ns() > deadline_ns)
		end_as(run, ENDING_ABANDONED);
	else if (!run->seen_presents && now_ns > startup_ns)
		end_as(run, ENDING_NEVER_PRESENTED);
	else if (run->seen_presents && options->hang_timeout_ns && run_needs_frames(run) &&
	         now_ns - run->last_frame_ns > options->hang_timeout_ns &&
	         (limited || presenter_is_alive(run)))
		end_as(run, ENDING_HANG);
	else if (run->process.exited)
		check_leftovers(run, now_ns);
}

static void park(struct run *run)
{
	process_stop(&run->process);
	run->parked_at_ns = monotonic_ns();
}

/* Waits for something to happen, and deals with it. */
static bool step(struct run *run, int64_t deadline_ns, struct error *error)
{
	int64_t now_ns = monotonic_ns();
	int output_fd = output_descriptor(&run->output, now_ns);
	int64_t wait_ns = output_fd == run->output.read_fd ? TICK_NS : run->output.resting_until_ns - now_ns;
	struct pollfd watched[] = {
		{run->channel.doorbell_fd, POLLIN, 0},
		{run->process.socket, POLLIN, 0},
		{output_fd, POLLIN, 0},
		{interrupt_descriptor(), POLLIN, 0},
	};
	ppoll(watched, ARRAY_LENGTH(watched), &(struct timespec){.tv_nsec = wait_ns}, NULL);
	if (watched[0].revents && channel_gate_reached(&run->channel) && run->spec.gated_stream) {
		park(run);
		*ARRAY_APPEND(run->turns, run->turn_count) =
			(struct turn){run->gate_limit, run->channel.wire->header.gate.drain_ns};
	}
	/* Before the rings are read, so that no frame of a process that has gone is missed. */
	if (watched[1].revents)
		process_update(&run->process);
	collect(run);
	now_ns = monotonic_ns();
	if (!collector_flush(&run->collector, error) ||
	    (watched[2].revents && !output_pump(&run->output, now_ns, error)))
		return false;
	/* In lockstep, what takes time waits until both arms are parked, unless the turn is a long one. */
	bool may_work =
		!run->spec.gated_stream || run->parked_at_ns || now_ns > run->next_chores_ns + CHORES_NS;
	if (now_ns >= run->next_chores_ns && may_work && !do_chores(run, error))
		return false;
	if (run->process.empty) {
		end_as(run, ENDING_EXITED);
		return true;
	}
	check_length(run);
	if (!run_is_over(run))
		check_deadlines(run, deadline_ns);
	return true;
}

bool run_to_end(struct run *run, int64_t deadline_ns, struct error *error)
{
	while (!run_is_over(run) && !run->parked_at_ns) {
		if (!step(run, deadline_ns, error))
			return false;
	}
	return true;
}

static void release(struct run *run, uint64_t frames)
{
	const struct stream *stream = run_stream(run);
	if (!run->spec.display) {
		find_window(run, &run->process.stopped);
		if (run->window)
			x11_raise(&run->x11, run->window);
	}
	int64_t parked_ns = monotonic_ns() - run->parked_at_ns;
	channel_add_parked_time(&run->channel, MAX(parked_ns - STOP_MARGIN_NS, 0));
	run->parked_ns += parked_ns;
	run->parked_at_ns = 0;
	run->next_chores_ns = MAX(run->next_chores_ns, monotonic_ns());
	set_gate(run, run->spec.gated_stream, (stream ? stream->presents : 0) + frames);
	process_continue(&run->process);
}

bool run_turn(struct run *run, uint64_t frames, int64_t deadline_ns, struct error *error)
{
	if (run->parked_at_ns)
		release(run, frames);
	bool sound = run_to_end(run, deadline_ns, error);
	/* A run can be over in the middle of its turn, and must not go on drawing in another's. */
	if (run->spec.gated_stream && !run->parked_at_ns)
		park(run);
	return sound;
}

void run_finish(struct run *run)
{
	process_finish(&run->process);
	x11_disconnect(&run->x11);
	output_finish(&run->output);
	collector_finish(&run->collector);
	channel_finish(&run->channel);
	run_result_finish(&run->result);
	strings_finish(&run->environment);
	strings_finish(&run->secrets);
	free(run->turns);
	free(run->executable);
	free(run->barred_executable);
	*run = (struct run){0};
}
