/* Reads pressure stall information: how long some task waited for CPU, memory or I/O. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

static double total_ns(const struct gauge *gauge)
{
	char lines[256];
	const char *total = strstr(gauge_text(gauge, lines, sizeof(lines)), "total=");
	return total ? strtod(total + strlen("total="), NULL) * 1e3 : NAN;
}

static void *pressure_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	/* With psi=0 the files may be there and fail to read. */
	if (gauges_add(&gauges, sampling->root, "proc/pressure/{cpu,memory,io}") &&
	    isnan(total_ns(gauges.items)))
		gauges_finish(&gauges);
	error_set(why, ERROR_SYSTEM, "there is no /proc/pressure");
	error_hint(why, "boot with psi=1");
	return gauges_keep(gauges);
}

static void pressure_read(void *self, struct sampling *sampling, struct sample *into)
{
	const struct gauges *gauges = self;
	for (size_t i = 0; i < gauges->count; i++) {
		struct gauge *gauge = &gauges->items[i];
		const char *name = path_name(gauge->path);
		double now_ns = total_ns(gauge);
		if (isnan(gauge->last))
			gauge->last = now_ns;
		size_t field = FIELD_HOST_MEMORY_PRESSURE_NS;
		if (strcmp(name, "cpu") == 0)
			field = FIELD_HOST_CPU_PRESSURE_NS;
		else if (strcmp(name, "io") == 0)
			field = FIELD_HOST_IO_PRESSURE_NS;
		into->values[field] = now_ns - gauge->last;
	}
}

const struct sample_source pressure_source = {
	.name = "pressure",
	.provides = "waits for CPU, memory and I/O (PSI)",
	.open = pressure_open,
	.read = pressure_read,
	.close = gauges_destroy,
};
