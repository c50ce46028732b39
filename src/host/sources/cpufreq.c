/* Reads the CPU's clock and governor. */
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

static void *cpufreq_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	gauges_add(&gauges, sampling->root, "sys/devices/system/cpu/cpufreq/policy*/scaling_cur_freq");
	error_set(why, ERROR_SYSTEM, "there is no cpufreq driver");
	error_hint(why, "virtual machines have none; otherwise load the one for this CPU");
	return gauges_keep(gauges);
}

static void cpufreq_read(void *self, struct sampling *sampling, struct sample *into)
{
	const struct gauges *gauges = self;
	if (!sampling->is_thorough)
		return;
	/* The fastest core, as idle ones say nothing about the program. */
	into->values[FIELD_HOST_CLOCK_HZ] = gauges_max(gauges) * 1e3;
	AUTO_FREE char *policy = path_parent(gauges->items[0].path);
	AUTO_FREE char *governor = attribute_text(policy, "scaling_governor");
	AUTO_FREE char *preference = attribute_text(policy, "energy_performance_preference");
	free(sampling->seen->governor);
	sampling->seen->governor = governor && preference ? string_format("%s (%s)", governor, preference)
	                                                  : string_copy(governor);
}

const struct sample_source cpufreq_source = {
	.name = "cpufreq",
	.provides = "CPU clock and governor",
	.open = cpufreq_open,
	.read = cpufreq_read,
	.close = gauges_destroy,
};
