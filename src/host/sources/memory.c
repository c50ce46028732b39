/* Reads swap activity and free memory. */
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

enum {
	VMSTAT,
	MEMINFO,
	FILE_COUNT
};

static void *memory_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	if (gauges_add(&gauges, sampling->root, "proc/{vmstat,meminfo}") != FILE_COUNT)
		gauges_finish(&gauges);
	error_set(why, ERROR_SYSTEM, "/proc/vmstat or /proc/meminfo cannot be read");
	error_hint(why, "mount procfs without subset=pid");
	return gauges_keep(gauges);
}

static void memory_read(void *self, struct sampling *sampling, struct sample *into)
{
	struct gauge *files = ((struct gauges *)self)->items;
	char lines[8192];
	int64_t kibibytes = 0;
	int64_t pages_in = 0;
	int64_t pages_out = 0;
	if (sampling->is_thorough) {
		gauge_text(&files[MEMINFO], lines, sizeof(lines));
		if (lines_find_number(lines, "MemAvailable:", &kibibytes))
			into->values[FIELD_HOST_AVAILABLE_BYTES] = (double)kibibytes * 1024;
		/* Its `last` says whether there is swap. If not, the long vmstat is seldom read. */
		if (lines_find_number(lines, "SwapTotal:", &kibibytes))
			files[MEMINFO].last = kibibytes > 0;
		else
			files[MEMINFO].last = true;
	}
	if (!sampling->is_thorough && files[MEMINFO].last == 0)
		return;
	gauge_text(&files[VMSTAT], lines, sizeof(lines));
	if (!lines_find_number(lines, "pswpin ", &pages_in))
		return;
	if (!lines_find_number(lines, "pswpout ", &pages_out))
		return;
	double bytes = ((double)pages_in + (double)pages_out) * (double)sysconf(_SC_PAGESIZE);
	if (isnan(files[VMSTAT].last))
		files[VMSTAT].last = bytes;
	into->values[FIELD_HOST_SWAPPED_BYTES] = bytes - files[VMSTAT].last;
}

const struct sample_source memory_source = {
	.name = "memory",
	.provides = "swap activity, available memory",
	.open = memory_open,
	.read = memory_read,
	.close = gauges_destroy,
};
