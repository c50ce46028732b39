#include "backend/local/sample_tracks.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"

struct gauge_track {
	size_t field;
	const char *name;
	double per_second; /* 0 for a reading; for a counter, what turns its rate into the unit */
};

static const struct gauge_track gauge_tracks[] = {
	{FIELD_PROCESS + TREE_CPU_NS, "process/cpu_cores", 1e-9},
	{FIELD_PROCESS + TREE_RSS_BYTES, "process/rss_bytes"},
	{FIELD_PROCESS + TREE_MAJOR_FAULTS, "process/major_faults_per_s", 1},
	{FIELD_PROCESS + TREE_THREADS, "process/threads"},
	{FIELD_PROCESS + TREE_DESCRIPTORS, "process/descriptors"},
	{FIELD_ALSO + TREE_CPU_NS, "also/cpu_cores", 1e-9},
	{FIELD_ALSO + TREE_RSS_BYTES, "also/rss_bytes"},
	{FIELD_HOST_OTHER_NS, "host/other_cpu_cores", 1e-9},
	{FIELD_HOST_STEAL_NS, "host/steal_cores", 1e-9},
	{FIELD_HOST_CPU_PRESSURE_NS, "host/cpu_pressure_share", 1e-9},
	{FIELD_HOST_MEMORY_PRESSURE_NS, "host/memory_pressure_share", 1e-9},
	{FIELD_HOST_IO_PRESSURE_NS, "host/io_pressure_share", 1e-9},
	{FIELD_HOST_AVAILABLE_BYTES, "host/available_bytes"},
	{FIELD_HOST_CLOCK_HZ, "host/clock_hz"},
	{FIELD_HOST_TEMPERATURE_C, "host/temperature_c"},
	{FIELD_HOST_ENERGY_J, "host/power_w", 1},
	{FIELD_GPU_UTILIZATION, "gpu/utilization_share"},
	{FIELD_GPU_BUSY_NS, "gpu/busy_share", 1e-9},
	{FIELD_GPU_MEMORY_BYTES, "gpu/memory_bytes"},
	{FIELD_GPU_PROCESS_MEMORY_BYTES, "gpu/process_memory_bytes"},
	{FIELD_GPU_POWER_W, "gpu/power_w"},
	{FIELD_GPU_CLOCK_HZ, "gpu/clock_hz"},
	{FIELD_GPU_MEMORY_CLOCK_HZ, "gpu/memory_clock_hz"},
	{FIELD_GPU_TEMPERATURE_C, "gpu/temperature_c"},
};

static void add_gauge(struct timeline *timeline, const struct samples *samples,
                      const struct gauge_track *gauge)
{
	struct trace *trace = &timeline->trace;
	const struct sample *last = NULL;
	/* The program's own work happens only while it runs. */
	bool is_programs = gauge->field < FIELD_ALSO || gauge->field == FIELD_GPU_BUSY_NS;
	for (size_t i = 0; i < samples->count; i++) {
		const struct sample *sample = &samples->items[i];
		double value = sample->values[gauge->field];
		if (isnan(value))
			continue;
		const struct sample *from = gauge->per_second != 0 ? last : sample;
		last = sample;
		if (from && from != sample) {
			double ns = (double)(sample->time_ns - from->time_ns);
			if (is_programs)
				ns = sample->values[FIELD_RUNNING_NS] - from->values[FIELD_RUNNING_NS];
			value = fmax(value - from->values[gauge->field], 0) * gauge->per_second * 1e9 / ns;
		}
		if (!from || !isfinite(value))
			continue;
		uint32_t track = trace_named_track(trace, TRACK_COUNTER, TRACE_NONE,
		                                   names_add_string(&trace->names, gauge->name));
		track_add_value(&trace->tracks[track], timeline_time_ns(timeline, from->time_ns), value);
	}
}

static void name_from_samples(struct trace *trace, const struct observations *seen)
{
	for (size_t i = 0; i < trace->thread_count; i++) {
		struct trace_thread *thread = &trace->threads[i];
		if (thread->process == TRACE_NONE)
			continue;
		struct trace_process *process = &trace->processes[thread->process];
		const struct process_usage *usage = observations_find_process(seen, (int)process->pid);
		if (!usage)
			continue;
		if (!process->name)
			process->name = names_add_string(&trace->names, usage->name);
		for (size_t t = 0; !thread->name && t < usage->threads.count; t++) {
			if (usage->threads.items[t].id == thread->tid)
				thread->name = names_add_string(&trace->names, usage->threads.items[t].name);
		}
	}
}

void sample_tracks_add(struct timeline *timeline)
{
	struct trace *trace = &timeline->trace;
	const struct recording *recording = timeline->program->recording;
	for (size_t i = 0; i < recording->streams.count; i++) {
		const struct stream *stream = &recording->streams.items[i];
		uint32_t process = trace_process(trace, stream->pid);
		if (stream->executable && !trace->processes[process].name)
			trace->processes[process].name =
				names_add_string(&trace->names, path_name(stream->executable));
	}
	name_from_samples(trace, &recording->seen);
	for (size_t i = 0; i < ARRAY_LENGTH(gauge_tracks); i++)
		add_gauge(timeline, &recording->seen.samples, &gauge_tracks[i]);
}
