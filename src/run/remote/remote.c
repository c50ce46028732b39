#include "run/remote/remote.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/analysis.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/redact.h"
#include "base/units.h"
#include "formats/json/json.h"
#include "formats/json/run_json.h"
#include "run/program_results.h"
#include "run/remote/connection.h"
#include "run/remote/request.h"
#include "run/stored.h"

/* For an agent to obey an order to stop, and for its transport to exit by itself. */
#define STOP_TIMEOUT_NS (15 * SECOND_NS)
#define EXIT_TIMEOUT_NS (2 * SECOND_NS)
#define START_TIMEOUT_NS (60 * SECOND_NS)
#define CONCLUDE_TIMEOUT_NS (3600 * SECOND_NS)
#define PROGRESS_PERIOD_NS (250 * MILLISECOND_NS)

/* Sends an order, and waits for its answer. At `stop_ns` or an interrupt, the agent is told to stop. */
static bool ask(struct run *run, enum link_type type, json_t *order, int64_t stop_ns, struct error *error)
{
	struct remote *remote = run->remote;
	int interrupts = type == LINK_CONCLUDE ? interrupt_count() : 0;
	int64_t give_up_ns = INT64_MAX;
	json_decref(remote->answer);
	remote->answer = NULL;
	if (!link_send_json(&remote->link, type, order))
		connection_lose(remote, "the other side closed it");
	while (!remote->answer && !remote->loss) {
		if (!connection_step(run, error))
			return false;
		if (give_up_ns == INT64_MAX && (interrupt_count() > interrupts || monotonic_ns() > stop_ns)) {
			link_send_json(&remote->link, LINK_STOP, NULL);
			give_up_ns = monotonic_ns() + STOP_TIMEOUT_NS;
		}
		if (monotonic_ns() > give_up_ns || interrupt_count() > interrupts + 1)
			connection_lose(remote, "the agent did not stop when it was told to");
		if (run->spec.on_progress && monotonic_ns() > run->next_housekeeping_ns) {
			run->next_housekeeping_ns = monotonic_ns() + PROGRESS_PERIOD_NS;
			run->spec.on_progress(run->spec.observer, run_stream(run));
		}
	}
	return true;
}

static const char *said(const struct remote *remote, const char *key)
{
	const char *text = json_string_value(json_object_get(remote->answer, key));
	return text ? text : "";
}

static bool has_answered(struct remote *remote, enum link_type type)
{
	if (remote->answer && remote->answer_type != type)
		connection_lose(remote, remote->answer_type == LINK_ERROR ? said(remote, "message")
		                                                          : "the agent answered out of turn");
	return remote->answer && remote->answer_type == type;
}

bool remote_start(struct run *run, struct error *error)
{
	struct remote *remote = run->remote = memory_zeroed(1, sizeof(*remote));
	remote->link.in_fd = -1;
	if (!connection_open(run, error) || !connection_read_clock(run, &remote->trips_before, error) ||
	    !ask(run, LINK_RUN, request_to_json(&run->spec), monotonic_ns() + START_TIMEOUT_NS, error))
		return false;
	if (has_answered(remote, LINK_STATE))
		return true;
	error_set(error,
	          json_is_true(json_object_get(remote->answer, "is_input")) ? ERROR_INPUT : ERROR_WORKLOAD,
	          "on the agent's side: %s", remote->loss);
	return error_hint(error, "%s", said(remote, "hint"));
}

bool remote_turn(struct run *run, struct turn_size size, int64_t deadline_ns, struct error *error)
{
	struct remote *remote = run->remote;
	struct run_result *result = &run->result;
	int64_t timeout_ns = run->spec.options->timeout_ns;
	/* The agent keeps the time-out itself, unless it is broken. */
	int64_t overdue_ns = timeout_ns ? monotonic_ns() + timeout_ns + EXIT_TIMEOUT_NS : INT64_MAX;
	if (run_is_over(run))
		return true;
	if (!ask(run, LINK_TURN,
	         json_pack("{s:I, s:I}", "frames", (json_int_t)size.frames, "discarded",
	                   (json_int_t)size.discarded),
	         MIN(deadline_ns, overdue_ns), error))
		return false;
	size_t ending =
		strings_index(&(struct strings){(char **)ending_names, ENDING_COUNT}, said(remote, "ending"));
	bool is_known = has_answered(remote, LINK_STATE) && ending < ENDING_COUNT &&
	                (ending != ENDING_UNFINISHED || run->spec.gated_stream);
	if (!is_known)
		connection_lose(remote, "the agent did not say how the run ended");
	remote->is_abandoned = is_known && ending == ENDING_INTERRUPTED && !interrupt_count() &&
	                       monotonic_ns() > deadline_ns;
	if (is_known && ending == ENDING_INTERRUPTED && !interrupt_count() && !remote->is_abandoned)
		connection_lose(remote, "the run was interrupted on the agent's side");
	result->ending = remote->loss           ? ENDING_DISCONNECTED
	                 : remote->is_abandoned ? ENDING_ABANDONED
	                                        : (enum ending)ending;
	result->exit_code = (int)(link_number(remote->answer, "exit_code") & 0xff);
	return !run_is_over(run) || beside_stop_sampling(run, error);
}

static void take_leftovers(struct run *run, const json_t *leftovers)
{
	struct output *output = &run->output;
	struct stat status = {0};
	size_t index = 0;
	const json_t *item = NULL;
	uint64_t reached = 0;
	*output = (struct output){path_join(run->spec.folder, OUTPUT_LOG), -1, -1, -1, -1, -1};
	stat(output->path, &status);
	output->kept_bytes = MIN((uint64_t)status.st_size, OUTPUT_KEPT_BYTES);
	output->dropped_bytes = (uint64_t)link_number(leftovers, "dropped_bytes");
	json_array_foreach (json_object_get(leftovers, "errors"), index, item) {
		struct output_span span = {(uint64_t)link_number(item, "at"),
		                           (uint64_t)link_number(item, "length")};
		if (span.offset < reached || span.offset + span.length > output->kept_bytes)
			continue;
		*ARRAY_APPEND(output->errors, output->error_count) = span;
		reached = span.offset + span.length;
	}
	json_array_foreach (json_object_get(leftovers, "turns"), index, item)
		*ARRAY_APPEND(run->turns, run->turn_count) =
			(struct turn){(uint64_t)link_number(item, "last"), link_number(item, "drain_ns")};
}

static bool names_only_its_files(const struct remote *remote, const struct run_result *result,
                                 struct error *error)
{
	const struct captures *captures = &result->captures;
	for (size_t i = 0; i < result->segments.count; i++) {
		const char *file = result->segments.items[i].thumbnail;
		if (file && (!strings_contain(&remote->files, file) || !string_ends_with(file, ".png")))
			return error_set(error, ERROR_WORKLOAD, "it names a thumbnail that was not sent");
	}
	for (size_t i = 0; i < captures->screenshot_count + captures->visit_count; i++) {
		const char *file = i < captures->screenshot_count
		                           ? captures->screenshots[i].file
		                           : captures->visits[i - captures->screenshot_count].screenshot;
		if (file ? !strings_contain(&remote->files, file) || !string_ends_with(file, ".png")
		         : i < captures->screenshot_count)
			return error_set(error, ERROR_WORKLOAD, "it names a screenshot that was not sent");
	}
	return true;
}

/* Leaves the run's result as it is after a failure. */
static bool load(struct run *run, const char *name, struct error *error)
{
	AUTO_FREE char *path = path_join(run->spec.folder, name);
	struct run_result result = {0};
	bool is_revised = false;
	json_t *document = json_load_result(path, error);
	bool is_loaded = document &&
	                 run_load(document, path, &(struct run_revision){0}, &result, &is_revised, error) &&
	                 names_only_its_files(run->remote, &result, error);
	if (is_loaded && result.stream_id && !result.origin.tool &&
	    (result.window.count > 0) != !isnan(metrics_value(&result.metrics, METRIC_DEFAULT)))
		is_loaded = error_set(error, ERROR_WORKLOAD, "its frames were not sent");
	json_decref(document);
	run_result_finish(is_loaded ? &run->result : &result);
	if (is_loaded)
		run->result = result;
	return is_loaded;
}

/* A row may have been cut anywhere. */
static void drop_cut_row(const char *folder, const char *name)
{
	char tail[4096];
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	off_t from = MAX(lseek(fd, 0, SEEK_END) - (off_t)sizeof(tail), 0);
	ssize_t got = pread(fd, tail, sizeof(tail), from);
	const char *end = got > 0 ? memrchr(tail, '\n', (size_t)got) : NULL;
	if (!end || ftruncate(fd, from + (end + 1 - tail)) != 0)
		unlink(path);
}

static void salvage(struct run *run)
{
	struct error ignored;
	drop_cut_row(run->spec.folder, "frames.csv");
	drop_cut_row(run->spec.folder, "host.csv");
	drop_cut_row(run->spec.folder, "window.csv");
	if (!load(run, AGENT_JSON, &ignored) && !load(run, RUN_JSON, &ignored))
		streams_finish(&run->result.streams);
	struct findings others = run->result.findings;
	run->result.ending = ENDING_DISCONNECTED;
	run->result.findings = (struct findings){0};
	finding_hint(findings_add(&run->result.findings, FINDING_CONNECTION_LOST,
	                          "The connection to the agent was lost: %.300s.", run->remote->loss),
	             "What had arrived is kept. An agent ends its program when it loses its host.");
	findings_remove(&others, FINDING_INCOMPLETE);
	findings_add_all(&run->result.findings, &others);
	findings_finish(&others);
}

bool remote_conclude(struct run *run, struct clock_fit *clock, struct error *error)
{
	struct remote *remote = run->remote;
	struct run_result *result = &run->result;
	struct error why;
	AUTO_FREE char *path = path_join(run->spec.folder, AGENT_JSON);
	if (!connection_read_clock(run, &remote->trips_after, error))
		return false;
	clock_fit_compute(clock, remote->trips, remote->trip_count, remote->trips_before,
	                  remote->trips_after);
	if (!remote->loss && !ask(run, LINK_CONCLUDE, NULL, monotonic_ns() + CONCLUDE_TIMEOUT_NS, error))
		return false;
	bool is_whole = has_answered(remote, LINK_DONE) && !remote->loss;
	if (is_whole && !(is_whole = load(run, AGENT_JSON, &why))) {
		AUTO_FREE char *message = string_format("its result is of no use: %s", why.message);
		connection_lose(remote, message);
	}
	if (is_whole)
		take_leftovers(run, remote->answer);
	else
		salvage(run);
	unlink(path);
	descriptor_close(&remote->link.in_fd);
	result->ending = remote->is_abandoned ? ENDING_ABANDONED : result->ending;
	if (remote->is_abandoned)
		finding_hint(findings_add(&result->findings, FINDING_ABANDONED,
		                          "The comparison ended this run early: its budget was spent."),
		             "See the comparison's findings.");
	free(result->remote.via);
	result->remote = (struct remote_facts){
		redact_text(run_options_via(run->spec.options) ? run_options_via(run->spec.options)
	                                                       : run_options_via_socket(run->spec.options)),
		clock->knots[0].local_ns,
		clock->knots[0].offset_ns,
		clock->drift,
		clock->bound_ns,
		remote->trip_count};
	return !is_whole || !(run->spec.options->parser || run->spec.options->refuses_software) ||
	       program_results_collect(run, error);
}

void remote_destroy(struct remote *remote)
{
	if (!remote)
		return;
	descriptor_close(&remote->link.in_fd);
	if (remote->transport.keeper)
		process_wait(&remote->transport, monotonic_ns() + EXIT_TIMEOUT_NS, 1);
	process_finish(&remote->transport);
	link_finish(&remote->link);
	strings_finish(&remote->files);
	json_decref(remote->answer);
	free(remote->trips);
	free(remote->loss);
	free(remote);
}
