#include "backend/beside/beside.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "backend/beside/join.h"
#include "backend/identify.h"
#include "backend/local/local.h"
#include "backend/native/native.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/writing.h"
#include "host/listeners.h"
#include "result/stored.h"

#define LOCAL_FOLDER "local"
#define READY_TIMEOUT_NS (60 * SECOND_NS)
#define STEP_PERIOD_NS (20 * MILLISECOND_NS)

struct beside {
	struct backend base;
	/* These record this machine's side. */
	struct backend *side;
	struct target target;
	struct run_options options;
	char *folder;
	struct run_spec spec;
	struct recording recording;
	struct backend_status status;
	int64_t next_step_ns;
	bool has_ended;
};

static bool has_gone(const struct beside *beside)
{
	return beside->status.process->empty;
}

static bool step_side(struct beside *beside, int64_t timeout_ns, struct error *error)
{
	if (!backend_step(beside->side, timeout_ns, error))
		return false;
	if (!has_gone(beside))
		return backend_monitor(beside->side, (struct snapshot_policy){0}, error);
	beside->base.context.status->start_problem =
		"the --beside command has exited; see " LOCAL_FOLDER "/output.log";
	return true;
}

static bool step_side_if_due(struct backend *backend, struct error *error)
{
	struct beside *beside = (struct beside *)backend;
	if (has_gone(beside) || beside->has_ended || monotonic_ns() < beside->next_step_ns)
		return true;
	beside->next_step_ns = monotonic_ns() + STEP_PERIOD_NS;
	return step_side(beside, 0, error);
}

static bool is_ready(const struct beside *beside)
{
	struct pids tree = {0};
	if (beside->options.start.awaited_output)
		return beside->status.has_awaited_output;
	backend_list_processes(beside->side, &tree);
	bool listens = listeners_among(&tree);
	pids_finish(&tree);
	return listens;
}

static bool refuse_unready(const struct beside *beside, struct error *error)
{
	AUTO_FREE char *line = output_last_line(&((struct local *)beside->side)->output);
	AUTO_FREE char *quote = redact_quote(line ? line : "");
	error_set(error, ERROR_WORKLOAD, "the --beside command %s%s%s",
	          has_gone(beside) ? "exited before it was ready" : "did not get ready in time",
	          *quote ? ". Its last output was: " : "", quote);
	return error_hint(error,
	                  "it is ready when it listens on a socket, or prints what --beside-ready names");
}

static bool await_ready(struct beside *beside, struct error *error)
{
	int64_t timeout_ns = beside->base.context.spec->options->timeout_ns;
	int64_t until_ns = monotonic_ns() + (timeout_ns ? timeout_ns : READY_TIMEOUT_NS);
	while (!is_ready(beside)) {
		if (!step_side(beside, STEP_PERIOD_NS, error))
			return false;
		if (interrupt_count())
			return error_set(error, ERROR_INTERRUPTED, "interrupted");
		if (has_gone(beside) || monotonic_ns() >= until_ns)
			return refuse_unready(beside, error);
	}
	return true;
}

static bool beside_start(struct backend *backend, struct frame_limit limit, struct error *error)
{
	struct beside *beside = (struct beside *)backend;
	if (!folder_make_with_parents(beside->folder, error))
		return false;
	if (!backend_start(beside->side, (struct frame_limit){0}, error))
		return error_add_context(error, "--beside");
	if (beside->target.arguments.count > 0) {
		if (!await_ready(beside, error))
			return false;
	}
	backend->inner->on_wait = step_side_if_due;
	backend->inner->wrapper = backend;
	return backend_start(backend->inner, limit, error);
}

static bool beside_dispatch(struct backend *backend, const struct poll_set *set, struct error *error)
{
	if (!backend_dispatch(backend->inner, set, error))
		return false;
	return step_side_if_due(backend, error);
}

static bool beside_end(struct backend *backend, struct error *error)
{
	struct beside *beside = (struct beside *)backend;
	beside->has_ended = true;
	if (!backend_end(backend->inner, error))
		return false;
	return backend_end(beside->side, error);
}

/*
 * An exit is no failure if it is clean and follows the program's own: a server may exit with its last client.
 */
static bool has_failed(const struct beside *beside, struct period measured)
{
	const struct process *process = beside->status.process;
	if (!has_gone(beside))
		return false;
	return process->status != 0 || process->empty_ns < measured.to_ns ||
	       beside->base.context.recording->ending != ENDING_EXITED;
}

static bool stop_side(struct beside *beside, struct period measured, struct error *error)
{
	struct recording *recording = &beside->recording;
	const struct process *process = beside->status.process;
	recording->measured_from_ns = MIN(MAX(measured.from_ns, 0), monotonic_ns());
	recording->evidence.running_ns = run_clock_ns(&beside->status.clock);
	recording->ending = ENDING_LENGTH_REACHED;
	if (has_gone(beside))
		recording_note_exit(recording, process->status);
	if (!backend_stop(beside->side, error))
		return false;
	return backend_complete(beside->side, error);
}

static bool beside_complete(struct backend *backend, struct error *error)
{
	struct beside *beside = (struct beside *)backend;
	const struct backend_context *run = &backend->context;
	if (!backend_complete(backend->inner, error))
		return false;
	/* One more step shows whether the command has exited meanwhile. */
	if (!backend_step(beside->side, 0, error))
		return false;
	struct period measured = join_measured_period(run);
	if (has_failed(beside, measured))
		finding_hint(findings_add(&run->recording->findings, FINDING_BESIDE_FAILED,
		                          "The --beside command ended before the run did."),
		             "See " LOCAL_FOLDER "/output.log in the run folder.");
	if (!stop_side(beside, measured, error))
		return false;
	struct run_result side;
	analyze_run(&beside->recording, &(struct analysis_options){0}, &side);
	if (run->recording->ending != ENDING_ABANDONED) {
		join_readings(run, &side);
		beside->recording.has_trace = !join_traces(run, &beside->recording.trace);
	}
	bool is_saved = run_save(&beside->recording, &side, beside->folder, error);
	run_result_finish(&side);
	return is_saved;
}

static void beside_destroy(struct backend *backend)
{
	struct beside *beside = (struct beside *)backend;
	backend_destroy(beside->side);
	recording_finish(&beside->recording);
	target_finish(&beside->target);
	free(beside->folder);
	free(beside);
}

static const struct backend_ops beside_ops = {
	.start = beside_start,
	.dispatch = beside_dispatch,
	.end = beside_end,
	.complete = beside_complete,
	.destroy = beside_destroy,
};

static struct run_options options_of_side(const struct run_options *options)
{
	bool is_probed = run_options_beside(options) && options->probes & 1U << PROBE_VIRGL;
	return (struct run_options){
		.stream = "0", /* A VM's own window is no stream to measure. */
		.metric = METRIC_PROCESS_WALL_NS,
		.demands.allowed = options->demands.allowed,
		.start.awaited_output = options->remote.beside_ready,
		.also = options->also,
		.sample_period_ns = options->sample_period_ns,
		.probes = is_probed ? 1U << PROBE_VIRGL | 1U << PROBE_CALLS : 0,
	};
}

static bool beside_accepts(const struct run_spec *spec)
{
	return run_options_beside(spec->options) || run_options_is_remote(spec->options);
}

static struct backend *beside_create(const struct backend_context *context, struct error *error)
{
	const struct run_spec *spec = context->spec;
	const char *command = run_options_beside(spec->options);
	struct beside *beside = memory_zeroed(1, sizeof(*beside));
	beside->base = (struct backend){.ops = &beside_ops, .context = *context};
	beside->folder = path_join(spec->folder, LOCAL_FOLDER);
	beside->options = options_of_side(spec->options);
	beside->spec = (struct run_spec){.target = &beside->target,
	                                 .options = &beside->options,
	                                 .folder = beside->folder,
	                                 .display = spec->display};
	bool has_target = true;
	if (command)
		has_target = target_from_line(&beside->target, command, spec->options->through_shell, error);
	if (has_target) {
		struct backend_context side = {
			.spec = &beside->spec, .recording = &beside->recording, .status = &beside->status};
		beside->target.directory = string_copy(spec->target->directory);
		identify_run(&beside->recording, &beside->spec);
		beside->side = native_backend.create(&side, error);
	}
	if (beside->side)
		return &beside->base;
	error_add_context(error, "--beside");
	beside_destroy(&beside->base);
	return NULL;
}

const struct backend_kind beside_backend = {.accepts = beside_accepts, .create = beside_create};
