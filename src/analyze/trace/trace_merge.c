#include "analyze/trace/trace_merge.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

/* The wall clock is adjusted, and read coarsely by some tracers; two boots differ by far more. */
#define SAME_BOOT_NS (2 * SECOND_NS)
/* Above the kernel's ids, and round, so that the old id can still be read. */
#define RENUMBERING_STEP 10000000

static bool offset_by(const struct trace *first, const struct trace *other, enum trace_clock clock,
                      int64_t *offset_ns)
{
	*offset_ns = other->clock_offsets_ns[clock] - first->clock_offsets_ns[clock];
	return first->knows_clock[clock] && other->knows_clock[clock] && trace_time_is_sane(*offset_ns);
}

/*
 * A clock that counts from boot is preferred, unless the wall clocks show that the traces are of different
 * boots. The wall clock is then used, and process ids are not taken to mean the same in both.
 */
bool trace_align(const struct trace *first, const struct trace *other, struct alignment *alignment)
{
	static const enum trace_clock since_boot[] = {TRACE_CLOCK_BOOTTIME, TRACE_CLOCK_MONOTONIC};
	int64_t by_wall_ns = 0;
	bool has_wall = offset_by(first, other, TRACE_CLOCK_REALTIME, &by_wall_ns);
	/* Traces on one clock need no snapshot, which would only add its own error. */
	bool are_monotonic = first->clock == TRACE_CLOCK_MONOTONIC && other->clock == first->clock;
	for (size_t i = are_monotonic ? 1 : 0; i < ARRAY_LENGTH(since_boot); i++) {
		*alignment = (struct alignment){.clock = since_boot[i], .is_same_boot = true};
		if (!offset_by(first, other, since_boot[i], &alignment->offset_ns))
			continue;
		if (!has_wall || llabs(alignment->offset_ns - by_wall_ns) < SAME_BOOT_NS)
			return true;
	}
	*alignment = (struct alignment){.clock = TRACE_CLOCK_REALTIME, .offset_ns = by_wall_ns};
	return has_wall;
}

static bool can_shift(const struct trace *trace, int64_t offset_ns)
{
	int64_t end_ns = 0;
	if (!trace_time_is_sane(offset_ns) || !trace_time_is_sane(trace->start_ns + offset_ns))
		return false;
	if (__builtin_add_overflow(trace->end_ns, offset_ns, &end_ns))
		return false;
	return trace_time_is_sane(end_ns);
}

struct merging {
	struct trace *into;
	const struct trace *from;
	uint32_t *processes, *threads; /* by index in `from` */
	int64_t offset_ns;
};

static uint32_t copy_name(const struct merging *merging, uint32_t name)
{
	return names_add_string(&merging->into->names, trace_name(merging->from, name));
}

static void merge_owners(struct merging *merging, struct alignment *alignment)
{
	struct trace *into = merging->into;
	for (size_t i = 0; i < merging->from->process_count; i++) {
		const struct trace_process *process = &merging->from->processes[i];
		uint64_t pid = (uint64_t)process->pid;
		while (!alignment->is_same_boot && map_get(&into->process_index, pid) != MAP_ABSENT)
			pid += RENUMBERING_STEP;
		alignment->renumbered += pid != (uint64_t)process->pid;
		merging->processes[i] = trace_process(into, (int64_t)pid);
		if (process->name)
			into->processes[merging->processes[i]].name = copy_name(merging, process->name);
	}
	for (size_t i = 0; i < merging->from->thread_count; i++) {
		const struct trace_thread *thread = &merging->from->threads[i];
		if (thread->process == TRACE_NONE) {
			merging->threads[i] = trace_add_thread(into, TRACE_NONE, thread->tid);
		} else {
			uint64_t pid = (uint64_t)into->processes[merging->processes[thread->process]].pid;
			/* Viewers take a thread's id to be unique, whatever its process. */
			uint64_t step = pid - (uint64_t)merging->from->processes[thread->process].pid;
			merging->threads[i] =
				trace_thread(into, (int64_t)pid, (int64_t)((uint64_t)thread->tid + step));
		}
		if (thread->name)
			into->threads[merging->threads[i]].name = copy_name(merging, thread->name);
	}
}

static void merge_track(const struct merging *merging, const struct track *from)
{
	struct trace *into = merging->into;
	uint32_t thread = from->thread == TRACE_NONE ? TRACE_NONE : merging->threads[from->thread];
	uint32_t index = 0;
	if (from->kind == TRACK_THREAD) {
		index = trace_thread_track(into, thread);
	} else {
		uint32_t process =
			from->process == TRACE_NONE ? TRACE_NONE : merging->processes[from->process];
		index = trace_add_track(into, from->kind, process, copy_name(merging, from->name));
	}
	struct track *track = &into->tracks[index];
	uint32_t group = 0;
	track->thread = thread;
	for (size_t i = 0; i < from->count; i++) {
		int64_t start_ns = from->start_ns[i] + merging->offset_ns;
		if (from->kind == TRACK_COUNTER) {
			track_add_value(track, start_ns, from->values[i]);
			continue;
		}
		group += from->kind == TRACK_ASYNC && from->parents[i] == SLICE_FIRST;
		struct slice slice = {
			.start_ns = start_ns, .duration_ns = from->duration_ns[i], .group = group};
		if (from->details) {
			const char *detail = names_text(&merging->from->details, from->details[i]);
			slice.detail = names_add_string(&into->details, detail);
		}
		slice.name = copy_name(merging, from->names[i]);
		track_add_slice(track, &slice);
	}
}

bool trace_merge(struct trace *into, const struct trace *from, struct alignment *alignment)
{
	if (!can_shift(from, alignment->offset_ns))
		return false;
	AUTO_FREE uint32_t *processes = memory_zeroed(from->process_count, sizeof(*processes));
	AUTO_FREE uint32_t *threads = memory_zeroed(from->thread_count, sizeof(*threads));
	struct merging merging = {.into = into,
	                          .from = from,
	                          .processes = processes,
	                          .threads = threads,
	                          .offset_ns = alignment->offset_ns};
	for (size_t clock = 0; !into->format && clock < TRACE_CLOCK_COUNT; clock++) {
		if (from->knows_clock[clock])
			trace_set_clock(into, clock, from->clock_offsets_ns[clock] - alignment->offset_ns);
	}
	if (!into->format && alignment->offset_ns == 0)
		into->clock = from->clock;
	into->format = "merged";
	merge_owners(&merging, alignment);
	for (size_t t = 0; t < from->track_count; t++)
		merge_track(&merging, &from->tracks[t]);
	return true;
}

bool trace_shift(struct trace *trace, int64_t offset_ns)
{
	if (!can_shift(trace, offset_ns))
		return false;
	for (size_t t = 0; t < trace->track_count; t++) {
		for (size_t i = 0; i < trace->tracks[t].count; i++)
			trace->tracks[t].start_ns[i] += offset_ns;
	}
	for (size_t clock = 0; clock < TRACE_CLOCK_COUNT; clock++)
		trace->clock_offsets_ns[clock] -= offset_ns;
	trace->clock = TRACE_CLOCK_UNKNOWN;
	trace->start_ns += offset_ns;
	trace->end_ns += offset_ns;
	return true;
}
