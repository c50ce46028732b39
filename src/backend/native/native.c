#include "backend/native/native.h"

#include <stdlib.h>
#include <string.h>

#include "backend/local/stop.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "process/executable.h"
#include "process/installation.h"

#define INSPECTION_PERIOD_NS (250 * MILLISECOND_NS)
/* A presenter that has drawn nothing for this long may have been stopped. */
#define SUSPECT_SILENCE_NS (100 * MILLISECOND_NS)

enum {
	MAX_INSPECTED_PROCESSES = 16
};

struct native {
	struct local local;
	int64_t next_inspection_ns;
};

static bool inject(struct local *local, struct strings *environment, struct error *error)
{
	struct program *program = &local->program;
	/* Any other program ends by itself and flushes then, and printing may be much of its work. */
	if (run_options_need_frames(program->options))
		channel_name_output(&program->channel, local->output.write_fd, environment);
	if (!channel_inject(&program->channel, program->spec->lockstep_stream != 0, environment, error))
		return false;
	if (!local_prepare(local, environment, error))
		return false;
	return channel_inject_counters(environment, error);
}

static bool native_start(struct backend *backend, struct frame_limit limit, struct error *error)
{
	struct local *local = (struct local *)backend;
	struct strings environment = {0};
	if (!local_open(local, limit, error))
		return false;
	strings_add_all(&environment, &local->program.environment);
	bool has_started = false;
	if (local->program.executable)
		has_started = inject(local, &environment, error);
	else
		has_started = local_prepare(local, &environment, error);
	if (has_started)
		has_started = local_launch(local, &environment, error);
	strings_finish(&environment);
	return has_started;
}

/* The keeper hears only of its own child's stops, and a launcher may stand between. */
static void look_for_stopped_presenter(struct program *program)
{
	const struct stream *stream = program_stream(program);
	char status[256];
	if (!stream || program->spec->lockstep_stream)
		return;
	if (stream->frame_count > 0 &&
	    monotonic_ns() - stream->frames[stream->frame_count - 1].end_ns < SUSPECT_SILENCE_NS)
		return;
	AUTO_FREE char *path = string_format("/proc/%d/status", stream->pid);
	if (!file_read_start(path, status, sizeof(status)))
		return;
	if (strstr(status, "\nState:\tT"))
		program->process.was_stopped = true;
}

static bool native_dispatch(struct backend *backend, const struct poll_set *set, struct error *error)
{
	if (!local_dispatch(backend, set, error))
		return false;
	look_for_stopped_presenter(&((struct local *)backend)->program);
	return true;
}

static enum blocker blocker_of(const char *executable)
{
	struct executable_facts facts = executable_inspect(executable);
	if (facts.is_static)
		return BLOCKER_STATIC;
	if (facts.is_privileged)
		return BLOCKER_SETUID;
	if (facts.is_32_bit && !installation_injects_32_bit())
		return BLOCKER_32_BIT;
	return BLOCKER_NONE;
}

/* `executable` may be NULL. */
static void note_blocker(struct run_evidence *evidence, const char *executable)
{
	if (!executable || evidence->blocker != BLOCKER_NONE)
		return;
	evidence->blocker = blocker_of(executable);
	if (evidence->blocker != BLOCKER_NONE)
		evidence->barred_executable = redact_text(executable);
}

/* Only a program without frames needs explaining. */
static bool lacks_frames(const struct program *program)
{
	return program->recording->evidence.needs_frames && !program_stream(program);
}

static void look_for_blockers(struct local *local)
{
	struct recording *recording = local->program.recording;
	const struct pids *tree = &local->host_monitor.sampler.sampling.measured;
	for (size_t i = 0; i < MIN(tree->count, MAX_INSPECTED_PROCESSES); i++) {
		const struct process_usage *usage =
			observations_find_process(&recording->seen, tree->items[i]);
		if (!usage || usage->is_also)
			continue;
		AUTO_FREE char *link = string_format("/proc/%d/exe", tree->items[i]);
		AUTO_FREE char *executable = path_read_link(link);
		note_blocker(&recording->evidence, executable);
	}
}

static bool native_monitor(struct backend *backend, struct snapshot_policy policy, struct error *error)
{
	struct native *native = (struct native *)backend;
	if (!local_monitor(backend, policy, error))
		return false;
	if (lacks_frames(&native->local.program) && monotonic_ns() >= native->next_inspection_ns) {
		native->next_inspection_ns = monotonic_ns() + INSPECTION_PERIOD_NS;
		look_for_blockers(&native->local);
	}
	return true;
}

static bool native_complete(struct backend *backend, struct error *error)
{
	struct local *local = (struct local *)backend;
	struct run_evidence *evidence = &local->program.recording->evidence;
	if (!local_complete(backend, error))
		return false;
	if (lacks_frames(&local->program))
		note_blocker(evidence, local->program.executable);
	/*
	 * If a 32-bit program came and went behind a wrapper, only the loader's complaint about framelab's
	 * library shows it.
	 */
	bool was_refused = !installation_injects_32_bit() && strstr(local->output.tail, "wrong ELF class");
	if (was_refused && evidence->blocker == BLOCKER_NONE) {
		evidence->blocker = BLOCKER_32_BIT;
		evidence->barred_executable = string_copy("one of the processes");
	}
	return true;
}

static void native_destroy(struct backend *backend)
{
	local_finish((struct local *)backend);
	free(backend);
}

static const struct backend_ops native_ops = {
	.start = native_start,
	.resume = local_resume,
	.set_limit = local_set_limit,
	.watch = local_watch,
	.dispatch = native_dispatch,
	.monitor = native_monitor,
	.mark = local_mark,
	.list_processes = local_list_processes,
	.end = local_end,
	.stop = local_stop,
	.complete = native_complete,
	.destroy = native_destroy,
};

static bool native_accepts(const struct run_spec *spec)
{
	return true;
}

static struct backend *native_create(const struct backend_context *context, struct error *error)
{
	struct native *native = memory_zeroed(1, sizeof(*native));
	local_init(&native->local, &native_ops, context);
	if (local_find_command(&native->local, error))
		return &native->local.base;
	native_destroy(&native->local.base);
	return NULL;
}

const struct backend_kind native_backend = {.accepts = native_accepts, .create = native_create};
