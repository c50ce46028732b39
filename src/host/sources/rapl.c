/* Reads the energy of the CPU packages, on Intel and AMD alike. */
#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

struct rapl {
	struct gauges counters;
	double total_uj;
};

static void *rapl_open(const struct sampling *sampling, struct error *why)
{
	struct gauges counters = {0};
	struct strings zones = {0};
	paths_matching(sampling->root, "sys/class/powercap/intel-rapl:*", &zones);
	for (size_t i = 0; i < zones.count; i++) {
		/* The other zones are parts of a package, or hold it. */
		AUTO_FREE char *name = attribute_text(zones.items[i], "name");
		if (name && string_starts_with(name, "package"))
			gauges_add(&counters, zones.items[i], "energy_uj");
	}
	error_set(why, ERROR_SYSTEM, zones.count ? "only root may read RAPL" : "there is no RAPL");
	error_hint(why, zones.count ? "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj"
	                            : "virtual machines have none; otherwise load intel_rapl_msr");
	strings_finish(&zones);
	if (counters.count == 0)
		return NULL;
	struct rapl *self = memory_zeroed(1, sizeof(*self));
	self->counters = counters;
	return self;
}

static double range_uj(const struct gauge *counter)
{
	AUTO_FREE char *zone = path_parent(counter->path);
	AUTO_FREE char *range = attribute_text(zone, "max_energy_range_uj");
	return range ? strtod(range, NULL) : 0;
}

static void rapl_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct rapl *self = state;
	bool is_whole = true;
	for (size_t i = 0; i < self->counters.count; i++) {
		struct gauge *counter = &self->counters.items[i];
		double now_uj = gauge_number(counter);
		if (now_uj < counter->last)
			counter->last -= range_uj(counter);
		self->total_uj += gauge_rise(counter, now_uj);
		is_whole = is_whole && !isnan(now_uj);
	}
	into->values[FIELD_HOST_ENERGY_J] = is_whole ? self->total_uj / 1e6 : NAN;
}

static void rapl_close(void *state)
{
	gauges_finish(&((struct rapl *)state)->counters);
	free(state);
}

const struct sample_source rapl_source = {
	.name = "rapl", .provides = "CPU energy", .open = rapl_open, .read = rapl_read, .close = rapl_close};
