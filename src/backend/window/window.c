#include "backend/window/window.h"

#include <stdlib.h>

#include "backend/local/stop.h"
#include "base/memory.h"

static bool window_start(struct backend *backend, struct frame_limit limit, struct error *error)
{
	struct local *local = (struct local *)backend;
	struct strings environment = {0};
	if (!local_open(local, limit, error))
		return false;
	strings_add_all(&environment, &local->program.environment);
	bool has_started = local_prepare(local, &environment, error);
	if (has_started)
		has_started = local_launch(local, &environment, error);
	strings_finish(&environment);
	return has_started;
}

static bool window_dispatch(struct backend *backend, const struct poll_set *set, struct error *error)
{
	const struct local *local = (struct local *)backend;
	/* A window that the user named is the whole job. One that was found may be followed by another. */
	if (backend->context.spec->window && local->host_monitor.window.is_gone)
		backend->context.status->ending = ENDING_EXITED;
	return local_dispatch(backend, set, error);
}

static void window_destroy(struct backend *backend)
{
	local_finish((struct local *)backend);
	free(backend);
}

static const struct backend_ops window_ops = {
	.start = window_start,
	.resume = local_resume,
	.set_limit = local_set_limit,
	.watch = local_watch,
	.dispatch = window_dispatch,
	.monitor = local_monitor,
	.mark = local_mark,
	.list_processes = local_list_processes,
	.end = local_end,
	.stop = local_stop,
	.complete = local_complete,
	.destroy = window_destroy,
};

static bool window_accepts(const struct run_spec *spec)
{
	return spec->options->watches_only;
}

static struct backend *window_create(const struct backend_context *context, struct error *error)
{
	struct local *local = memory_zeroed(1, sizeof(*local));
	local_init(local, &window_ops, context);
	context->status->capabilities.has_no_frames = true;
	if (local_find_command(local, error))
		return &local->base;
	window_destroy(&local->base);
	return NULL;
}

const struct backend_kind window_backend = {.accepts = window_accepts, .create = window_create};
