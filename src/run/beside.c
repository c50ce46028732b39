#include "run/beside.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyze/analysis.h"
#include "analyze/probes/correlation.h"
#include "analyze/trace/trace_merge.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/units.h"
#include "base/writing.h"
#include "formats/trace/files.h"
#include "host/listeners.h"
#include "run/run.h"

#define LOCAL_FOLDER "local"
#define READY_TIMEOUT_NS (60 * SECOND_NS)
#define STEP_PERIOD_NS (20 * MILLISECOND_NS)

struct beside {
	struct run run;
	struct target target;
	struct run_options options;
	char *folder;
	int64_t next_step_ns;
};

static bool is_ready(const struct beside *beside)
{
	struct pids tree = {0};
	if (beside->options.start.awaited_output)
		return beside->run.output.has_awaited;
	process_list(&beside->run.process, &tree);
	bool listens = listeners_among(&tree);
	pids_finish(&tree);
	return listens;
}

static bool await_ready(struct run *run, struct error *error)
{
	struct beside *beside = run->beside;
	int64_t until_ns = monotonic_ns() +
	                   (run->spec.options->timeout_ns ? run->spec.options->timeout_ns : READY_TIMEOUT_NS);
	while (!is_ready(beside)) {
		if (!run_step(&beside->run, STEP_PERIOD_NS, error))
			return false;
		if (interrupt_count())
			return error_set(error, ERROR_INTERRUPTED, "interrupted");
		if (!beside_has_gone(run) && monotonic_ns() < until_ns)
			continue;
		AUTO_FREE char *line = output_last_line(&beside->run.output);
		AUTO_FREE char *quote = redact_quote(line ? line : "");
		error_set(error, ERROR_WORKLOAD, "the --beside command %s%s%s",
		          beside_has_gone(run) ? "exited before it was ready" : "did not get ready in time",
		          *quote ? ". Its last output was: " : "", quote);
		return error_hint(
			error,
			"it is ready when it listens on a socket, or prints what --beside-ready names");
	}
	return true;
}

bool beside_start(struct run *run, struct error *error)
{
	const struct run_options *options = run->spec.options;
	const char *command = run_options_beside(options);
	if (!command && !run_options_is_remote(options))
		return true;
	struct beside *beside = run->beside = memory_zeroed(1, sizeof(*beside));
	beside->folder = path_join(run->spec.folder, LOCAL_FOLDER);
	/* A VM's own window is no stream to measure. */
	beside->options = (struct run_options){.stream = "0",
	                                       .metric = "process/wall_ns",
	                                       .demands.allowed = options->demands.allowed,
	                                       .start.awaited_output = options->remote.beside_ready,
	                                       .also = options->also,
	                                       .sample_period_ns = options->sample_period_ns,
	                                       .probes = command ? options->probes & 1U << PROBE_VIRGL : 0};
	beside->options.probes |= beside->options.probes ? 1U << PROBE_CALLS : 0;
	if (command && !target_from_line(&beside->target, command, options->through_shell, error))
		return error_add_context(error, "--beside");
	beside->target.directory = string_copy(run->spec.target->directory);
	struct run_spec spec = {&beside->target, .options = &beside->options, beside->folder,
	                        run->spec.display};
	return folder_make_with_parents(beside->folder, error) &&
	       (run_start(&beside->run, &spec, error) || error_add_context(error, "--beside")) &&
	       (!command || await_ready(run, error));
}

bool beside_step(struct run *run, struct error *error)
{
	struct beside *beside = run->beside;
	if (!beside || run_is_over(&beside->run) || beside->run.host_monitor.has_ended ||
	    monotonic_ns() < beside->next_step_ns)
		return true;
	beside->next_step_ns = monotonic_ns() + STEP_PERIOD_NS;
	return run_step(&beside->run, 0, error);
}

bool beside_has_gone(const struct run *run)
{
	return run->beside && run->beside->run.process.empty;
}

bool beside_stop_sampling(struct run *run, struct error *error)
{
	return !run->beside || host_monitor_end(&run->beside->run, error);
}

static void adopt_figures(struct run *run, const struct run_result *local, int64_t from_ns, int64_t to_ns)
{
	struct metrics *metrics = &run->result.metrics;
	struct span span = samples_between(&local->seen.samples, from_ns, to_ns);
	double frame_ns = metrics_value(metrics, METRIC_DEFAULT) / span_change(span, FIELD_RUNNING_NS);
	if (run->beside->run.executable) {
		metrics_set(metrics, "beside/cpu_per_frame_ns",
		            span_change(span, FIELD_PROCESS + TREE_CPU_NS) * frame_ns);
		/* The probes' rows are in its memory. */
		if (!run->beside->options.probes)
			metrics_set(metrics, "beside/peak_rss_bytes",
			            metrics_value(&local->metrics, "process/peak_rss_bytes"));
	}
	if (run->remote && run->spec.options->also.count > 0 && !run->result.lockstep)
		metrics_set(metrics, "also/cpu_per_frame_ns",
		            span_change(span, FIELD_ALSO + TREE_CPU_NS) * frame_ns);
	for (size_t i = 0; run->remote && i < local->metrics.count; i++) {
		const struct metric *metric = &local->metrics.items[i];
		if (string_starts_with(metric->name, "host/") || string_starts_with(metric->name, "gpu/"))
			metrics_set_under(metrics, METRIC_OF_LOCAL, metric->name, metric->value);
	}
}

static void adopt_findings(struct run *run, const struct run_result *local, bool has_failed)
{
	struct findings *findings = &run->result.findings;
	for (size_t i = 0; i < local->findings.count; i++) {
		const struct finding *finding = &local->findings.items[i];
		if ((run->remote && finding->severity == SEVERITY_NOT_QUOTABLE) ||
		    finding->id == FINDING_PROBE_INCOMPLETE)
			findings_adopt(findings, finding, finding->severity, "On the host's side");
	}
	if (has_failed)
		finding_hint(findings_add(findings, FINDING_BESIDE_FAILED,
		                          "The --beside command ended before the run did."),
		             "See " LOCAL_FOLDER "/output.log in the run folder.");
}

/* Onto the run's clock, so that its frames.csv and its trace still agree. */
static void move_trace(struct trace *trace, const struct clock_fit *clock)
{
	for (struct track *track = trace->tracks; track && track < trace->tracks + trace->track_count;
	     track++) {
		AUTO_FREE char *name = string_format(METRIC_OF_LOCAL "%s", trace_name(trace, track->name));
		if (track_is_commentary(trace, track) && !string_ends_with(name, TRACK_OF_PROBE))
			track->count = 0;
		if (track->kind == TRACK_COUNTER)
			track->name = names_add_string(&trace->names, name);
		for (size_t i = 0; i < track->count; i++) {
			int64_t start_ns = track->start_ns[i];
			int64_t offset_ns = clock_fit_offset_ns(clock, start_ns);
			if (track->kind != TRACK_COUNTER && track->duration_ns[i] > 0)
				track->duration_ns[i] = MAX(
					track->duration_ns[i] +
						clock_fit_offset_ns(clock, start_ns + track->duration_ns[i]) -
						offset_ns,
					0);
			track->start_ns[i] = MIN(MAX(start_ns + offset_ns, 0), TRACE_LONGEST_NS / 2);
		}
	}
}

static bool join_traces(struct run *run, const struct clock_fit *clock, struct error *error)
{
	struct trace *local = &run->beside->run.timeline.trace;
	struct trace own = {0};
	struct trace both = {0};
	struct error ignored;
	AUTO_FREE char *path = path_join(run->spec.folder, RUN_TRACE);
	AUTO_FREE char *local_path = path_join(run->beside->folder, RUN_TRACE);
	/* In lockstep the run's trace leaves parked time out, and this side's does not. */
	bool joins = !run->result.lockstep && file_exists(path) && trace_read(path, true, &own, &ignored) &&
	             own.start_ns >= 0;
	bool ok = true;
	if (joins) {
		move_trace(local, clock);
		if (run->result.probes & 1U << PROBE_VIRGL && run->beside->run.executable &&
		    !findings_find(&run->result.findings, FINDING_PROBE_INCOMPLETE))
			correlation_measure(&own, local, &run->spec.options->needed_metrics, &run->result);
		trace_merge(&both, &own, &(struct alignment){.is_same_boot = true});
		trace_merge(&both, local, &(struct alignment){.is_same_boot = !run->remote});
		trace_seal(&both);
		ok = trace_write(&both, path, TRACE_PERFETTO, error);
		unlink(local_path);
	}
	trace_finish(&own);
	trace_finish(&both);
	return ok;
}

bool beside_join(struct run *run, const struct clock_fit *clock, struct error *error)
{
	if (!run->beside)
		return true;
	struct run *local = &run->beside->run;
	const struct stream *stream = run->result.window.count > 0 ? run_result_stream(&run->result) : NULL;
	const struct frame *first = stream ? &stream->frames[run->result.window.first] : NULL;
	int64_t from_ns = first ? first->end_ns - first->interval_ns - clock->knots[0].offset_ns : 0;
	int64_t to_ns =
		first ? stream->frames[run->result.window.end - 1].end_ns - clock->knots[0].offset_ns : 0;
	if (local->process.keeper)
		process_update(&local->process);
	/* A server may exit with its last client. */
	bool has_failed =
		beside_has_gone(run) && (local->process.status != 0 || local->process.empty_ns < to_ns ||
	                                 run->result.ending != ENDING_EXITED);
	local->result.measured_from_ns = MIN(MAX(from_ns, 0), monotonic_ns());
	if (!run_is_over(local)) {
		local->result.ending = ENDING_LENGTH_REACHED;
		local->ended_ns = run_clock_ns(local);
	}
	if (!run_conclude(local, error))
		return false;
	if (run->result.ending == ENDING_ABANDONED)
		return true;
	adopt_figures(run, &local->result, from_ns, to_ns);
	adopt_findings(run, &local->result, has_failed);
	return join_traces(run, clock, error);
}

void beside_destroy(struct beside *beside)
{
	if (!beside)
		return;
	run_finish(&beside->run);
	target_finish(&beside->target);
	free(beside->folder);
	free(beside);
}
