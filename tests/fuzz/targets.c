/* One libFuzzer target for each reader. $FUZZ_TARGET names the one to run. */
#include "targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyze/trace_metrics.h"
#include "base/file.h"
#include "base/memory.h"
#include "cli/suites.h"
#include "formats/comparison_json.h"
#include "formats/diagnosis_json.h"
#include "formats/frames_csv.h"
#include "formats/gate_json.h"
#include "formats/parsers/parsers.h"
#include "formats/png.h"
#include "formats/run_json.h"
#include "formats/samples_csv.h"
#include "formats/suite_json.h"
#include "formats/trace/files.h"
#include "run/remote/link.h"
#include "run/run.h"
#include "run/source.h"

static struct error error;

static void read_trace(const char *path, const uint8_t *data, size_t size)
{
	struct trace trace = {0};
	struct metrics metrics = {0};
	if (trace_read(path, true, &trace, &error)) {
		trace_metrics_of_file(&trace, NULL, &metrics, &error);
		trace_write(&trace, "/dev/null", size % 2 ? TRACE_PERFETTO : TRACE_CHROME, &error);
	}
	metrics_finish(&metrics);
	trace_finish(&trace);
}

static void read_log(const char *path, const uint8_t *data, size_t size)
{
	struct source source = {0};
	bool is_as_stored = false;
	if (source_open(&source, path, &(struct log_hints){0}, &error) && source_is_run(&source) &&
	    source_analyse(&source, &(struct run_revision){0}, &is_as_stored, &error))
		json_decref(run_to_json(&source.log.run));
	source_finish(&source);
}

static void read_result(const char *path, const uint8_t *data, size_t size)
{
	json_t *document = json_loadb((const char *)data, size, 0, NULL);
	struct run_result run = {0};
	struct comparison comparison = {0};
	struct suite_report report = {0};
	struct gate gate = {0};
	struct bisection bisection = {0};
	struct diagnosis diagnosis = {0};
	if (run_from_json(document, &run, &(struct measured_range){0}, &error))
		json_decref(run_to_json(&run));
	if (comparison_from_json(document, &comparison, &error))
		json_decref(comparison_to_json(&comparison));
	if (suite_from_json(document, &report, &error))
		free(suite_to_junit(&report));
	gate_from_json(document, &gate, &error);
	bisection_from_json(document, &bisection, &error);
	diagnosis_from_json(document, &diagnosis, &error);
	run_result_finish(&run);
	comparison_finish(&comparison);
	suite_report_finish(&report);
	gate_finish(&gate);
	bisection_finish(&bisection);
	diagnosis_finish(&diagnosis);
	json_decref(document);
	run = (struct run_result){0};
	frames_csv_read(path, size % 2, &run.streams, &error);
	host_csv_read(path, size % 2, &run.seen.samples, &error);
	window_csv_read(path, size % 2, &run.seen.pictures, &error);
	run_result_finish(&run);
}

static void read_png(const char *path, const uint8_t *data, size_t size)
{
	struct image image = {0};
	if (png_read(path, &image, &error))
		image_finish(&image);
}

/* After a NUL comes the output for its scenarios' parsers. */
static void read_manifest(const char *path, const uint8_t *data, size_t size)
{
	struct suite suite = {path};
	const uint8_t *end = memchr(data, '\0', size);
	AUTO_FREE char *output =
		string_copy_part(end ? (const char *)end + 1 : "", end ? size - (size_t)(end + 1 - data) : 0);
	bool is_read = (!end || truncate(path, end - data) == 0) && suite_read(&suite, &error) &&
	               suite.manifest.problem_count == 0;
	for (size_t i = 0; is_read && i < suite.manifest.scenario_count; i++) {
		struct parsed parsed = {0};
		const struct parser *parser = suite.manifest.scenarios[i]->options.parser;
		if (parser && parser->kind != PARSER_PERFETTO_SCOPES)
			parser_read(parser, output, "", &parsed, &error);
		parsed_finish(&parsed);
	}
	suite_finish(&suite);
}

static void read_link(const char *path, const uint8_t *data, size_t size)
{
	struct link link = {0};
	struct link_message message;
	text_add_part(&link.unread, (const char *)data, size);
	while (link_next(&link, &message)) {
		AUTO_FREE char *name =
			string_copy_part(message.bytes, strnlen(message.bytes, message.length));
		if (link_allows_file(name) && (strstr(name, "../") || *name == '/'))
			abort();
		json_decref(link_json(&message));
	}
	link_finish(&link);
}

/* The same bytes as a ring of frames and as a block of events. */
static void read_ring(const char *path, const uint8_t *data, size_t size)
{
	static struct channel channel;
	struct streams streams = {0};
	struct timeline timeline = {0};
	struct collector collector = {&streams, &timeline};
	if (!channel.wire && !channel_init(&channel, WIRE_ON_PRESENT, false, false, &error))
		abort();
	struct wire *wire = channel.wire;
	size = MIN(size, sizeof(wire->events.blocks[0].words));
	memcpy(wire->rings[0].bytes, data, size);
	memcpy(wire->events.blocks[0].words, data, size);
	wire->header.ring_owners[0] = 1;
	wire->events.writer_count = 1;
	wire->rings[0].written = size;
	wire->events.blocks[0].used_words = (uint32_t)(size / sizeof(uint64_t));
	wire->events.states[0] = WIRE_BLOCK_FULL;
	channel.positions[0] = 0;
	struct strings secrets = {0};
	event_reader_init(&timeline.events, &wire->events, &timeline.trace, &secrets);
	collector_drain(&collector, &channel);
	event_reader_drain(&timeline.events);
	trace_seal(&timeline.trace);
	timeline_finish(&timeline);
	text_finish(&collector.csv.rows);
	free(collector.pictures);
	streams_finish(&streams);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*read)(const char *path, const uint8_t *data, size_t size);
	} targets[] = {{"trace", read_trace}, {"log", read_log},           {"result", read_result},
	               {"png", read_png},     {"manifest", read_manifest}, {"link", read_link},
	               {"ring", read_ring}};
	AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", fd);
	for (size_t i = 0; i < ARRAY_LENGTH(targets) && descriptor_write_all(fd, data, i ? 0 : size); i++) {
		if (string_equal(targets[i].name, getenv("FUZZ_TARGET"))) {
			targets[i].read(path, data, size);
			return 0;
		}
	}
	abort();
}
