/* Reads how the host's CPU time was spent. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "host/procfs.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

struct cpu {
	struct gauges stat;
	struct cpu_times last;
	int64_t last_time_ns;
	double cpu_count; /* 0 where the file is not this machine's */
	double our_ns;    /* since the last line that could be read */
	double busy_ns, other_ns, steal_ns;
};

static void *cpu_open(const struct sampling *sampling, struct error *why)
{
	struct gauges stat = {0};
	if (!gauges_add(&stat, sampling->root, "proc/stat")) {
		error_set(why, ERROR_SYSTEM, "/proc/stat cannot be read");
		error_hint(why, "mount procfs without subset=pid");
		return NULL;
	}
	struct cpu *self = memory_zeroed(1, sizeof(*self));
	self->stat = stat;
	self->cpu_count = *sampling->root ? 0 : (double)sysconf(_SC_NPROCESSORS_ONLN);
	return self;
}

/*
 * Busy time is counted at timer ticks, with which a paced program can fall in step; idle time is exact on
 * most kernels. The smaller of the two answers accuses nobody falsely. Interrupts are mostly the program's
 * own doing.
 */
static double busy_ns_of(const struct cpu *self, const double *spent_ns, double elapsed_ns)
{
	double ticked_ns = spent_ns[CPU_USER] + spent_ns[CPU_NICE] + spent_ns[CPU_SYSTEM];
	double left_ns = elapsed_ns * self->cpu_count;
	for (size_t i = CPU_IDLE; i < CPU_STATE_COUNT; i++)
		left_ns -= spent_ns[i];
	return self->cpu_count > 0 ? fmin(ticked_ns, left_ns) : ticked_ns;
}

static void cpu_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct cpu *self = state;
	char line[256];
	struct cpu_times now;
	double spent_ns[CPU_STATE_COUNT];
	self->our_ns += sampling->our_cpu_ns;
	if (!procfs_parse_cpu_times(gauge_text(self->stat.items, line, sizeof(line)), &now))
		return;
	for (size_t i = 0; i < CPU_STATE_COUNT; i++)
		spent_ns[i] = now.ns[i] - self->last.ns[i];
	self->last = now;
	if (self->last_time_ns) {
		double busy_ns = busy_ns_of(self, spent_ns, (double)(into->time_ns - self->last_time_ns));
		self->busy_ns += busy_ns;
		/* Rounding can make this fall a little. Holding it up would turn the rounding into load. */
		self->other_ns += busy_ns - self->our_ns;
		self->steal_ns += fmax(spent_ns[CPU_STEAL], 0);
	}
	self->our_ns = 0;
	self->last_time_ns = into->time_ns;
	into->values[FIELD_HOST_BUSY_NS] = self->busy_ns;
	into->values[FIELD_HOST_OTHER_NS] = self->other_ns;
	into->values[FIELD_HOST_STEAL_NS] = self->steal_ns;
}

static void cpu_close(void *state)
{
	gauges_finish(&((struct cpu *)state)->stat);
	free(state);
}

const struct sample_source cpu_source = {.name = "cpu",
                                         .provides = "CPU used by others, steal",
                                         .open = cpu_open,
                                         .read = cpu_read,
                                         .close = cpu_close};
