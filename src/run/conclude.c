/* The end of a run: from what was collected to metrics, findings and run.json. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/analysis.h"
#include "analyze/frames/window.h"
#include "analyze/host/setup_checks.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/words.h"
#include "formats/json/run_json.h"
#include "process/executable.h"
#include "process/installation.h"
#include "run/external_log.h"
#include "run/identify.h"
#include "run/output_checks.h"
#include "run/program_results.h"
#include "run/regions.h"
#include "run/run.h"
#include "run/screenshots.h"

enum {
	QUOTED_OUTPUT_BYTES = 300,
	BLOCK_BYTES = 512
};

bool run_save(const struct run *run, struct error *error)
{
	AUTO_FREE char *path = path_join(run->spec.folder, RUN_JSON);
	json_t *document = run_to_json(&run->result);
	bool saved = json_save(document, path, error);
	json_decref(document);
	return saved;
}

void run_note_blocker(struct run *run, const char *executable)
{
	if (!executable || run->blocker != BLOCKER_NONE)
		return;
	struct executable_facts facts = executable_inspect(executable);
	run->blocker = facts.is_static                                     ? BLOCKER_STATIC
	               : facts.is_privileged                               ? BLOCKER_SETUID
	               : facts.is_32_bit && !installation_injects_32_bit() ? BLOCKER_32_BIT
	                                                                   : BLOCKER_NONE;
	if (run->blocker != BLOCKER_NONE)
		run->barred_executable = redact_text(executable);
}

static char *display_problem(const struct run *run)
{
	const char *name = environment_get(&run->environment, "DISPLAY");
	const char *wayland = environment_get(&run->environment, "WAYLAND_DISPLAY");
	if (!name || !*name)
		return wayland && *wayland ? NULL : string_copy("DISPLAY and WAYLAND_DISPLAY are not set");
	return x11_answers(&run->host_monitor.x11) ? NULL
	                                           : string_format("the X display %s cannot be opened", name);
}

static const char *unmet_start(const struct run *run)
{
	const struct start_rule *start = &run->spec.options->start;
	if (start->awaited_output && !run->output.has_awaited)
		return "the program did not print what --start-when waits for";
	if (play_awaits_scene(run) && run_stream(run))
		return "the program did not reach the scene that its warm-up run showed";
	if (!run->is_measuring && run->ended_ns < start->delay_ns)
		return "the time that --start-when waits for did not pass";
	if (!start->awaits_motion || run->thumbnails.has_animated)
		return NULL;
	return run->host_monitor.window.window ? "the picture did not keep changing"
	                                       : "no X11 window was found to watch";
}

/* A wrapper can outlive the program's crash and exit with 0. */
static int signal_of(const struct run *run, const struct stream *stream)
{
	if (stream->pid == run->process.pid ||
	    (run->result.ending == ENDING_LENGTH_REACHED && stream == run_stream(run)))
		return 0;
	for (size_t i = 0; i < run->process.orphan_death_count; i++) {
		if (run->process.orphan_deaths[i].pid == stream->pid)
			return run->process.orphan_deaths[i].signal_number;
	}
	return channel_death_of(&run->channel, stream->pid);
}

static int presenter_signal(const struct run *run)
{
	for (size_t i = 0; i < run->result.streams.count; i++) {
		const struct stream *stream = &run->result.streams.items[i];
		int signal_number = signal_of(run, stream);
		/* A launcher may well kill its splash screen. */
		bool is_on_purpose =
			signal_number == SIGKILL || signal_number == SIGTERM || signal_number == SIGHUP;
		if (signal_number && (stream == run_stream(run) || !is_on_purpose))
			return signal_number;
	}
	return 0;
}

static char *quote_output(const struct run *run)
{
	AUTO_FREE char *line = output_last_line(&run->output);
	char *quote = line ? redact_quote(line) : NULL;
	if (quote && strlen(quote) > QUOTED_OUTPUT_BYTES)
		memcpy(quote + QUOTED_OUTPUT_BYTES - 3, "...", 4);
	return quote;
}

static struct span all_samples(const struct run *run)
{
	return (struct span){run->result.seen.samples.items, run->result.seen.samples.count};
}

static void judge(struct run *run, struct run_evidence evidence)
{
	const struct run_options *options = run->spec.options;
	bool lacks_frames = !run_stream(run) && run_needs_frames(run);
	if (lacks_frames && !run->web)
		run_note_blocker(run, run->executable);
	/*
	 * The loader's complaint about framelab's library, where a 32-bit program came and went behind a
	 * wrapper.
	 */
	if (run->blocker == BLOCKER_NONE && !installation_injects_32_bit() &&
	    strstr(run->output.tail, "wrong ELF class")) {
		run->blocker = BLOCKER_32_BIT;
		run->barred_executable = string_copy("one of the processes");
	}
	AUTO_FREE char *problem = lacks_frames ? display_problem(run) : NULL;
	AUTO_FREE char *last_output = quote_output(run);
	uint32_t flags = run->channel.wire->header.flags;
	evidence.metric = options->metric;
	evidence.needed_metrics = &options->needed_metrics;
	evidence.stream_selector = options->stream;
	evidence.needs_frames = run_needs_frames(run);
	evidence.ignores_exit_code = options->ignores_exit_code;
	evidence.timeout_ns = options->timeout_ns;
	evidence.looks_for_hangs = options->hang_timeout_ns > 0;
	evidence.running_ns = run->ended_ns;
	evidence.silence_ns = run->ended_ns - run->last_frame_ns;
	evidence.leftover_count = run->leftover_count;
	evidence.rings_damaged = run->channel.damaged || run->collector.saw_nonsense;
	evidence.output_dropped_bytes = run->output.dropped_bytes;
	evidence.last_output = last_output;
	evidence.blocker = run->blocker;
	evidence.barred_executable = run->barred_executable;
	evidence.injected = flags & WIRE_FLAG_INJECTED;
	evidence.used_gl = flags & WIRE_FLAG_GL;
	evidence.used_vulkan = flags & WIRE_FLAG_VULKAN;
	evidence.present_failed = flags & WIRE_FLAG_FAILED_PRESENT;
	evidence.display_problem = problem;
	evidence.watches_window = options->watches_window;
	evidence.watches_only = options->watches_only;
	evidence.watch_problem = run->host_monitor.watch_problem;
	evidence.unmet_start = unmet_start(run);
	evidence.device_lost =
		flags & WIRE_FLAG_DEVICE_LOST || span_max(all_samples(run), FIELD_GPU_LOST) > 0;
	struct rlimit space;
	evidence.limits_address_space = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
	evidence.disable_vsync = options->disable_vsync;
	evidence.page_awaited = web_awaited(run);
	web_judge(run);
	validity_judge(&run->result, &evidence);
}

static double timeval_ns(struct timeval time)
{
	return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

static void measure_process(const struct run *run, struct metrics *into)
{
	const struct rusage *totals = &run->process.totals;
	if (run->executable)
		metrics_set(into, "process/wall_ns", (double)run->ended_ns);
	if (!run->process.has_totals)
		return;
	metrics_set(into, "process/cpu_ns", timeval_ns(totals->ru_utime) + timeval_ns(totals->ru_stime));
	metrics_set(into, "process/peak_rss_bytes",
	            fmax((double)totals->ru_maxrss * 1024,
	                 span_max(all_samples(run), FIELD_PROCESS + TREE_RSS_BYTES)));
	metrics_set(into, "process/minor_faults", (double)totals->ru_minflt);
	metrics_set(into, "process/major_faults", (double)totals->ru_majflt);
	metrics_set(into, "process/read_bytes", (double)totals->ru_inblock * BLOCK_BYTES);
	metrics_set(into, "process/write_bytes", (double)totals->ru_oublock * BLOCK_BYTES);
	metrics_set(into, "process/voluntary_switches", (double)totals->ru_nvcsw);
	metrics_set(into, "process/involuntary_switches", (double)totals->ru_nivcsw);
}

static void judge_pin(struct run *run)
{
	const struct wire_pin *pin = &run->channel.wire->header.pin;
	struct findings *findings = &run->result.findings;
	if (!(run->result.pin_hz > 0))
		return;
	if (pin->loading_ns > 0)
		metrics_set(&run->result.metrics, METRIC_PINNED_LOADING, (double)pin->loading_ns);
	if (pin->has_limiter)
		finding_hint(findings_add(findings, FINDING_LIMITER_PINNED,
		                          "The program seems to limit its frame rate by the pinned clock, so "
		                          "its frame times are not those of an unpinned run."),
		             "Lift the limit, or compare frames/cpu_mean_ns.");
	if (pin->has_released)
		finding_hint(findings_add(findings, FINDING_CLOCK_RELEASED,
		                          "A loop works or blocks until the clock moves, and was given real "
		                          "time so that it ends."),
		             "What it gets done in a frame can differ between runs. --screenshot shows "
		             "whether the picture does.");
	if (pin->long_steps > 0)
		finding_hint(
			findings_add(findings, FINDING_CLOCK_STRETCHED,
		                     "In %s the program waited for longer than the pinned step, so its clock "
		                     "went %s further.",
		                     format_count(pin->long_steps, "frame").text,
		                     format_duration((double)pin->extra_ns).text),
			"Frame N is still the same picture wherever the waits are the same. If the program "
			"limits its frame rate, lift the limit, or give its rate as --pin-clock=HZ.");
	if (run->spec.options->output.scores.count > 0)
		finding_hint(findings_add(findings, FINDING_SCORE_PINNED,
		                          "The program's clock was pinned, so any time or rate in its output "
		                          "is false."),
		             "Use --output-metric with --pin-clock only for counts.");
}

static bool analyse(struct run *run, struct error *error)
{
	struct run_result *result = &run->result;
	const struct run_options *options = run->spec.options;
	const struct stream *stream = run_stream(run);
	findings_finish(&result->findings);
	if (stream)
		result->stream_id = stream->id;
	play_conclude(run);
	if (stream && run->is_measuring)
		result->window = window_choose(stream, &result->length, true);
	measure_process(run, &result->metrics);
	analysis_run(result);
	web_analyse(run);
	timeline_analyse(run);
	if (result->ending == ENDING_ABANDONED) {
		findings_finish(&result->findings);
		return true;
	}
	for (size_t i = 0; i < options->expected_renderers.count; i++)
		setup_expect_renderer(run_result_surface(result), options->expected_renderers.items[i],
		                      &result->findings);
	setup_check_debugging(stream ? stream->tool : NULL, &run->environment, &result->findings);
	if ((stream && !stream_is_of_marks(stream)) || options->watches_only)
		setup_check_remote(run->host_monitor.display.remote_reason, &result->findings);
	judge_pin(run);
	return thumbnails_save(run, error) && screenshots_save_numbered(run, error) &&
	       regions_analyse(run, error) && probes_analyse(run, error) &&
	       output_checks(&run->output, &options->output, result, error);
}

static void identify(struct run *run)
{
	struct identity *identity = &run->result.identity;
	const struct stream *stream = run_stream(run);
	if (!run->executable)
		return;
	AUTO_FREE char *started = realpath(run->executable, NULL);
	const char *executable = stream && stream->executable ? stream->executable : started;
	if (!executable)
		executable = run->executable;
	tree_check_judge(run, executable);
	identify_executable(identity, executable, run->spec.target->directory, run->spec.source_cache);
	if (identity->source.commit)
		run->result.authority.source = identity->source.dirty ? SOURCE_DIRTY : SOURCE_CLEAN;
}

static void note_suspension(struct run *run)
{
	finding_hint(
		findings_add(
			&run->result.findings, FINDING_SUSPENDED,
			"%s was stopped during the run, as by Ctrl-Z, so the times hold a pause that is not "
			"the program's.",
			run->process.was_stopped ? "The program" : "framelab"),
		"Run it again. Ctrl-C ends a measurement early and keeps what it has.");
}

static bool conclude_here(struct run *run, struct error *error)
{
	if (!run_is_over(run)) {
		run->result.ending = interrupt_count() ? ENDING_INTERRUPTED : ENDING_ABANDONED;
		run->ended_ns = run_clock_ns(run);
	}
	if (!host_monitor_end(run, error) || !web_end(run, error) ||
	    !output_pump(&run->output, monotonic_ns(), error))
		return false;
	/* Before framelab ends the processes: what happens to them then is no fault of theirs. */
	struct run_evidence evidence = {
		.presenter_signal = presenter_signal(run),
		.lost_records = run->channel.wire->header.lost_records,
	};
	tree_check_end(run);
	channel_set_gate(&run->channel, 0, WIRE_NO_LIMIT, false);
	process_end(&run->process);
	run->output.hear_line = NULL;
	if (!output_end(&run->output, error) || !analyse(run, error))
		return false;
	/* How the run ended explains the rest, so it comes first. */
	struct findings of_analysis = run->result.findings;
	run->result.findings = (struct findings){0};
	evidence.runs_in_agent = run->spec.runs_in_agent;
	evidence.has_late_frames = run->spec.options->frames_from != NULL;
	evidence.output_is_rejected = findings_find(&of_analysis, FINDING_OUTPUT_REJECTED);
	judge(run, evidence);
	if (run->process.was_stopped || run->was_suspended)
		note_suspension(run);
	findings_add_all(&run->result.findings, &of_analysis);
	findings_finish(&of_analysis);
	if (!external_log_adopt(run, error) || !program_results_collect(run, error))
		return false;
	identify(run);
	analysis_apply_allowances(&run->result);
	return run_save(run, error) && timeline_save(run, error);
}

bool run_conclude(struct run *run, struct error *error)
{
	struct clock_fit clock = {0};
	if (!(run->remote ? remote_conclude(run, &clock, error) : conclude_here(run, error)) ||
	    !beside_join(run, &clock, error))
		return false;
	if (!run->beside && !run->spec.options->frames_from && !(run->result.probes & 1U << PROBE_VIRGL))
		return true;
	if (!run->spec.runs_in_agent)
		validity_need_metrics(&run->result, &run->spec.options->needed_metrics);
	analysis_apply_allowances(&run->result);
	return run_save(run, error);
}
