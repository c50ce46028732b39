/*
 * Reads only the CPU's temperature, because a disk's or the firmware's sensor can take milliseconds to read.
 */
#include <string.h>

#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

static void add_sensors(struct gauges *gauges, const char *root, const char *pattern, const char *label,
                        const char *reading)
{
	static const char *const names[] = {"coretemp", "k10temp", "zenpower", "x86_pkg_temp", "cpu", "soc"};
	struct strings folders = {0};
	paths_matching(root, pattern, &folders);
	for (size_t i = 0; i < folders.count; i++) {
		AUTO_FREE char *name = attribute_text(folders.items[i], label);
		for (size_t n = 0; name && n < ARRAY_LENGTH(names); n++) {
			if (string_starts_with(name, names[n]))
				gauges_add(gauges, folders.items[i], reading);
		}
	}
	strings_finish(&folders);
}

static void *temperature_open(const struct sampling *sampling, struct error *why)
{
	struct gauges gauges = {0};
	add_sensors(&gauges, sampling->root, "sys/class/hwmon/hwmon*", "name", "temp1_input");
	if (gauges.count == 0)
		add_sensors(&gauges, sampling->root, "sys/class/thermal/thermal_zone*", "type", "temp");
	error_set(why, ERROR_SYSTEM, "there is no CPU temperature sensor");
	error_hint(why, "virtual machines have none; otherwise load coretemp or k10temp");
	return gauges_keep(gauges);
}

static void temperature_read(void *self, struct sampling *sampling, struct sample *into)
{
	if (sampling->is_thorough)
		into->values[FIELD_HOST_TEMPERATURE_C] = gauges_max(self) / 1e3;
}

const struct sample_source temperature_source = {
	.name = "temperature",
	.provides = "CPU temperature",
	.open = temperature_open,
	.read = temperature_read,
	.close = gauges_destroy,
};
