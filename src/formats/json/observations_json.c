#include "formats/json/observations_json.h"

#include "base/memory.h"
#include "formats/json/model_json.h"

/* clang-format off */
#define USAGE_FIELDS(id_key, amount_key) \
	{JSON_OPTIONAL(id_key, struct usage, id), JSON_REQUIRED("name", struct usage, name), \
	 JSON_OPTIONAL(amount_key, struct usage, amount), {0}}
#define WORST(member) JSON_OPTIONAL(#member, struct worst_frame, member)
#define PERIOD(member) JSON_FIELD(#member, struct pacing_period, member)
/* clang-format on */

static const struct json_field thread_fields[] = USAGE_FIELDS("tid", "cpu_ns");
static const struct json_field engine_fields[] = USAGE_FIELDS("id", "busy_ns");
static const struct json_field other_fields[] = USAGE_FIELDS("pid", "cpu_ns");
static const struct json_field gpu_user_fields[] = USAGE_FIELDS("pid", "memory_bytes");

static const struct json_field process_fields[] = {
	JSON_FIELD("pid", struct process_usage, pid),
	JSON_REQUIRED("name", struct process_usage, name),
	JSON_OPTIONAL("also", struct process_usage, is_also),
	JSON_FIELD("cpu_ns", struct process_usage, cpu_ns),
	JSON_FIELD("peak_rss_bytes", struct process_usage, peak_rss_bytes),
	{0},
};
static const struct json_field governor_field[] = {JSON_FIELD("governor", struct observations, governor),
                                                   {0}};
static const struct json_field gpu_fields[] = {
	JSON_FIELD("name", struct gpu_facts, name),
	JSON_FIELD("source", struct gpu_facts, source),
	JSON_OPTIONAL("others_compute", struct gpu_facts, others_compute),
	{0},
};
static const struct json_field watch_fields[] = {
	JSON_FIELD("end_ns", struct pictures, end_ns),
	JSON_FIELD("updates", struct pictures, updates),
	JSON_FIELD("merged_updates", struct pictures, merged_updates),
	{0},
};
static const struct json_field period_fields[] = {
	PERIOD(start_ns), PERIOD(duration_ns), PERIOD(frames), PERIOD(median_ns),
	PERIOD(p95_ns),   PERIOD(p99_ns),      PERIOD(max_ns), {0},
};
static const struct json_field worst_fields[] = {
	JSON_FIELD("frame", struct worst_frame, number),
	WORST(at_ns),
	WORST(interval_ns),
	WORST(cpu_ns),
	WORST(present_ns),
	WORST(process_cores),
	WORST(other_cores),
	WORST(busiest_other),
	WORST(steal_cores),
	WORST(cpu_pressure),
	WORST(memory_pressure),
	WORST(io_pressure),
	WORST(major_faults),
	WORST(swapped_bytes),
	WORST(gpu_utilization),
	WORST(gpu_clock_hz),
	WORST(gpu_throttled),
	{0},
};

/* Puts the items as an array of objects. An empty array is left out. */
static void put_array(json_t *object, const char *key, const struct json_field *fields, const void *items,
                      size_t count, size_t size)
{
	if (count == 0)
		return;
	json_t *array = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(array,
		                      json_put_fields(json_object(), fields, (const char *)items + i * size));
	json_put(object, key, array);
}

static void put_usages(json_t *object, const char *key, const struct json_field *fields,
                       const struct usages *usages)
{
	put_array(object, key, fields, usages->items, usages->count, sizeof(*usages->items));
}

void json_put_observations(json_t *object, const struct observations *seen)
{
	json_t *processes = json_array();
	for (size_t i = 0; i < seen->process_count; i++) {
		json_t *process = json_put_fields(json_object(), process_fields, &seen->processes[i]);
		put_usages(process, "threads", thread_fields, &seen->processes[i].threads);
		put_usages(process, "gpu_engines", engine_fields, &seen->processes[i].engines);
		json_array_append_new(processes, process);
	}
	json_put(object, "processes", processes);
	put_usages(object, "other_processes", other_fields, &seen->others);
	json_put_fields(object, governor_field, seen);
	if (seen->gpu.name) {
		json_t *gpu = json_put_fields(json_object(), gpu_fields, &seen->gpu);
		json_put_strings(gpu, "throttle_reasons", &seen->gpu.throttle_reasons);
		put_usages(gpu, "other_processes", gpu_user_fields, &seen->gpu.others);
		json_put(object, "gpu", gpu);
	}
	json_put_assignments(object, "not_sampled", &seen->unavailable);
	if (seen->pictures.end_ns)
		json_put(object, "watch", json_put_fields(json_object(), watch_fields, &seen->pictures));
}

struct usage_reader {
	const struct json_field *fields;
	struct usages *into;
};

static bool get_usage(const json_t *object, void *self, struct error *error)
{
	const struct usage_reader *reader = self;
	struct usage *usage = ARRAY_APPEND(reader->into->items, reader->into->count);
	return json_get_fields(object, reader->fields, usage, error);
}

static bool get_usages(const json_t *object, const char *key, const struct json_field *fields,
                       struct usages *into, struct error *error)
{
	return json_get_each(object, key, get_usage, &(struct usage_reader){.fields = fields, .into = into},
	                     error);
}

static bool get_process(const json_t *object, void *into, struct error *error)
{
	struct observations *seen = into;
	struct process_usage *process = ARRAY_APPEND(seen->processes, seen->process_count);
	if (!json_get_fields(object, process_fields, process, error))
		return false;
	if (!get_usages(object, "threads", thread_fields, &process->threads, error))
		return false;
	return get_usages(object, "gpu_engines", engine_fields, &process->engines, error);
}

bool json_get_observations(const json_t *object, struct observations *seen, struct error *error)
{
	json_t *gpu = NULL;
	if (!json_get_each(object, "processes", get_process, seen, error))
		return false;
	if (!get_usages(object, "other_processes", other_fields, &seen->others, error))
		return false;
	if (!json_get_fields(object, governor_field, seen, error))
		return false;
	if (!json_get_nested(object, "gpu", gpu_fields, &seen->gpu, error))
		return false;
	if (!json_get_member(object, "gpu", JSON_OBJECT, &gpu, error))
		return false;
	if (!json_get_strings(gpu, "throttle_reasons", &seen->gpu.throttle_reasons, error))
		return false;
	if (!get_usages(gpu, "other_processes", gpu_user_fields, &seen->gpu.others, error))
		return false;
	if (!json_get_assignments(object, "not_sampled", &seen->unavailable, error))
		return false;
	return json_get_nested(object, "watch", watch_fields, &seen->pictures, error);
}

void json_put_pacing(json_t *object, const struct pacing *pacing)
{
	put_array(object, "windows", period_fields, pacing->windows, pacing->window_count,
	          sizeof(*pacing->windows));
	put_array(object, "worst_frames", worst_fields, pacing->worst, pacing->worst_count,
	          sizeof(*pacing->worst));
}

static bool get_period(const json_t *object, void *into, struct error *error)
{
	struct pacing *pacing = into;
	return json_get_fields(object, period_fields, ARRAY_APPEND(pacing->windows, pacing->window_count),
	                       error);
}

static bool get_worst(const json_t *object, void *into, struct error *error)
{
	struct pacing *pacing = into;
	return json_get_fields(object, worst_fields, ARRAY_APPEND(pacing->worst, pacing->worst_count), error);
}

bool json_get_pacing(const json_t *object, struct pacing *pacing, struct error *error)
{
	if (!json_get_each(object, "windows", get_period, pacing, error))
		return false;
	return json_get_each(object, "worst_frames", get_worst, pacing, error);
}
