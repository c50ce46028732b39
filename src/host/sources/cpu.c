/* Reads how the host's CPU time was spent. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

enum column {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IO_WAIT,
	IRQ,
	SOFT_IRQ,
	STEAL,
	COLUMN_COUNT
};

struct cpu {
	struct gauges stat;
	double last_ns[COLUMN_COUNT];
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
	double ticked_ns = spent_ns[USER] + spent_ns[NICE] + spent_ns[SYSTEM];
	double left_ns = elapsed_ns * self->cpu_count;
	for (size_t i = IDLE; i < COLUMN_COUNT; i++)
		left_ns -= spent_ns[i];
	return self->cpu_count > 0 ? fmin(ticked_ns, left_ns) : ticked_ns;
}

static void cpu_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct cpu *self = state;
	char line[256];
	char *cursor = line + strlen("cpu");
	double spent_ns[COLUMN_COUNT];
	self->our_ns += sampling->our_cpu_ns;
	if (!string_starts_with(gauge_text(self->stat.items, line, sizeof(line)), "cpu "))
		return;
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		double now_ns = strtod(cursor, &cursor) * 1e9 / (double)sysconf(_SC_CLK_TCK);
		spent_ns[i] = now_ns - self->last_ns[i];
		self->last_ns[i] = now_ns;
	}
	if (self->last_time_ns) {
		double busy_ns = busy_ns_of(self, spent_ns, (double)(into->time_ns - self->last_time_ns));
		self->busy_ns += busy_ns;
		/* Rounding can make this fall a little. Holding it up would turn the rounding into load. */
		self->other_ns += busy_ns - self->our_ns;
		self->steal_ns += fmax(spent_ns[STEAL], 0);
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
