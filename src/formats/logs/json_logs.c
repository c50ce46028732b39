/* The logs that are JSON: CapFrameX's, Google Benchmark's and hyperfine's. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "formats/logs/cells.h"
#include "formats/logs/log.h"
#include "formats/parsers/parsers.h"

/* Finds a member by its name in any letter case. */
static json_t *member(const json_t *object, const char *name)
{
	const char *key = NULL;
	json_t *value = NULL;
	json_object_foreach ((json_t *)object, key, value) {
		if (strcasecmp(key, name) == 0)
			return value;
	}
	return NULL;
}

static double number_of(const json_t *value)
{
	if (json_is_number(value))
		return json_number_value(value);
	if (json_is_boolean(value))
		return (double)json_is_true(value);
	return NAN;
}

/* Returns its index, or SIZE_MAX. `facts` are about the machine. */
static size_t add_stream(struct frame_log *log, const char *executable, const json_t *facts,
                         struct error *error)
{
	const char *name = NULL;
	json_t *value = NULL;
	log->recording++;
	size_t index = log_stream_of(log, 0, &(bool){false});
	if (index == SIZE_MAX) {
		error_set(error, ERROR_INPUT, "it has more than the limit of %d streams", STREAMS_MAX);
		return index;
	}
	log->run.streams.items[index].executable = string_copy(executable);
	json_object_foreach ((json_t *)facts, name, value) {
		AUTO_FREE char *key = cell_key(cell_of(name));
		if (json_is_string(value))
			log_note_fact(log, log->run.streams.items[index].surfaces, key,
			              json_string_value(value));
	}
	return index;
}

static void read_capture(const json_t *data, struct frame_log *log, size_t stream)
{
	const json_t *intervals = member(data, "MsBetweenPresents");
	const json_t *times = member(data, "TimeInSeconds");
	const json_t *presents = member(data, "MsInPresentAPI");
	const json_t *displays = member(data, "MsBetweenDisplayChange");
	const json_t *gpu_times = member(data, "GpuActive");
	const json_t *drops = member(data, "Dropped");
	for (size_t i = 0; i < json_array_size(intervals); i++) {
		double time_ns = number_of(json_array_get(times, i)) * 1e9;
		struct log_row row = {
			.interval_ns = number_of(json_array_get(intervals, i)) * 1e6,
			.time_ns = fabs(time_ns) < 4e18 ? llround(time_ns) : INT64_MIN,
			.present_ns = number_of(json_array_get(presents, i)) * 1e6,
			.notes = {[NOTE_DISPLAY_NS] = number_of(json_array_get(displays, i)) * 1e6,
		                  [NOTE_GPU_NS] = number_of(json_array_get(gpu_times, i)) * 1e6,
		                  [NOTE_RENDER_NS] = NAN,
		                  [NOTE_DROPPED] = number_of(json_array_get(drops, i)),
		                  [NOTE_GENERATED] = NAN},
		};
		log_add_row(log, stream, &row);
	}
}

static bool read_capframex(const json_t *document, struct frame_log *log, struct error *error)
{
	const json_t *info = member(document, "Info");
	const json_t *runs = member(document, "Runs");
	log->run.origin.tool = string_copy("CapFrameX");
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *data = member(json_array_get(runs, i), "CaptureData");
		if (!json_is_array(member(data, "MsBetweenPresents")))
			return error_set(error, ERROR_INPUT, "Runs[%zu] has no CaptureData.MsBetweenPresents",
			                 i);
		size_t stream = add_stream(log, json_string_value(member(info, "ProcessName")), info, error);
		if (stream == SIZE_MAX)
			return false;
		read_capture(data, log, stream);
	}
	log_close(log);
	return true;
}

static bool read_google_benchmark(const json_t *document, struct frame_log *log, struct error *error)
{
	const json_t *context = member(document, "context");
	log->run.origin.tool = string_copy("Google Benchmark");
	log->has_no_frames = true;
	log->run.identity.host.cpu_count = json_integer_value(member(context, "num_cpus"));
	add_stream(log, json_string_value(member(context, "executable")), context, error);
	if (!google_benchmark_gather(document, &log->streams[0].repeats, error)) {
		error->kind = ERROR_INPUT;
		return false;
	}
	if (log->streams[0].repeats.count == 0)
		return error_set(error, ERROR_INPUT, "it holds no benchmark");
	return true;
}

/* A run that failed did not do the work. Only the mean CPU times are there. */
static void read_command(const json_t *result, struct log_stream *stream)
{
	const json_t *times = member(result, "times");
	const json_t *codes = member(result, "exit_codes");
	const json_t *memory = member(result, "memory_usage_byte");
	for (size_t i = 0; i < json_array_size(times); i++) {
		double ns = number_of(json_array_get(times, i)) * 1e9;
		stream->counts.rows++;
		stream->counts.missing += isnan(ns);
		stream->counts.failed +=
			i < json_array_size(codes) && number_of(json_array_get(codes, i)) != 0;
		summaries_add(&stream->repeats, METRIC_PROCESS_WALL_NS, ns);
		summaries_add(&stream->repeats, METRIC_PROCESS_PEAK_RSS_BYTES,
		              number_of(json_array_get(memory, i)));
	}
	summaries_add(&stream->repeats, METRIC_PROCESS_CPU_NS,
	              (number_of(member(result, "user")) + number_of(member(result, "system"))) * 1e9);
}

static bool read_hyperfine(const json_t *document, struct frame_log *log, struct error *error)
{
	const json_t *results = member(document, "results");
	log->run.origin.tool = string_copy("hyperfine");
	log->has_no_frames = true;
	for (size_t i = 0; i < json_array_size(results); i++) {
		const json_t *result = json_array_get(results, i);
		if (!json_is_number(json_array_get(member(result, "times"), 0)))
			return error_set(error, ERROR_INPUT, "results[%zu] has no \"times\"", i);
		size_t stream = add_stream(log, json_string_value(member(result, "command")), NULL, error);
		if (stream == SIZE_MAX)
			return false;
		read_command(result, &log->streams[stream]);
		log->run.streams.items[stream].presents = log->streams[stream].counts.rows;
	}
	return true;
}

bool log_read_json(const json_t *document, struct frame_log *log, struct error *error)
{
	if (member(json_array_get(member(document, "Runs"), 0), "CaptureData"))
		return read_capframex(document, log, error);
	if (json_is_array(json_object_get(document, "benchmarks")))
		return read_google_benchmark(document, log, error);
	if (member(json_array_get(member(document, "results"), 0), "command"))
		return read_hyperfine(document, log, error);
	return error_set(error, ERROR_INPUT,
	                 "this JSON is not a framelab result, which has \"schema\" and \"kind\", nor "
	                 "CapFrameX's, Google Benchmark's or hyperfine's");
}
