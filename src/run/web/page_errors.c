/* The page's console, and what goes wrong in it. */
#include <string.h>

#include "base/memory.h"
#include "base/redact.h"
#include "base/units.h"
#include "run/web/state.h"

/* A page that lacks a script and has drawn nothing for this long is not just slow. */
#define LOST_SCRIPT_TIMEOUT_NS (5 * SECOND_NS)

enum {
	LONGEST_QUOTE = 600,
	FIRST_HTTP_ERROR = 400,
	MIN_THROTTLED_FRAMES = 3
};

static const struct {
	bool ends_run;
	const char *hint;
} page_errors[FINDING_COUNT] = {
	[FINDING_LOAD_FAILED] = {true, "Check the URL, and that its server runs."},
	[FINDING_PAGE_ERROR] =
		{true,
                 "output.log has the page's console. If the error is harmless, add --allow page_error."},
	[FINDING_SCRIPT_FAILED] =
		{true, "Try it in the browser's console. --ready-js waits until what it needs is there."},
	[FINDING_EXPECTATION_FAILED] =
		{true, "Another build is being served, or the page is not ready yet: see --ready-js."},
	[FINDING_DEVICE_LOST] =
		{true,
                 "The frames up to then are kept. See browser.log in the run folder, and the kernel's log."},
	[FINDING_CRASHED] = {true, "See browser.log in the run folder."},
	[FINDING_WINDOW_HIDDEN] =
		{true,
                 "A hidden page gets no animation frames. Leave its window in view, or add --headless."},
	[FINDING_PAGE_THROTTLED] =
		{false,
                 "Leave its window in view and the screen on, and turn power saving off; or add --headless."},
	[FINDING_RESOURCE_FAILED] = {false, "The page may draw less without it. output.log lists them all."},
};

/* One finding says it for all of its kind. */
void web_page_error(struct run *run, enum finding_id id, const char *text)
{
	struct web *web = run->web;
	if (!page_errors[id].hint || findings_find(&web->findings, id))
		return;
	AUTO_FREE char *redacted = redact_quote(text);
	finding_hint(findings_add(&web->findings, id, "%.*s.", LONGEST_QUOTE, redacted), "%s",
	             page_errors[id].hint);
	if (page_errors[id].ends_run &&
	    !strings_contain(&run->result.demands.allowed, finding_kinds[id].code))
		web->has_failed = true;
}

static bool print(struct run *run, const char *line, bool is_error, struct error *error)
{
	AUTO_FREE char *whole = string_format("%s\n", line);
	return output_add(&run->output, whole, strlen(whole), is_error, monotonic_ns(), error);
}

static bool take_console(struct run *run, const json_t *event, struct error *error)
{
	struct text line = {0};
	size_t index = 0;
	const json_t *argument = NULL;
	const char *type = text_at(event, "type");
	json_array_foreach (json_object_get(event, "args"), index, argument) {
		const json_t *value = json_object_get(argument, "value");
		const char *words =
			json_is_string(value) ? json_string_value(value) : text_at(argument, "description");
		const char *bare = json_is_boolean(value) ? (json_is_true(value) ? "true" : "false")
		                   : value                ? "null"
		                                          : "undefined";
		text_printf(&line, "%s%s", index ? " " : "", *words || json_is_string(value) ? words : bare);
	}
	bool is_printed = print(run, text_string(&line),
	                        string_equal(type, "error") || string_equal(type, "warning"), error);
	text_finish(&line);
	return is_printed;
}

static bool take_exception(struct run *run, const json_t *details, struct error *error)
{
	const json_t *thrown = json_object_get(details, "exception");
	const char *words =
		*text_at(thrown, "description") ? text_at(thrown, "description") : text_at(thrown, "value");
	const char *url = text_at(details, "url");
	const char *place = strstr(words, "\n    at ");
	AUTO_FREE char *whole = string_format("%s %s", text_at(details, "text"), words);
	AUTO_FREE char *where =
		place ? string_copy_part(place + strlen("\n    "), strcspn(place + 1, "\n") - strlen("    "))
		      : string_format("at %s:%.0f", *url ? url : "line",
	                              number_at(details, "lineNumber") + 1);
	AUTO_FREE char *text = string_format("The page has an error: %s %.*s, %s", text_at(details, "text"),
	                                     (int)strcspn(words, "\n"), words, where);
	web_page_error(run, FINDING_PAGE_ERROR, text);
	return print(run, whole, true, error);
}

static bool take_log_entry(struct run *run, const json_t *entry, struct error *error)
{
	struct web *web = run->web;
	const char *url = text_at(entry, "url");
	AUTO_FREE char *file = string_copy_part(url, strcspn(url, "?#"));
	AUTO_FREE char *line = string_format("%s%s%s", url, *url ? ": " : "", text_at(entry, "text"));
	bool is_lost = string_equal(text_at(entry, "source"), "network") &&
	               string_equal(text_at(entry, "level"), "error");
	if (is_lost && string_ends_with(file, "/favicon.ico"))
		return true;
	if (string_equal(text_at(entry, "source"), "worker") &&
	    string_starts_with(text_at(entry, "text"), "Uncaught"))
		web_page_error(run, FINDING_PAGE_ERROR, line);
	if (is_lost && !web->has_failed)
		web_page_error(run, FINDING_RESOURCE_FAILED, line);
	if (is_lost && !web->lost_script &&
	    (string_ends_with(file, "js") || string_ends_with(file, ".wasm"))) {
		web->lost_script = string_format("The page drew nothing without %s", line);
		web->lost_script_ns = monotonic_ns();
	}
	if (web_counts_errors(run) && (strstr(line, "INVALID_") || strstr(line, "GL ERROR")))
		web_order(web, ANSWER_IGNORED, "sawError()");
	return print(run, line, true, error);
}

static void take_response(struct run *run, const json_t *event)
{
	const json_t *response = json_object_get(event, "response");
	if (!string_equal(text_at(event, "type"), "Document") ||
	    !string_equal(text_at(event, "frameId"), run->web->target) ||
	    number_at(response, "status") < FIRST_HTTP_ERROR)
		return;
	AUTO_FREE char *text =
		string_format("%s could not be opened: the server answered %.0f %s", text_at(response, "url"),
	                      number_at(response, "status"), text_at(response, "statusText"));
	web_page_error(run, FINDING_LOAD_FAILED, string_trim(text));
}

bool web_take_event(struct run *run, const char *method, const json_t *event, struct error *error)
{
	if (string_equal(method, "Runtime.consoleAPICalled"))
		return take_console(run, event, error);
	if (string_equal(method, "Runtime.exceptionThrown"))
		return take_exception(run, json_object_get(event, "exceptionDetails"), error);
	if (string_equal(method, "Log.entryAdded"))
		return take_log_entry(run, json_object_get(event, "entry"), error);
	if (string_equal(method, "Network.responseReceived"))
		take_response(run, event);
	if (string_equal(method, "Inspector.targetCrashed"))
		web_page_error(run, FINDING_CRASHED, "The page's process crashed or was killed");
	return true;
}

void web_check_loading(struct run *run)
{
	struct web *web = run->web;
	if (web->lost_script && web->stream_count == 0 &&
	    monotonic_ns() - web->lost_script_ns > LOST_SCRIPT_TIMEOUT_NS)
		web_page_error(run, FINDING_LOAD_FAILED, web->lost_script);
}

void web_judge(struct run *run)
{
	struct web *web = run->web;
	if (!web || run->result.ending == ENDING_ABANDONED)
		return;
	AUTO_FREE char *text = string_format(
		"The browser held back %s for about a second each, as it does for a page that is not in view",
		format_count(web->throttled_frames, "frame").text);
	/* A GPU or a task that takes a second looks alike, but is not idle. */
	if (web->throttled_frames >= MIN_THROTTLED_FRAMES &&
	    !(fmax(web_gpu_load(run), metrics_value(&run->result.metrics, "browser/main_thread_busy_share")) >
	      IDLE_GPU_SHARE))
		web_page_error(run, FINDING_PAGE_THROTTLED, text);
	findings_add_all(&run->result.findings, &web->findings);
	if (web->unplaced_marks)
		finding_hint(findings_add(&run->result.findings, FINDING_EVENTS_SKIPPED,
		                          "The trace leaves out %s with no true time or value.",
		                          format_count(web->unplaced_marks, "mark").text),
		             "Under --pin-clock, measure between named marks, and not from a time that the "
		             "page has read.");
}
