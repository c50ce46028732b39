#include "model/samples.h"

#include <math.h>
#include <string.h>

#include "base/long_array.h"
#include "base/memory.h"
#include "base/search.h"

/* clang-format off */
#define TREE_NAMES(tree) \
	tree "cpu_ns", tree "minor_faults", tree "major_faults", tree "read_bytes", tree "write_bytes", \
	tree "voluntary_switches", tree "involuntary_switches", tree "rss_bytes", tree "processes", tree "threads", \
	tree "descriptors"
/* clang-format on */

const char *const sample_field_names[FIELD_COUNT] = {
	TREE_NAMES("process_"),
	TREE_NAMES("also_"),
	[FIELD_RUNNING_NS] = "running_ns",
	[FIELD_DISPLAY_CPU_NS] = "display_cpu_ns",
	[FIELD_HOST_LOAD] = "host_load",
	[FIELD_BUSIEST_THREAD_NS] = "process_busiest_thread_ns",
	[FIELD_HOST_BUSY_NS] = "host_busy_ns",
	[FIELD_HOST_OTHER_NS] = "host_other_ns",
	[FIELD_HOST_STEAL_NS] = "host_steal_ns",
	[FIELD_HOST_CPU_PRESSURE_NS] = "host_cpu_pressure_ns",
	[FIELD_HOST_MEMORY_PRESSURE_NS] = "host_memory_pressure_ns",
	[FIELD_HOST_IO_PRESSURE_NS] = "host_io_pressure_ns",
	[FIELD_HOST_SWAPPED_BYTES] = "host_swapped_bytes",
	[FIELD_HOST_AVAILABLE_BYTES] = "host_available_bytes",
	[FIELD_HOST_CLOCK_HZ] = "host_clock_hz",
	[FIELD_HOST_TEMPERATURE_C] = "host_temperature_c",
	[FIELD_HOST_THROTTLE_EVENTS] = "host_throttle_events",
	[FIELD_HOST_COOLING] = "host_cooling",
	[FIELD_HOST_QUOTA_WAIT_NS] = "host_quota_wait_ns",
	[FIELD_HOST_ENERGY_J] = "host_energy_j",
	[FIELD_HOST_ON_BATTERY] = "host_on_battery",
	[FIELD_HOST_FREE_DISK_BYTES] = "host_free_disk_bytes",
	[FIELD_OTHER_FRAMELAB_PID] = "other_framelab_pid",
	[FIELD_GPU_UTILIZATION] = "gpu_utilization",
	[FIELD_GPU_BUSY_NS] = "gpu_busy_ns",
	[FIELD_GPU_MEMORY_BYTES] = "gpu_memory_bytes",
	[FIELD_GPU_PROCESS_MEMORY_BYTES] = "gpu_process_memory_bytes",
	[FIELD_GPU_POWER_W] = "gpu_power_w",
	[FIELD_GPU_ENERGY_J] = "gpu_energy_j",
	[FIELD_GPU_TOP_CLOCK_HZ] = "gpu_top_clock_hz",
	[FIELD_GPU_CLOCK_HZ] = "gpu_clock_hz",
	[FIELD_GPU_MEMORY_CLOCK_HZ] = "gpu_memory_clock_hz",
	[FIELD_GPU_TEMPERATURE_C] = "gpu_temperature_c",
	[FIELD_GPU_THROTTLED] = "gpu_throttled",
	[FIELD_GPU_LOST] = "gpu_lost",
	[FIELD_DISPLAY_OFF] = "display_off",
	[FIELD_WINDOW_HIDDEN] = "window_hidden",
	[FIELD_WINDOW_FOCUSED] = "window_focused",
	[FIELD_WINDOW_NOT_FULLSCREEN] = "window_not_fullscreen",
	[FIELD_WINDOW_BLACK] = "window_black",
	[FIELD_WINDOW_WIDTH] = "window_width",
	[FIELD_WINDOW_HEIGHT] = "window_height",
};

const char *tree_field_name(enum tree_field field)
{
	return sample_field_names[FIELD_ALSO + field] + strlen("also_");
}

struct sample *samples_add(struct samples *samples, int64_t time_ns)
{
	struct sample *sample = LONG_ARRAY_APPEND(samples->items, samples->count);
	sample->time_ns = time_ns;
	for (size_t i = 0; i < FIELD_COUNT; i++)
		sample->values[i] = NAN;
	return sample;
}

/* Returns how many samples were taken before that time, or also at it. */
static size_t count_before(const struct samples *samples, int64_t time_ns, bool or_at)
{
	return COUNT_UP_TO(samples->items, samples->count, time_ns,
	                   or_at ? time_ns : MAX(time_ns, INT64_MIN + 1) - 1);
}

struct span samples_between(const struct samples *samples, int64_t from_ns, int64_t to_ns)
{
	size_t first = count_before(samples, from_ns, false);
	size_t end = count_before(samples, to_ns, true);
	return first < end ? (struct span){.items = samples->items + first, .count = end - first}
	                   : (struct span){0};
}

struct span samples_around(const struct samples *samples, int64_t from_ns, int64_t to_ns, size_t field)
{
	if (samples->count == 0)
		return (struct span){0};
	size_t first = MAX(count_before(samples, from_ns, true), 1) - 1;
	size_t last = MAX(MIN(count_before(samples, to_ns, false), samples->count - 1), first);
	while (first > 0 && isnan(samples->items[first].values[field]))
		first--;
	while (last + 1 < samples->count && isnan(samples->items[last].values[field]))
		last++;
	return span_trim((struct span){.items = samples->items + first, .count = last + 1 - first}, field);
}

struct span span_trim(struct span span, size_t field)
{
	while (span.count > 0 && isnan(span.items[span.count - 1].values[field]))
		span.count--;
	while (span.count > 0 && isnan(span.items[0].values[field]))
		span = (struct span){.items = span.items + 1, .count = span.count - 1};
	return span;
}

double span_change(struct span span, size_t field)
{
	span = span_trim(span, field);
	return span.count < 2
	               ? NAN
	               : fmax(span.items[span.count - 1].values[field] - span.items[0].values[field], 0);
}

double span_rate(struct span span, size_t field)
{
	span = span_trim(span, field);
	int64_t ns = span.count < 2 ? 0 : span.items[span.count - 1].time_ns - span.items[0].time_ns;
	return ns > 0 ? span_change(span, field) / (double)ns : NAN;
}

size_t span_count(struct span span, size_t field)
{
	size_t count = 0;
	for (size_t i = 0; i < span.count; i++)
		count += !isnan(span.items[i].values[field]);
	return count;
}

double span_mean(struct span span, size_t field)
{
	double sum = 0;
	size_t count = span_count(span, field);
	for (size_t i = 0; i < span.count; i++)
		sum += isnan(span.items[i].values[field]) ? 0 : span.items[i].values[field];
	return count ? sum / (double)count : NAN;
}

static double span_extreme(struct span span, size_t field, double (*pick)(double, double))
{
	double extreme = NAN;
	for (size_t i = 0; i < span.count; i++)
		extreme = pick(extreme, span.items[i].values[field]);
	return extreme;
}

double span_max(struct span span, size_t field)
{
	return span_extreme(span, field, fmax);
}

double span_min(struct span span, size_t field)
{
	return span_extreme(span, field, fmin);
}

void samples_finish(struct samples *samples)
{
	long_array_destroy(samples->items);
	*samples = (struct samples){0};
}
