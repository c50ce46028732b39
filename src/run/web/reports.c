/* What the page's script sends: see script/start.js. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/redact.h"
#include "base/spill.h"
#include "base/units.h"
#include "run/web/state.h"

/* Chromium gives a page that it throttles one frame a second. */
#define THROTTLED_MIN_NS (900 * MILLISECOND_NS)
#define THROTTLED_MAX_NS (1100 * MILLISECOND_NS)
#define LARGEST_FIELD (1LL << 50)

enum {
	AT_NUMBER,
	AT_END,
	AT_INTERVAL,
	AT_PRESENT,
	AT_WAIT,
	AT_TURN_FRAMES,
	AT_DISTURBED,
	AT_DRAWS,
	AT_VERTICES,
	AT_TEXELS,
	FRAME_FIELDS
};

enum {
	MAX_MARKS = 10000000,
	LONGEST_SIDE = 1 << 20
};

static int64_t time_of(const struct web *web, const json_t *milliseconds)
{
	int64_t ns = duration_of(milliseconds);
	return ns < 0 ? -1 : web->document.origin_ns + ns;
}

static void begin_document(struct run *run, const json_t *origin)
{
	struct web_document *document = &run->web->document;
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	double age_ms = (double)wall.tv_sec * 1e3 + (double)wall.tv_nsec / 1e6 - json_number_value(origin);
	int64_t now_ns = monotonic_ns();
	free(document->subjects);
	*document = (struct web_document){now_ns - (int64_t)fmin(fmax(age_ms * 1e6, 0), (double)now_ns),
	                                  .first_epoch =
	                                          document->first_epoch + (uint32_t)document->presents + 1};
	web_pass_gate(run);
	web_start_tracing(run);
}

static uint32_t stream_of(struct web *web)
{
	if (!web->document.stream)
		web->document.stream = ++web->stream_count;
	return web->document.stream;
}

static void take_surface(struct run *run, const json_t *surface)
{
	struct web *web = run->web;
	const char *api = text_at(surface, "api");
	union wire_any_record record = {
		.description = {{WIRE_DESCRIPTION, .stream = stream_of(web)},
	                        web->document.presents + 1,
	                        run->process.pid,
	                        string_equal(api, "webgl")    ? WIRE_API_WEBGL
	                        : string_equal(api, "webgl2") ? WIRE_API_WEBGL2
	                        : string_equal(api, "webgpu") ? WIRE_API_WEBGPU
	                                                      : WIRE_API_PAGE,
	                        (uint32_t)fmin(fmax(number_at(surface, "width"), 0), LONGEST_SIDE),
	                        (uint32_t)fmin(fmax(number_at(surface, "height"), 0), LONGEST_SIDE),
	                        !web->is_uncapped,
	                        true}};
	struct wire_description *into = &record.description;
	snprintf(into->renderer, sizeof(into->renderer), "%s", text_at(surface, "renderer"));
	snprintf(into->api_version, sizeof(into->api_version), "%.*s",
	         (int)strcspn(text_at(surface, "version"), "("), text_at(surface, "version"));
	string_trim(into->api_version);
	snprintf(into->driver, sizeof(into->driver), "%s", web->product ? web->product : "");
	collector_take(&run->collector, &record);
}

static void take_frames(struct run *run, const json_t *frames)
{
	struct web *web = run->web;
	for (size_t at = 0; at + FRAME_FIELDS <= json_array_size(frames); at += FRAME_FIELDS) {
		int64_t fields[FRAME_FIELDS];
		for (size_t i = 0; i < FRAME_FIELDS; i++)
			fields[i] = MIN(MAX(json_integer_value(json_array_get(frames, at + i)), 0),
			                LARGEST_FIELD);
		uint64_t number = (uint64_t)fields[AT_NUMBER];
		int64_t wait_ns = fields[AT_WAIT] * MICROSECOND_NS;
		union wire_any_record record = {
			.frame = {{WIRE_FRAME, .stream = stream_of(web)},
		                  number,
		                  web->document.origin_ns + fields[AT_END] * MICROSECOND_NS,
		                  fields[AT_INTERVAL] * MICROSECOND_NS,
		                  fields[AT_PRESENT] * MICROSECOND_NS,
		                  FRAME_ABSENT,
		                  (uint32_t)fields[AT_TURN_FRAMES] & INT32_MAX,
		                  fields[AT_DISTURBED] != 0,
		                  .epoch = web->document.first_epoch + number,
		                  .work = {.draws = (uint32_t)MIN(fields[AT_DRAWS], UINT32_MAX),
		                           .vertices = (uint32_t)MIN(fields[AT_VERTICES], UINT32_MAX),
		                           .texels = (uint32_t)MIN(fields[AT_TEXELS], UINT32_MAX)}}};
		bool is_throttled = wait_ns >= THROTTLED_MIN_NS && wait_ns <= THROTTLED_MAX_NS;
		web->document.presents = number;
		web->throttled_in_a_row = is_throttled ? web->throttled_in_a_row + 1 : 0;
		web->throttled_frames = MAX(web->throttled_frames, web->throttled_in_a_row);
		web->is_current = true;
		collector_take(&run->collector, &record);
	}
}

static void take_mark(struct run *run, const json_t *mark)
{
	struct trace *trace = &run->timeline.trace;
	struct event_reader *events = &run->timeline.events;
	const char *kind = json_string_value(json_array_get(mark, 0));
	const char *title = json_string_value(json_array_get(mark, 1));
	const json_t *operand = json_array_get(mark, 3);
	int64_t time_ns = time_of(run->web, json_array_get(mark, 2));
	int64_t duration_ns = string_equal(kind, "scope") ? time_of(run->web, operand) - time_ns : 0;
	if (!title || time_ns < 0 || duration_ns < 0 ||
	    (string_equal(kind, "counter") && !json_is_number(operand))) {
		run->web->unplaced_marks++;
		return;
	}
	if (++events->kept > MAX_MARKS) {
		events->dropped++;
		return;
	}
	AUTO_FREE char *redacted = redact_quote(title);
	uint32_t name = names_add_string(&trace->names, redacted);
	uint32_t process = trace_process(trace, run->process.pid);
	if (string_equal(kind, "phase")) {
		*SPILL_APPEND(events->phases, events->phase_count) = (struct phase_change){time_ns, name};
	} else if (string_equal(kind, "counter")) {
		uint32_t track = trace_named_track(trace, TRACK_COUNTER, process, name);
		track_add_value(&trace->tracks[track], time_ns, json_number_value(operand));
	} else {
		uint32_t track = trace_named_track(trace, TRACK_ASYNC, process,
		                                   names_add_string(&trace->names, "Timings"));
		track_add_slice(&trace->tracks[track],
		                &(struct slice){time_ns,
		                                string_equal(kind, "scope") ? duration_ns : SLICE_INSTANT,
		                                name});
	}
}

static void take_gate(struct run *run, const json_t *drain)
{
	struct web *web = run->web;
	struct wire_gate *gate = &run->channel.wire->header.gate;
	web->is_parked = true;
	if (web->document.stream != run->spec.gated_stream || web->document.presents < gate->limit) {
		web_pass_gate(run);
		return;
	}
	gate->drain_ns = MAX(duration_of(drain), 0);
	gate->reached_turn = run->channel.turn;
}

static void take_news(struct run *run, const json_t *report)
{
	struct web *web = run->web;
	const json_t *page_error = json_object_get(report, "pageError");
	const json_t *picture = json_object_get(report, "picture");
	const json_t *pauses = json_object_get(report, "pauses");
	if (json_object_get(report, "surface"))
		take_surface(run, json_object_get(report, "surface"));
	take_frames(run, json_object_get(report, "frames"));
	for (size_t i = 0; i + 1 < json_array_size(pauses); i += 2) {
		int64_t begin_ns = time_of(web, json_array_get(pauses, i));
		int64_t end_ns = time_of(web, json_array_get(pauses, i + 1));
		if (begin_ns >= 0 && end_ns >= begin_ns)
			timeline_add_pause(&run->timeline, begin_ns, end_ns);
	}
	if (*text_at(report, "awaits")) {
		free(web->awaited);
		web->awaited = redact_quote(text_at(report, "awaits"));
	}
	if (json_is_string(json_array_get(page_error, 1)))
		web_page_error(run, finding_id_of(json_string_value(json_array_get(page_error, 0))),
		               json_string_value(json_array_get(page_error, 1)));
	if (json_object_get(report, "released"))
		run->channel.wire->header.pin.has_released = true;
	if (json_object_get(report, "visit")) {
		channel_ask_for_picture(&run->channel);
		web->picture_round++;
	}
	if (picture)
		web_ask_for_picture(run, (uint64_t)json_integer_value(json_array_get(picture, 0)),
		                    time_of(web, json_array_get(picture, 1)));
	if (json_object_get(report, "gate"))
		take_gate(run, json_object_get(report, "gate"));
}

void web_take_report(struct run *run, const char *payload)
{
	json_t *report = json_loads(payload, 0, NULL);
	size_t index = 0;
	const json_t *mark = NULL;
	run->collector.saw_nonsense = run->collector.saw_nonsense || !report;
	if (json_object_get(report, "origin") && !run_is_over(run))
		begin_document(run, json_object_get(report, "origin"));
	web_take_rows(run, json_object_get(report, "subjects"), json_object_get(report, "rows"));
	json_array_foreach (json_object_get(report, "marks"), index, mark)
		take_mark(run, mark);
	if (!run_is_over(run))
		take_news(run, report);
	if (run->web->is_current)
		web_ask_for_readings(run);
	json_decref(report);
}
