#include "analyze/probes/profile_figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/probes/wait_chain.h"
#include "base/escape.h"
#include "base/memory.h"

struct function_time {
	double self_ns, total_ns, presenting_ns, hitch_ns;
	size_t last_stack; /* plus one, so that a recursion counts once */
};

static char *thread_name(const struct profile *profile, int32_t tid)
{
	const struct profiled_thread *thread = profile_find_thread(profile, tid);
	return escape_utf8(thread && thread->name[0] ? thread->name : "thread");
}

static void add_totals(const struct profile *profile, const double *by_stack, struct function_time *times)
{
	for (size_t stack = 0; stack < profile->stack_count; stack++) {
		if (!(by_stack[stack] > 0))
			continue;
		AUTO_FREE char *folded =
			string_copy(names_text(&profile->names, profile->stacks[stack].folded));
		for (char *rest = folded, *name; (name = strsep(&rest, ";"));) {
			uint32_t number = names_find(&profile->names, name);
			if (number == MAP_ABSENT || times[number].last_stack == stack + 1)
				continue;
			times[number].total_ns += by_stack[stack];
			times[number].last_stack = stack + 1;
		}
	}
}

void profile_measure_functions(const struct profile *profile, const struct measured *measured)
{
	AUTO_FREE struct function_time *times = memory_zeroed(names_count(&profile->names), sizeof(*times));
	AUTO_FREE double *by_stack = memory_zeroed(profile->stack_count, sizeof(*by_stack));
	double frames = measured->frames;
	double hitches = (double)measured->hitch_count;
	double all_ns = 0;
	for (size_t i = 0; i < profile->running.count; i++) {
		const struct stack_sample *sample = &profile->running.items[i];
		struct function_time *time = &times[profile->stacks[sample->stack].leaf];
		size_t frame = measured_at_time(measured, sample->time_ns);
		double ns = (double)sample->weight_ns;
		if (frame == NOT_MEASURED)
			continue;
		all_ns += ns;
		by_stack[sample->stack] += ns;
		time->self_ns += ns;
		time->presenting_ns += sample->tid == measured->presenter ? ns : 0;
		time->hitch_ns += measured->is_hitch[frame] ? ns : 0;
	}
	add_totals(profile, by_stack, times);
	for (uint32_t name = 1; name < names_count(&profile->names); name++) {
		const struct function_time *time = &times[name];
		const char *text = names_text(&profile->names, name);
		if (time->total_ns > 0)
			rankings_add(measured->rankings, RANKING_FUNCTIONS, text,
			             (double[]){time->self_ns / frames, time->total_ns / frames,
			                        time->presenting_ns / frames, time->self_ns / all_ns},
			             NULL);
		double normal_ns = (time->self_ns - time->hitch_ns) / (frames - hitches);
		if (hitches > 0 && time->hitch_ns / hitches > normal_ns)
			rankings_add(measured->rankings, RANKING_HITCH_FUNCTIONS, text,
			             (double[]){time->hitch_ns / hitches - normal_ns,
			                        time->hitch_ns / hitches, normal_ns},
			             NULL);
	}
	measured_add_ranked(measured, RANKING_FUNCTIONS, "self_per_frame_ns", "function",
	                    "self_per_frame_ns");
}

/* Finds the thread's first and last readings among the measured frames. Returns false without two. */
static bool find_readings(const struct profiled_thread *thread, const struct measured *measured,
                          struct thread_reading ends[2])
{
	size_t count = 0;
	for (size_t i = 0; i < thread->reading_count; i++) {
		if (thread->readings[i].time_ns >= measured->from_ns &&
		    thread->readings[i].time_ns <= measured->to_ns)
			ends[count++ > 0] = thread->readings[i];
	}
	return count >= 2;
}

void profile_measure_threads(const struct profile *profile, const struct measured *measured)
{
	static const char *const figures[] = {"running_per_frame_ns", "runnable_per_frame_ns",
	                                      "blocked_per_frame_ns"};
	const struct profiled_thread *upstream = wait_chain_find_upstream(profile, measured);
	struct thread_reading ends[2];
	int64_t span_ns = 0;
	for (size_t i = 0; i < profile->thread_count; i++) {
		if (find_readings(&profile->threads[i], measured, ends))
			span_ns = MAX(span_ns, ends[1].time_ns - ends[0].time_ns);
	}
	double frames = measured->frames * (double)span_ns / (double)(measured->to_ns - measured->from_ns);
	for (size_t i = 0; i < profile->thread_count; i++) {
		const struct profiled_thread *thread = &profile->threads[i];
		bool presents = thread->tid == measured->presenter;
		if (!find_readings(thread, measured, ends))
			continue;
		double row[] = {(double)(ends[1].running_ns - ends[0].running_ns) / frames,
		                (double)(ends[1].runnable_ns - ends[0].runnable_ns) / frames, 0, thread->tid};
		AUTO_FREE char *name = thread_name(profile, thread->tid);
		row[2] = fmax((double)(ends[1].time_ns - ends[0].time_ns) / frames - row[0] - row[1], 0);
		const char *role = thread == upstream ? ROLE_UPSTREAM : NULL;
		rankings_add(measured->rankings, RANKING_THREADS, name, row,
		             (const char *const[]){presents ? ROLE_PRESENTS : role});
		for (size_t f = 0; presents && f < ARRAY_LENGTH(figures); f++)
			metrics_set_under(measured->metrics, "sched/", figures[f], row[f]);
	}
	for (size_t f = 0; f < ARRAY_LENGTH(figures); f++)
		measured_add_ranked(measured, RANKING_THREADS, figures[f], "thread", figures[f]);
}

struct group {
	uint32_t example;
	double count, ns;
};

static struct group *group_of(struct map *index, struct group **groups, uint64_t key, uint32_t example)
{
	size_t count = index->count;
	uint32_t place = map_number(index, key);
	if (place == count)
		*ARRAY_APPEND(*groups, count) = (struct group){.example = example};
	return &(*groups)[place];
}

/* Other threads are mostly blocked because they have nothing to do. The folded stacks have those too. */
void profile_measure_waits(const struct profile *profile, const struct measured *measured)
{
	struct map index = {0};
	AUTO_FREE struct group *groups = NULL;
	const struct names *names = &profile->names;
	rankings_open(measured->rankings, RANKING_WAITS);
	for (size_t i = 0; i < profile->blocked.count; i++) {
		const struct stack_sample *sample = &profile->blocked.items[i];
		const struct stack *stack = &profile->stacks[sample->stack];
		if (sample->tid != measured->presenter ||
		    measured_at_time(measured, sample->time_ns) == NOT_MEASURED)
			continue;
		struct group *group = group_of(&index, &groups, (uint64_t)stack->site << 32 | stack->location,
		                               sample->stack);
		group->count++;
		group->ns += (double)sample->weight_ns;
	}
	for (size_t i = 0; groups && i < index.count; i++) {
		const struct stack *stack = &profile->stacks[groups[i].example];
		rankings_add(measured->rankings, RANKING_WAITS, names_text(names, stack->site),
		             (double[]){groups[i].ns / measured->frames, groups[i].count / measured->frames},
		             (const char *const[]){names_text(names, stack->callee),
		                                   names_text(names, stack->location)});
	}
	map_finish(&index);
}

void profile_measure_wakes(const struct profile *profile, const struct measured *measured)
{
	struct map index = {0};
	AUTO_FREE struct group *groups = NULL;
	rankings_open(measured->rankings, RANKING_WAKERS);
	for (size_t i = 0; i < profile->wake_count; i++) {
		const struct wake *wake = &profile->wakes[i];
		if (measured_at_time(measured, wake->time_ns) == NOT_MEASURED)
			continue;
		uint64_t key = (uint64_t)wake->waker << 32 | (uint32_t)wake->woken;
		group_of(&index, &groups, key, (uint32_t)i)->count++;
	}
	for (size_t i = 0; groups && i < index.count; i++) {
		const struct wake *wake = &profile->wakes[groups[i].example];
		AUTO_FREE char *waker = thread_name(profile, wake->waker);
		AUTO_FREE char *woken = thread_name(profile, wake->woken);
		rankings_add(measured->rankings, RANKING_WAKERS, waker,
		             (double[]){groups[i].count / measured->frames}, (const char *const[]){woken});
	}
	map_finish(&index);
}

void profile_fold(const struct profile *profile, const struct stack_samples *samples,
                  const struct measured *measured, struct text *into)
{
	struct map index = {0};
	AUTO_FREE struct group *groups = NULL;
	for (size_t i = 0; i < samples->count; i++) {
		const struct stack_sample *sample = &samples->items[i];
		if (measured->stream && measured_at_time(measured, sample->time_ns) == NOT_MEASURED)
			continue;
		uint64_t key = (uint64_t)sample->tid << 32 | profile->stacks[sample->stack].folded;
		group_of(&index, &groups, key, (uint32_t)i)->ns += (double)sample->weight_ns;
	}
	for (size_t i = 0; groups && i < index.count; i++) {
		const struct stack_sample *sample = &samples->items[groups[i].example];
		AUTO_FREE char *thread = thread_name(profile, sample->tid);
		for (char *at = thread; (at = strpbrk(at, ";\r\n"));)
			*at = ' ';
		text_printf(into, "%s;%s %.0f\n", thread,
		            names_text(&profile->names, profile->stacks[sample->stack].folded), groups[i].ns);
	}
	map_finish(&index);
}
