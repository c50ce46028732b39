#include "run/run.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/spill.h"
#include "base/words.h"
#include "process/browser.h"
#include "process/executable.h"
#include "run/identify.h"
#include "run/program_results.h"

/* How often the rings are read. What a killed framelab loses is at most this old. */
#define TICK_NS (50 * MILLISECOND_NS)
#define HOUSEKEEPING_NS (250 * MILLISECOND_NS)
/* SIGSTOP takes a moment to reach every thread. Counting that as parked could make a clock step backwards. */
#define STOP_MARGIN_NS (50 * MICROSECOND_NS)

enum {
	MAX_INSPECTED_PROCESSES = 16
};

const char *const frame_on_names[WIRE_ON_COUNT] = {
	[WIRE_ON_PRESENT] = "present", [WIRE_ON_FINISH] = "finish", [WIRE_ON_FLUSH] = "flush",
	[WIRE_ON_SUBMIT] = "submit",   [WIRE_ON_MARK] = "mark",
};

const struct stream *run_stream(const struct run *run)
{
	if (run->spec.gated_stream)
		return streams_find(&run->result.streams, run->spec.gated_stream);
	return streams_select(&run->result.streams, run->spec.options->stream);
}

bool run_needs_frames(const struct run *run)
{
	const struct run_options *options = run->spec.options;
	/* A program with scopes may have no frames, and then a length that framelab chose asks for none. */
	bool may_have_none = run->result.length.lenient && metric_is_of_trace(options->metric);
	return !options->watches_only && !options->frames_from &&
	       (metric_needs_frames(options->metric) ||
	        (length_is_limited(&run->result.length) && !may_have_none));
}

int64_t run_clock_ns(const struct run *run)
{
	return (run->parked_at_ns ? run->parked_at_ns : monotonic_ns()) - run->process.started_ns -
	       run->parked_ns;
}

void run_set_gate(struct run *run, uint32_t stream, uint64_t limit)
{
	run->gate_limit = limit;
	channel_set_gate(&run->channel, stream, limit, run->spec.gated_stream != 0);
	web_pass_gate(run);
}

void run_set_first_gate(struct run *run)
{
	const struct length *length = &run->result.length;
	uint64_t first = length->skipped_frames + length->warmup_frames + 1;
	if (run->spec.gated_stream)
		run_set_gate(run, run->spec.gated_stream, first);
	else if (length->frames)
		run_set_gate(run, 0, first + length->frames);
}

static bool is_page(const struct run *run)
{
	return target_is_page(run->spec.target) && !run->spec.options->watches_only;
}

static bool find_executable(struct run *run, struct error *error)
{
	const struct target *target = run->spec.target;
	const struct run_options *options = run->spec.options;
	if (!is_page(run) &&
	    (page_options_have_scripts(&options->page) || options->probes & 1U << PROBE_BROWSER_TRACE))
		return error_set(error, ERROR_INPUT,
		                 "%s needs a URL as the target, such as http://localhost:8080/",
		                 page_options_have_scripts(&options->page) ? "a --…-js option"
		                                                           : "--with browser-trace");
	if (target->arguments.count == 0)
		return true;
	run->executable = is_page(run) ? browser_find(options->page.browser, &run->environment,
	                                              target->directory, error)
	                               : executable_find(target->arguments.items[0], &run->environment,
	                                                 target->directory, error);
	return run->executable != NULL;
}

static bool launch(struct run *run, struct error *error)
{
	const struct run_spec *spec = &run->spec;
	struct strings injected = {0};
	struct strings arguments = {0};
	strings_add_all(&injected, &run->environment);
	strings_add_all(&arguments, &spec->target->arguments);
	struct process_spec process = {
		.executable = run->executable,
		.arguments = &arguments,
		.environment = &injected,
		.inherits_input = spec->inherits_input,
		.output_fd = run->output.write_fd,
		.error_fd = MAX(run->output.error_write_fd, 0),
		.directory = spec->target->directory,
		.extra_fd = run->channel.fd,
		.extra_as = WIRE_INHERITED_FD,
		.reports_stops = !spec->gated_stream,
	};
	if (spec->options->pin_hz > 0)
		channel_pin_clock(&run->channel, spec->options->pin_hz);
	channel_order_pictures(&run->channel, spec->options->screenshots.items,
	                       spec->options->screenshots.count, &spec->options->regions.checkpoints);
	triggers_begin(run);
	/* Any other program ends by itself and flushes then, and printing may be much of its work. */
	if (run_needs_frames(run))
		channel_name_output(&run->channel, run->output.write_fd, &injected);
	if (spec->options->disable_vsync)
		channel_lift_vsync(&run->channel, &injected);
	bool started =
		program_results_add_arguments(run, &arguments, error) &&
		(spec->options->watches_only ||
	         channel_inject(&run->channel, spec->gated_stream != 0, &injected, error)) &&
		timeline_begin(run, &injected, error) && probes_begin(run, &injected, error) &&
		(spec->options->watches_only || channel_inject_counters(&injected, error)) &&
		(is_page(run) ? web_launch(run, error) : process_start(&run->process, &process, error));
	strings_finish(&injected);
	strings_finish(&arguments);
	descriptor_close(&run->output.write_fd);
	descriptor_close(&run->output.error_write_fd);
	return started;
}

static bool reads_output(const struct run_options *options)
{
	const struct output_rules *rules = &options->output;
	return options->start.awaited_output || options->regions.trigger_count > 0 ||
	       rules->required.count + rules->rejected.count + rules->scores.count > 0;
}

static bool start_here(struct run *run, struct error *error)
{
	const struct run_spec *spec = &run->spec;
	const struct run_options *options = spec->options;
	if (!find_executable(run, error) || !beside_start(run, error) ||
	    !channel_init(&run->channel, options->frame_on,
	                  options->screenshots.count + options->regions.checkpoints.count > 0,
	                  options->probes & TALLYING_PROBES, error) ||
	    !collector_init(&run->collector, spec->folder, &run->result.streams, error) ||
	    !output_init(&run->output, spec->folder, reads_output(options),
	                 options->parser || options->split_stderr, error) ||
	    !run_save(run, error) || !host_monitor_begin(run, error))
		return false;
	run->output.awaited = options->start.awaited_output;
	run->collector.timeline = &run->timeline;
	run->collector.settling_frames = spec->settling_frames;
	run->is_measuring = !options->start.awaits_motion && !options->start.awaited_output &&
	                    !options->start.delay_ns && !play_awaits_scene(run) && !options->watches_only;
	if (run->is_measuring)
		run_set_first_gate(run);
	tree_check_begin(run);
	run->collected_ns = monotonic_ns();
	if (!run->executable)
		run->process = (struct process){.socket = -1, .started_ns = monotonic_ns()};
	if (!(!run->executable
	              ? timeline_begin(run, &run->environment, error) && host_monitor_step(run, error)
	              : launch(run, error)))
		return false;
	run->next_housekeeping_ns = run->process.started_ns + TICK_NS;
	return true;
}

static void learn_secrets_of_page(const struct page_options *page)
{
	const char *const scripts[] = {page->ready_js, page->setup_js, page->expect_js, page->frame_js,
	                               page->stats_js};
	for (size_t i = 0; i < ARRAY_LENGTH(scripts); i++)
		redact_learn(scripts[i] ? scripts[i] : "");
	redact_learn_words(&page->browser_flags);
}

bool run_start(struct run *run, const struct run_spec *spec, struct error *error)
{
	*run = (struct run){.spec = *spec, .resumptions = interrupt_resumptions()};
	const struct run_options *options = spec->options;
	struct run_result *result = &run->result;
	spill_into(spec->folder);
	result->length = spec->options->length;
	result->length.skips_loading = run_options_find_play(options);
	result->delay_ns = options->drains_before_delay ? options->delay_ns : 0;
	result->frame_on = string_copy(frame_on_names[spec->options->frame_on]);
	result->pin_hz = options->pin_hz > 0 ? options->pin_hz : NAN;
	result->lockstep = spec->gated_stream != 0;
	finding_hint(findings_add(&result->findings, FINDING_INCOMPLETE,
	                          "framelab did not finish this run: it was killed, could not write to the "
	                          "disk, or is still running."),
	             "The frames so far are kept, and `framelab report` measures them.");
	target_environment(spec->target, spec->display ? &spec->display->changes : NULL, &run->environment);
	identify_launch(&result->identity, spec->target, &run->environment);
	learn_secrets_of_page(&options->page);
	result->demands = (struct demands){options->demands.requires_gpu, options->demands.frame_budget_ns};
	strings_add_all(&result->demands.allowed, &options->demands.allowed);
	result->probes = options->probes;
	result->experiments = options->experiments;
	if (options->experiments & ~(1U << EXPERIMENT_DROP_REDUNDANT | 1U << EXPERIMENT_NO_VSYNC))
		strings_add(&result->demands.allowed, finding_kinds[FINDING_BLACK_FRAMES].code);
	if (run_options_via(options) && run_options_via_socket(options))
		return error_set(
			error, ERROR_INPUT,
			"--via and --via-socket both name the way to the agent; an empty one names none");
	if (run_options_is_remote(options))
		return run_save(run, error) && beside_start(run, error) && remote_start(run, error);
	return start_here(run, error);
}

static void collect(struct run *run)
{
	const struct streams *streams = &run->result.streams;
	collector_drain(&run->collector, &run->channel);
	timeline_collect(run);
	probes_step(run);
	play_step(run);
	run->collected_ns = monotonic_ns();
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

/* Only a program without frames needs explaining. */
static void look_for_blockers(struct run *run)
{
	const struct pids *tree = &run->host_monitor.sampler.sampling.measured;
	for (size_t i = 0; run->seen_presents == 0 && !run->web && run_needs_frames(run) &&
	                   i < MIN(tree->count, MAX_INSPECTED_PROCESSES);
	     i++) {
		const struct process_usage *usage =
			observations_find_process(&run->result.seen, tree->items[i]);
		AUTO_FREE char *link = string_format("/proc/%d/exe", tree->items[i]);
		AUTO_FREE char *executable = usage && !usage->is_also ? path_read_link(link) : NULL;
		run_note_blocker(run, executable);
	}
}

static bool do_housekeeping(struct run *run, struct error *error)
{
	run->next_housekeeping_ns = monotonic_ns() + HOUSEKEEPING_NS;
	look_for_blockers(run);
	if (run->spec.on_progress)
		run->spec.on_progress(run->spec.observer, run_stream(run));
	bool has_news = run->collector.has_news;
	run->collector.has_news = false;
	return !has_news || run_save(run, error);
}

static void park(struct run *run)
{
	process_stop(&run->process);
	run->parked_at_ns = monotonic_ns();
}

static bool monitor_run(struct run *run, struct error *error)
{
	int64_t now_ns = monotonic_ns();
	/* In lockstep, what takes time waits until all arms are parked, unless the turn is a long one. */
	if (run->spec.gated_stream && !run->parked_at_ns && run->is_measuring &&
	    now_ns <= run->next_housekeeping_ns + HOUSEKEEPING_NS)
		return true;
	if (!host_monitor_step(run, error))
		return false;
	run_check_start(run);
	if (run->is_measuring && !run->is_marked &&
	    (run->seen_presents > 0 || run->spec.options->watches_only)) {
		run->is_marked = true;
		if (!host_monitor_mark(run, error))
			return false;
	}
	return now_ns < run->next_housekeeping_ns || do_housekeeping(run, error);
}

/* The keeper hears only of its own child's stops, and a launcher may stand between. */
static void look_for_stopped_presenter(struct run *run)
{
	const struct stream *stream = run_stream(run);
	char status[256];
	if (!stream || run->spec.gated_stream || run->web ||
	    run_clock_ns(run) - run->last_frame_ns < 2 * TICK_NS)
		return;
	AUTO_FREE char *path = string_format("/proc/%d/status", stream->pid);
	if (file_read_start(path, status, sizeof(status)) && strstr(status, "\nState:\tT"))
		run->process.was_stopped = true;
}

static bool step(struct run *run, int64_t timeout_ns, int64_t deadline_ns, struct error *error)
{
	int64_t now_ns = monotonic_ns();
	int output_fd = output_descriptor(&run->output, now_ns);
	int64_t wait_ns = output_fd == run->output.read_fd ? TICK_NS : run->output.resting_until_ns - now_ns;
	if (!run->spec.gated_stream)
		wait_ns = MIN(wait_ns, MAX(host_monitor_due_ns(run) - now_ns, 0));
	wait_ns = MIN(MIN(wait_ns, timeout_ns), probes_timeout_ns(run));
	struct pollfd watched[] = {
		{run->channel.doorbell_fd, POLLIN, 0},
		{run->process.socket, POLLIN, 0},
		{output_fd, POLLIN, 0},
		{now_ns >= run->output.resting_until_ns ? run->output.error_read_fd : -1, POLLIN, 0},
		{interrupt_descriptor(), POLLIN, 0},
		{web_descriptor(run), POLLIN, 0},
	};
	ppoll(watched, ARRAY_LENGTH(watched), &(struct timespec){.tv_nsec = wait_ns}, NULL);
	if (!web_step(run, error))
		return false;
	if ((watched[0].revents || run->web) && channel_gate_reached(&run->channel) &&
	    run->spec.gated_stream) {
		park(run);
		*ARRAY_APPEND(run->turns, run->turn_count) =
			(struct turn){run->gate_limit, run->channel.wire->header.gate.drain_ns};
	}
	/* First, as the time of a line is when it is read, and the program runs on while a reading waits. */
	if ((watched[2].revents || watched[3].revents) && !output_pump(&run->output, monotonic_ns(), error))
		return false;
	triggers_step(run);
	/* Before the rings are read, so that no frame of a process that has gone is missed. */
	if (watched[1].revents)
		process_update(&run->process);
	collect(run);
	if (!appender_flush(&run->collector.csv, error))
		return false;
	look_for_stopped_presenter(run);
	run->was_suspended = interrupt_resumptions() != run->resumptions;
	run_check_end(run, deadline_ns);
	return run_is_over(run) || monitor_run(run, error);
}

bool run_step(struct run *run, int64_t timeout_ns, struct error *error)
{
	return step(run, timeout_ns, INT64_MAX, error);
}

bool run_to_end(struct run *run, int64_t deadline_ns, struct error *error)
{
	if (run->remote)
		return remote_turn(run, (struct turn_size){0}, deadline_ns, error);
	while (!run_is_over(run) && !run->parked_at_ns) {
		if (!step(run, TICK_NS, deadline_ns, error) || !beside_step(run, error))
			return false;
	}
	/* A run can be over in the middle of its turn, and must not go on drawing in another's. */
	if (run->spec.gated_stream && !run->parked_at_ns)
		park(run);
	return !run_is_over(run) || (host_monitor_end(run, error) && beside_stop_sampling(run, error));
}

static void release(struct run *run, struct turn_size size)
{
	const struct stream *stream = run_stream(run);
	if (!run->spec.display)
		host_monitor_raise_window(run);
	int64_t parked_ns = monotonic_ns() - run->parked_at_ns;
	channel_add_parked_time(&run->channel, MAX(parked_ns - STOP_MARGIN_NS, 0));
	run->parked_ns += parked_ns;
	run->collector.settling_frames = size.discarded;
	run->parked_at_ns = 0;
	run->next_housekeeping_ns = MAX(run->next_housekeeping_ns, monotonic_ns());
	run_set_gate(run, run->spec.gated_stream, (stream ? stream->presents : 0) + size.frames);
	process_continue(&run->process);
}

bool run_turn(struct run *run, struct turn_size size, int64_t deadline_ns, struct error *error)
{
	if (run->remote)
		return remote_turn(run, size, deadline_ns, error);
	if (run->parked_at_ns)
		release(run, size);
	return run_to_end(run, deadline_ns, error);
}

void run_finish(struct run *run)
{
	thumbnails_finish(&run->thumbnails);
	play_finish(&run->play);
	tree_check_finish(&run->tree_check);
	host_monitor_finish(&run->host_monitor);
	process_finish(&run->process);
	timeline_finish(&run->timeline);
	output_finish(&run->output);
	probes_finish(&run->probes);
	web_destroy(run->web);
	remote_destroy(run->remote);
	beside_destroy(run->beside);
	triggers_finish(&run->triggers);
	appender_finish(&run->collector.csv);
	free(run->collector.pictures);
	channel_finish(&run->channel);
	run_result_finish(&run->result);
	strings_finish(&run->environment);
	free(run->turns);
	free(run->executable);
	free(run->barred_executable);
	*run = (struct run){0};
}
