/*
 * Samples the program's tree, the trees of --also, and the CPU time of everything that is part of the
 * measurement.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/procfs.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

/* A build that forks without end must not make run.json do so. */
enum {
	MAX_LISTED_PROCESSES = 512,
	MAX_LISTED_THREADS = 1024
};

enum group {
	GROUP_PROGRAM,
	GROUP_ALSO,
	GROUP_DISPLAY,
	GROUP_OURS,
	GROUP_COUNT
};

struct thread {
	pid_t id;
	double counts[3]; /* CPU time, and voluntary and involuntary switches */
};

struct tracked {
	pid_t pid;
	unsigned groups; /* a bit for each; 0 once it has gone */
	bool is_new;
	double start;
	double own[TREE_COUNTER_COUNT];
	double children[TREE_COUNTER_COUNT];
	struct thread *threads;
	size_t thread_count;
};

/*
 * A child's counts pass to its parent when it is waited for. That is the only trace of one that lived between
 * two samples. For the others, what was counted already is `owed`, and taken off.
 */
struct tally {
	double total[TREE_COUNTER_COUNT], passed_on[TREE_COUNTER_COUNT], owed[TREE_COUNTER_COUNT];
	double gauges[TREE_FIELD_COUNT];
};

struct processes {
	struct tracked *items;
	size_t count;
	struct tally tallies[GROUP_COUNT];
	struct gauges load; /* ends with the newest process's id */
	long newest_pid;
	double busiest_thread_ns, busiest_threads_ns; /* in this sample, and in all together */
	bool has_sampled;
};

static void *processes_open(const struct sampling *sampling, struct error *why)
{
	struct processes *self = memory_zeroed(1, sizeof(*self));
	gauges_add(&self->load, sampling->proc, "loadavg");
	return self;
}

static void track(struct processes *self, pid_t pid, unsigned groups)
{
	for (size_t i = 0; i < self->count; i++) {
		if (self->items[i].pid == pid) {
			self->items[i].groups |= groups | 1U << GROUP_OURS;
			return;
		}
	}
	self->items = memory_resize(self->items, self->count + 1, sizeof(*self->items));
	self->items[self->count++] =
		(struct tracked){.pid = pid, .groups = groups | 1U << GROUP_OURS, .is_new = true};
}

static void track_tree(struct processes *self, const char *proc, pid_t root, unsigned groups,
                       const struct pids *except)
{
	struct pids tree = {0};
	track(self, root, groups);
	process_tree_list(proc, root, &tree);
	for (size_t i = 0; i < tree.count; i++) {
		if (!except || !pids_contain(except, tree.items[i]))
			track(self, tree.items[i], groups);
	}
	pids_finish(&tree);
}

static bool anything_was_forked(struct processes *self)
{
	char line[128];
	const char *last =
		self->load.count ? strrchr(gauge_text(self->load.items, line, sizeof(line)), ' ') : NULL;
	long before = self->newest_pid;
	self->newest_pid = last ? strtol(last, NULL, 10) : 0;
	return self->newest_pid == 0 || self->newest_pid != before;
}

/* Parents come before their children, so that no child is counted both alive and passed on. */
static void find_processes(struct processes *self, const struct sampling *sampling)
{
	struct pids own = {0};
	*ARRAY_APPEND(own.items, own.count) = getpid();
	process_tree_list(sampling->proc, getpid(), &own);
	for (size_t i = 0; i < own.count; i++)
		track(self, own.items[i], 0);
	if (sampling->keeper)
		track_tree(self, sampling->proc, sampling->keeper, 1U << GROUP_PROGRAM, NULL);
	/* A compositor may be the ancestor of the terminal, and so of framelab. */
	for (size_t i = 0; sampling->also && i < sampling->also->count; i++)
		track_tree(self, sampling->proc, sampling->also->items[i], 1U << GROUP_ALSO, &own);
	pids_finish(&own);
	for (size_t i = 0; sampling->display_servers && i < sampling->display_servers->count; i++)
		track(self, sampling->display_servers->items[i], 1U << GROUP_DISPLAY);
}

static double number_after(const char *lines, const char *key)
{
	int64_t number = 0;
	return lines_find_number(lines, key, &number) ? (double)number : NAN;
}

/* /proc rounds to a hundredth of a second, which would swamp a short run. */
static double exact_cpu_ns(const char *proc, pid_t pid, double rounded_ns)
{
	clockid_t clock = 0;
	struct timespec time;
	if (strcmp(proc, "/proc") != 0)
		return rounded_ns;
	if (clock_getcpuclockid(pid, &clock) != 0)
		return rounded_ns;
	if (clock_gettime(clock, &time) != 0)
		return rounded_ns;
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static bool read_thread(const char *folder, pid_t id, char *name, double *counts)
{
	char status[4096];
	struct schedstat times;
	struct process_stat stat;
	if (!procfs_read(folder, id, "status", status, sizeof(status)))
		return false;
	if (!string_starts_with(status, "Name:\t"))
		return false;
	const char *value = status + strlen("Name:\t");
	memcpy(name, value, MIN(strcspn(value, "\n"), PROCESS_NAME_BYTES - 1));
	counts[0] = 0;
	if (procfs_read_schedstat(folder, id, &times))
		counts[0] = (double)times.running_ns;
	if (counts[0] == 0 && procfs_read_stat(folder, id, &stat))
		counts[0] = stat.cpu_ns;
	counts[1] = number_after(status, "voluntary_ctxt_switches:");
	counts[2] = number_after(status, "nonvoluntary_ctxt_switches:");
	return true;
}

/*
 * Adds to `own` what the threads did since the last look, and returns the most CPU time that one of them
 * used. With `counts_past`, new ones count from birth.
 */
static double read_threads(struct tracked *process, const char *proc, bool counts_past, double *own,
                           struct process_usage *usage)
{
	AUTO_FREE char *folder = string_format("%s/%d/task", proc, process->pid);
	struct pids ids = {0};
	size_t count = 0;
	double busiest_ns = 0;
	pids_list(folder, &ids);
	struct thread *threads = memory_zeroed(ids.count, sizeof(*threads));
	for (size_t i = 0; i < ids.count; i++) {
		char name[PROCESS_NAME_BYTES] = {0};
		struct thread *now = &threads[count];
		if (!read_thread(folder, ids.items[i], name, now->counts))
			continue;
		now->id = ids.items[i];
		count++;
		struct thread before = counts_past ? (struct thread){0} : *now;
		for (size_t old = 0; old < process->thread_count; old++) {
			if (process->threads[old].id == now->id)
				before = process->threads[old];
		}
		own[TREE_VOLUNTARY_SWITCHES] += fmax(now->counts[1] - before.counts[1], 0);
		own[TREE_INVOLUNTARY_SWITCHES] += fmax(now->counts[2] - before.counts[2], 0);
		busiest_ns = fmax(busiest_ns, now->counts[0] - before.counts[0]);
		if (usage && usage->threads.count < MAX_LISTED_THREADS)
			usages_get(&usage->threads, now->id, name)->amount +=
				fmax(now->counts[0] - before.counts[0], 0);
	}
	free(process->threads);
	process->threads = threads;
	process->thread_count = count;
	pids_finish(&ids);
	return busiest_ns;
}

/* Returns the number of descriptors. Another user's process shows neither these nor its I/O. */
static double read_files(const char *proc, pid_t pid, double *children)
{
	char lines[512];
	struct pids descriptors = {0};
	AUTO_FREE char *folder = string_format("%s/%d/fd", proc, pid);
	/* The kernel adds children's I/O to the parent's own. */
	bool is_open = procfs_read(proc, pid, "io", lines, sizeof(lines));
	children[TREE_READ_BYTES] = is_open ? number_after(lines, "read_bytes:") : NAN;
	children[TREE_WRITE_BYTES] = is_open ? number_after(lines, "write_bytes:") : NAN;
	pids_list(folder, &descriptors);
	double count = descriptors.count ? (double)descriptors.count : NAN;
	pids_finish(&descriptors);
	return count;
}

static struct process_usage *usage_of(struct observations *seen, const struct tracked *process)
{
	if (!process->is_new)
		return observations_find_process(seen, process->pid);
	if (seen->process_count == MAX_LISTED_PROCESSES)
		return NULL;
	struct process_usage *usage = ARRAY_APPEND(seen->processes, seen->process_count);
	*usage = (struct process_usage){.pid = process->pid,
	                                .is_also = !(process->groups & 1U << GROUP_PROGRAM)};
	return usage;
}

static void add_to_tallies(struct processes *self, struct tracked *process, const double *own,
                           const double *children, const double *gauges)
{
	for (size_t group = 0; group < GROUP_COUNT; group++) {
		struct tally *tally = &self->tallies[group];
		if (!(process->groups & 1U << group))
			continue;
		for (size_t i = 0; i < TREE_COUNTER_COUNT; i++) {
			tally->total[i] += fmax(own[i] - process->own[i], 0);
			tally->passed_on[i] += fmax(children[i] - process->children[i], 0);
		}
		for (size_t i = TREE_COUNTER_COUNT; i < TREE_FIELD_COUNT; i++)
			tally->gauges[i] =
				isnan(tally->gauges[i]) ? gauges[i] : tally->gauges[i] + fmax(gauges[i], 0);
	}
}

static bool read_process(struct processes *self, struct sampling *sampling, struct tracked *process)
{
	struct process_stat stat;
	if (!procfs_read_stat(sampling->proc, process->pid, &stat))
		return false;
	if (!process->is_new && stat.start != process->start)
		return false;
	bool is_keeper = process->pid == sampling->keeper;
	bool is_measured = process->groups & (1U << GROUP_PROGRAM | 1U << GROUP_ALSO) && !is_keeper;
	bool counts_past = self->has_sampled || process->groups & 1U << GROUP_PROGRAM;
	double own[TREE_COUNTER_COUNT];
	double children[TREE_COUNTER_COUNT];
	double gauges[TREE_FIELD_COUNT] = {[TREE_DESCRIPTORS] = NAN};
	memcpy(own, process->own, sizeof(own));
	memcpy(children, process->children, sizeof(children));
	children[TREE_CPU_NS] = stat.children_cpu_ns;
	children[TREE_MINOR_FAULTS] = stat.children_minor_faults;
	children[TREE_MAJOR_FAULTS] = stat.children_major_faults;
	if (!is_keeper) {
		own[TREE_CPU_NS] = exact_cpu_ns(sampling->proc, process->pid, stat.cpu_ns);
		own[TREE_MINOR_FAULTS] = stat.minor_faults;
		own[TREE_MAJOR_FAULTS] = stat.major_faults;
		gauges[TREE_RSS_BYTES] = stat.rss_bytes;
		gauges[TREE_PROCESSES] = 1;
		gauges[TREE_THREADS] = stat.threads;
	}
	struct process_usage *usage = NULL;
	if (is_measured)
		usage = usage_of(sampling->seen, process);
	if (is_measured && sampling->is_thorough) {
		double busiest_ns = read_threads(process, sampling->proc, counts_past, own, usage);
		if (process->groups & 1U << GROUP_PROGRAM)
			self->busiest_thread_ns = fmax(self->busiest_thread_ns, busiest_ns);
		gauges[TREE_DESCRIPTORS] = read_files(sampling->proc, process->pid, children);
	}
	if (process->is_new && !counts_past) {
		memcpy(process->own, own, sizeof(own));
		memcpy(process->children, children, sizeof(children));
	}
	if (usage) {
		string_replace(&usage->name, stat.name);
		usage->cpu_ns += fmax(own[TREE_CPU_NS] - process->own[TREE_CPU_NS], 0);
		usage->peak_rss_bytes = fmax(usage->peak_rss_bytes, stat.rss_bytes);
	}
	add_to_tallies(self, process, own, children, gauges);
	for (size_t i = 0; i < TREE_COUNTER_COUNT; i++) {
		process->own[i] = fmax(process->own[i], own[i]);
		process->children[i] = fmax(process->children[i], children[i]);
	}
	process->start = stat.start;
	process->is_new = false;
	*ARRAY_APPEND(sampling->ours.items, sampling->ours.count) = process->pid;
	if (is_measured)
		*ARRAY_APPEND(sampling->measured.items, sampling->measured.count) = process->pid;
	return true;
}

static void account_for_exit(struct processes *self, struct tracked *process)
{
	for (size_t group = 0; group < GROUP_COUNT; group++) {
		for (size_t i = 0; process->groups & 1U << group && i < TREE_COUNTER_COUNT; i++)
			self->tallies[group].owed[i] += process->own[i] + fmax(process->children[i], 0);
	}
	free(process->threads);
}

static void settle(struct tally *tally)
{
	for (size_t i = 0; i < TREE_COUNTER_COUNT; i++) {
		double repaid = fmin(tally->owed[i], tally->passed_on[i]);
		tally->total[i] += tally->passed_on[i] - repaid;
		tally->owed[i] -= repaid;
		tally->passed_on[i] = 0;
	}
}

static void write_tree(const struct tally *tally, bool is_thorough, double *into)
{
	bool shows_files = !isnan(tally->gauges[TREE_DESCRIPTORS]);
	for (size_t i = 0; i < TREE_FIELD_COUNT; i++) {
		bool is_io = i == TREE_READ_BYTES || i == TREE_WRITE_BYTES;
		bool is_switch = i == TREE_VOLUNTARY_SWITCHES || i == TREE_INVOLUNTARY_SWITCHES;
		if ((!is_io || shows_files) && (!is_switch || is_thorough))
			into[i] = i < TREE_COUNTER_COUNT ? tally->total[i] : tally->gauges[i];
	}
}

static void processes_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct processes *self = state;
	double our_cpu_ns = self->tallies[GROUP_OURS].total[TREE_CPU_NS];
	size_t kept = 0;
	self->busiest_thread_ns = 0;
	if (anything_was_forked(self))
		find_processes(self, sampling);
	pids_finish(&sampling->ours);
	pids_finish(&sampling->measured);
	for (size_t group = 0; group < GROUP_COUNT; group++) {
		for (size_t i = 0; i < TREE_FIELD_COUNT; i++)
			self->tallies[group].gauges[i] = NAN;
	}
	for (size_t i = 0; i < self->count; i++) {
		if (read_process(self, sampling, &self->items[i]))
			self->items[kept++] = self->items[i];
		else
			account_for_exit(self, &self->items[i]);
	}
	self->count = kept;
	for (size_t group = 0; group < GROUP_COUNT; group++)
		settle(&self->tallies[group]);
	if (sampling->keeper)
		write_tree(&self->tallies[GROUP_PROGRAM], sampling->is_thorough,
		           into->values + FIELD_PROCESS);
	self->busiest_threads_ns += self->busiest_thread_ns;
	if (sampling->keeper && sampling->is_thorough)
		into->values[FIELD_BUSIEST_THREAD_NS] = self->busiest_threads_ns;
	if (sampling->also && sampling->also->count > 0)
		write_tree(&self->tallies[GROUP_ALSO], sampling->is_thorough, into->values + FIELD_ALSO);
	if (sampling->display_servers && sampling->display_servers->count > 0)
		into->values[FIELD_DISPLAY_CPU_NS] = self->tallies[GROUP_DISPLAY].total[TREE_CPU_NS];
	sampling->our_cpu_ns = self->tallies[GROUP_OURS].total[TREE_CPU_NS] - our_cpu_ns;
	self->has_sampled = true;
}

static void processes_close(void *state)
{
	struct processes *self = state;
	for (size_t i = 0; i < self->count; i++)
		free(self->items[i].threads);
	free(self->items);
	gauges_finish(&self->load);
	free(self);
}

const struct sample_source processes_source = {
	.name = "processes",
	.provides = "CPU by process and thread, memory, faults, switches, I/O",
	.open = processes_open,
	.read = processes_read,
	.close = processes_close,
};
