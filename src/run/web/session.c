/* From the browser's start to its end: opens the page, and hands each message to whom it concerns. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/writing.h"
#include "run/web/state.h"

#define BROWSER_LOG "browser.log"
/* For a page's last words, and for each part of a trace. */
#define STOP_TIMEOUT_NS (2 * SECOND_NS)
#define TRACE_TIMEOUT_NS (30 * SECOND_NS)

enum {
	WINDOW_WIDTH = 1280,
	WINDOW_HEIGHT = 720,
	WAIT_SLICE_MS = 50
};

void web_send(struct web *web, enum answer answer, const char *method, json_t *parameters)
{
	web->unanswered += answer == ANSWER_NEEDED;
	devtools_send(&web->devtools, web->session, (int)answer, method, parameters);
}

void web_order(struct web *web, enum answer answer, const char *call)
{
	AUTO_FREE char *expression = string_format("window[Symbol.for('framelab')]?.%s", call);
	web_send(web, answer, "Runtime.evaluate",
	         json_pack("{s:s, s:b}", "expression", expression, "awaitPromise", true));
}

static bool check_options(const struct run_options *options, struct error *error)
{
	AUTO_FREE char *probes = choices_join(options->probes & NATIVE_PROBES, probe_names, PROBE_COUNT);
	if (*probes)
		return error_set(error, ERROR_INPUT, "--with %s does not work on a URL", probes);
	if (options->experiments & 1U << EXPERIMENT_DROP_REDUNDANT)
		return error_set(error, ERROR_INPUT, "--experiment drop-redundant does not work on a URL");
	if (options->frame_on != WIRE_ON_PRESENT || options->writes_trace)
		return error_set(error, ERROR_INPUT, "%s does not work on a URL",
		                 options->writes_trace ? "\"trace\"" : "--frame-on");
	return true;
}

bool web_launch(struct run *run, struct error *error)
{
	const struct run_options *options = run->spec.options;
	struct web *web = run->web = memory_zeroed(1, sizeof(*web));
	AUTO_FREE char *log_path = path_join(run->spec.folder, BROWSER_LOG);
	AUTO_CLOSE int log = file_create(log_path, O_WRONLY | O_EXCL | O_APPEND, error);
	struct browser_spec spec = {
		run->executable,
		run->spec.target,
		&options->page.browser_flags,
		&run->environment,
		options->headless ? MIN(options->screen.width, WINDOW_WIDTH) : WINDOW_WIDTH,
		options->headless ? MIN(options->screen.height, WINDOW_HEIGHT) : WINDOW_HEIGHT,
		options->disable_vsync,
		log};
	*web = (struct web){.devtools.fd = -1,
	                    .url = browser_url(run->spec.target),
	                    .is_uncapped = browser_is_uncapped(&spec),
	                    .awaited = string_copy("the browser opened no window"),
	                    .trace_fd = -1};
	if (log < 0)
		return false;
	web->script = web_script(run);
	ticks_use_clock(&run->timeline.events.ticks);
	if (!check_options(options, error) || !web_open_rows(run, error) ||
	    !browser_start(&spec, &run->process, &web->devtools, error))
		return false;
	web_send(web, ANSWER_VERSION, "Browser.getVersion", NULL);
	web_send(web, ANSWER_IGNORED, "Target.setDiscoverTargets", json_pack("{s:b}", "discover", true));
	return true;
}

static void prepare_page(struct run *run)
{
	struct web *web = run->web;
	static const char *const domains[] = {"Page.enable", "Runtime.enable", "Log.enable",
	                                      "Inspector.enable", "Performance.enable"};
	for (size_t i = 0; i < ARRAY_LENGTH(domains); i++)
		web_send(web, ANSWER_NEEDED, domains[i], NULL);
	web_send(web, ANSWER_NEEDED, "Network.enable",
	         json_pack("{s:i, s:i}", "maxTotalBufferSize", 0, "maxResourceBufferSize", 0));
	web_send(web, ANSWER_NEEDED, "Network.setCacheDisabled", json_pack("{s:b}", "cacheDisabled", true));
	/* The user's scripts are compiled in the page. */
	if (page_options_have_scripts(&run->spec.options->page))
		web_send(web, ANSWER_NEEDED, "Page.setBypassCSP", json_pack("{s:b}", "enabled", true));
	web_send(web, ANSWER_NEEDED, "Runtime.addBinding", json_pack("{s:s}", "name", "framelabReport"));
	web_send(web, ANSWER_NEEDED, "Page.addScriptToEvaluateOnNewDocument",
	         json_pack("{s:o}", "source", json_text(web->script)));
	web_send(web, ANSWER_NEEDED, "Page.bringToFront", NULL);
}

static void take_answer(struct run *run, enum answer answer, const json_t *message)
{
	struct web *web = run->web;
	const json_t *result = json_object_get(message, "result");
	const char *refusal = text_at(json_object_get(message, "error"), "message");
	const char *problem = *refusal ? refusal : text_at(result, "errorText");
	if (*problem && answer >= ANSWER_ATTACHED && answer <= ANSWER_NAVIGATED) {
		AUTO_FREE char *text = string_format("%s could not be opened: %s", web->url, problem);
		web_page_error(run, FINDING_LOAD_FAILED, text);
		web->has_failed = true;
	} else if (answer == ANSWER_ATTACHED) {
		string_replace(&web->session, text_at(result, "sessionId"));
		prepare_page(run);
	} else if (answer == ANSWER_NEEDED && --web->unanswered == 0) {
		/* The browser answers some itself, out of order, and the script must be in place first. */
		string_replace(&web->awaited, "the page's server did not answer");
		web_send(web, ANSWER_NAVIGATED, "Page.navigate",
		         json_pack("{s:o}", "url", json_text(web->url)));
	} else if (answer == ANSWER_VERSION) {
		string_replace(&web->product, text_at(result, "product"));
	} else if (answer == ANSWER_TRACING) {
		web->is_tracing = !*refusal;
		web_order(web, ANSWER_IGNORED, "permit()");
	} else if (answer == ANSWER_METRICS) {
		web_take_metrics(web, result);
	} else if (answer == ANSWER_PROCESSES) {
		web_take_processes(web, result);
	} else if (answer == ANSWER_PICTURE) {
		web_take_picture(run, result);
	} else if (answer == ANSWER_TRACE_PART) {
		web_take_trace_part(web, result);
	}
	web->is_stopped = web->is_stopped || answer == ANSWER_STOPPED;
}

static bool take_message(struct run *run, const json_t *message, struct error *error)
{
	struct web *web = run->web;
	const char *method = text_at(message, "method");
	const json_t *event = json_object_get(message, "params");
	const json_t *target = json_object_get(event, "targetInfo");
	if (devtools_tag(message) >= 0) {
		take_answer(run, (enum answer)devtools_tag(message), message);
	} else if (string_equal(method, "Runtime.bindingCalled")) {
		web_take_report(run, text_at(event, "payload"));
	} else if (string_equal(method, "Target.targetCreated")) {
		if (web->target || !string_equal(text_at(target, "type"), "page"))
			return true;
		web->target = string_copy(text_at(target, "targetId"));
		web_send(web, ANSWER_ATTACHED, "Target.attachToTarget",
		         json_pack("{s:s, s:b}", "targetId", web->target, "flatten", true));
	} else if (string_equal(method, "Target.targetDestroyed")) {
		web->is_closed = web->is_closed || string_equal(text_at(event, "targetId"), web->target);
	} else if (string_equal(method, "Page.javascriptDialogOpening")) {
		web_send(web, ANSWER_IGNORED, "Page.handleJavaScriptDialog",
		         json_pack("{s:b}", "accept", true));
	} else if (string_equal(method, "Tracing.tracingComplete")) {
		web_take_trace_handle(web, event);
	} else if (!run_is_over(run)) {
		return web_take_event(run, method, event, error);
	}
	return true;
}

int web_descriptor(const struct run *run)
{
	return run->web ? run->web->devtools.fd : -1;
}

bool web_step(struct run *run, struct error *error)
{
	struct web *web = run->web;
	bool ok = true;
	if (!web)
		return true;
	web->is_current = false;
	devtools_read(&web->devtools);
	for (json_t *message; ok && (message = devtools_next(&web->devtools)); json_decref(message))
		ok = take_message(run, message, error);
	/* A line of output was a checkpoint. */
	if (web->picture_round != channel_picture_round(&run->channel))
		web_order(web, ANSWER_IGNORED, "askForPicture()");
	web->picture_round = channel_picture_round(&run->channel);
	web_check_loading(run);
	return ok;
}

void web_pass_gate(struct run *run)
{
	struct web *web = run->web;
	if (!web || !web->session)
		return;
	const struct wire_gate *gate = &run->channel.wire->header.gate;
	uint32_t stream = web->document.stream ? web->document.stream : web->stream_count + 1;
	bool applies = gate->limit != WIRE_NO_LIMIT && (!gate->stream || gate->stream == stream);
	AUTO_FREE char *call =
		applies ? string_format("gate(%" PRIu64 ", %s)", gate->limit, gate->parks ? "true" : "false")
			: string_copy("gate()");
	web_order(web, ANSWER_IGNORED, call);
	if (web->is_parked)
		web_order(web, ANSWER_IGNORED, "proceed()");
	web->is_parked = false;
}

/* Gives up once the browser has said nothing for that long. */
static bool await(struct run *run, const bool *flag, bool wanted, int64_t timeout_ns, struct error *error)
{
	struct devtools *devtools = &run->web->devtools;
	int interrupts = interrupt_count();
	int64_t heard_ns = monotonic_ns();
	for (int count = devtools->sent_count;
	     *flag != wanted && devtools->fd >= 0 && interrupt_count() <= interrupts &&
	     monotonic_ns() - heard_ns < timeout_ns;
	     count = devtools->sent_count) {
		poll(&(struct pollfd){devtools->fd, POLLIN, 0}, 1, WAIT_SLICE_MS);
		if (!web_step(run, error))
			return false;
		heard_ns = devtools->sent_count > count ? monotonic_ns() : heard_ns;
	}
	return true;
}

bool web_end(struct run *run, struct error *error)
{
	struct web *web = run->web;
	if (!web || !web->session || run->parked_at_ns || web->is_closed ||
	    run->result.ending == ENDING_ABANDONED || run->seen_presents == 0)
		return true;
	web_order(web, ANSWER_STOPPED, "stop()");
	if (!findings_find(&web->findings, FINDING_CRASHED) &&
	    !await(run, &web->is_stopped, true, STOP_TIMEOUT_NS, error))
		return false;
	if (!web->is_tracing || !web->is_stopped)
		return true;
	web->trace_fd = memfd_create("framelab-browser-trace", MFD_CLOEXEC);
	web_send(web, ANSWER_IGNORED, "Tracing.end", NULL);
	return await(run, &web->is_tracing, false, TRACE_TIMEOUT_NS, error);
}

void web_analyse(struct run *run)
{
	struct web *web = run->web;
	const struct stream *stream = run_result_stream(&run->result);
	const struct frame_window *window = &run->result.window;
	if (!web || !stream)
		return;
	*map_slot(&run->timeline.presenters, stream->id) =
		trace_thread(&run->timeline.trace, web->renderer_pid, web->renderer_pid);
	web_assign_rows(web);
	if (window->count == 0)
		return;
	int64_t from_ns = stream->frames[window->first].end_ns - stream->frames[window->first].interval_ns;
	int64_t to_ns = stream->frames[window->end - 1].end_ns;
	web_measure_gauges(run, from_ns, to_ns);
	web_measure_compositor(run, from_ns, to_ns);
}

bool web_is_current(const struct run *run)
{
	return !run->web || run->web->is_current;
}

bool web_awaits_picture(const struct run *run)
{
	return run->web && run->web->picture.number != 0;
}

bool web_has_failed(const struct run *run)
{
	return run->web && run->web->has_failed;
}

bool web_is_closed(const struct run *run)
{
	return run->web && run->web->is_closed;
}

const char *web_awaited(const struct run *run)
{
	return run->web ? run->web->awaited : NULL;
}

void web_destroy(struct web *web)
{
	if (!web)
		return;
	devtools_finish(&web->devtools);
	findings_finish(&web->findings);
	trace_finish(&web->trace);
	descriptor_close(&web->trace_fd);
	if (web->tallies)
		munmap(web->tallies, sizeof(*web->tallies));
	for (size_t i = 0; i < GAUGE_COUNT; i++)
		free(web->gauges[i].items);
	char *const strings[] = {web->url,     web->script,  web->product,     web->target,
	                         web->session, web->awaited, web->lost_script, web->trace_handle};
	for (size_t i = 0; i < ARRAY_LENGTH(strings); i++)
		free(strings[i]);
	free(web->document.subjects);
	free(web);
}
