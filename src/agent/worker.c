#include <poll.h>

#include "agent/agent.h"
#include "backend/remote/request.h"
#include "formats/json/json.h"
#include "run/run.h"

struct worker {
	struct link *link;
	struct request request;
	struct display display;
	struct run run;
};

static void send_state(const struct worker *worker, enum link_type type)
{
	const struct run *run = &worker->run;
	const struct stream *stream = run_stream(run);
	link_send_json(worker->link, type,
	               json_pack("{s:s, s:i, s:I, s:I, s:I}", "ending", ending_names[run->recording.ending],
	                         "exit_code", run->recording.exit_code, "stream",
	                         (json_int_t)(stream ? stream->id : 0), "presents",
	                         (json_int_t)(stream ? stream->presents : 0), "first_frame_ns",
	                         (json_int_t)run->ending.first_frame_ns));
}

static void pass_progress_on(void *self, const struct stream *stream)
{
	send_state(self, LINK_PROGRESS);
}

/* Returns what the host needs beside the recording. */
static json_t *capabilities_to_json(const struct backend_capabilities *capabilities)
{
	return json_pack("{s:o, s:I, s:b}", "machine_id", json_text(capabilities->machine_id),
	                 "available_bytes", (json_int_t)capabilities->available_bytes, "is_on_wayland",
	                 capabilities->is_on_wayland);
}

static bool follow_orders(struct worker *worker, struct error *error)
{
	struct link_message message;
	for (;;) {
		send_state(worker, LINK_STATE);
		while (!link_next(worker->link, &message)) {
			if (!link_read(worker->link))
				return error_set(error, ERROR_INTERRUPTED, "the agent has gone");
		}
		if (message.type != LINK_TURN)
			return run_conclude(&worker->run, error);
		json_t *order = link_json(&message);
		struct turn_size size = {.frames = (uint64_t)link_number(order, "frames"),
		                         .discarded = (uint64_t)link_number(order, "discarded")};
		json_decref(order);
		if (!run_turn(&worker->run, size, INT64_MAX, error))
			return false;
	}
}

void worker_serve(struct link *link, json_t *request, const char *folder)
{
	static struct worker worker;
	const struct run_options *options = &worker.request.options;
	struct run_spec *spec = &worker.request.spec;
	struct error error;
	worker.link = link;
	bool ok = request_from_json(&worker.request, request, &error);
	if (ok && options->headless)
		ok = display_start(&worker.display, options->screen, &error);
	spec->folder = folder;
	spec->runs_in_agent = true;
	spec->display = options->headless ? &worker.display : NULL;
	spec->on_progress = pass_progress_on;
	spec->observer = &worker;
	if (ok)
		ok = run_start(&worker.run, spec, &error);
	if (ok)
		ok = follow_orders(&worker, &error);
	json_t *reply = NULL;
	if (ok)
		reply = capabilities_to_json(&worker.run.status.capabilities);
	else
		reply = json_pack("{s:b, s:o, s:o}", "is_input", error.kind == ERROR_INPUT, "message",
		                  json_text(error.message), "hint", json_text(error.hint));
	run_finish(&worker.run);
	display_finish(&worker.display);
	request_finish(&worker.request);
	json_decref(request);
	link_send_json(link, ok ? LINK_DONE : LINK_ERROR, reply);
}
