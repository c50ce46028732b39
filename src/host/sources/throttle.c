/*
 * Samples what holds the CPU back: its own thermal control, the kernel's cooling, or a control group's quota.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/sources/gauges.h"
#include "host/sources/source.h"

/* Laptops touch their thermal limit for a millisecond now and then. */
#define MIN_THROTTLED_SHARE 0.01

struct throttle {
	int64_t counted_ns;
	struct gauges times_ms, counts, cooling, quotas;
	double events, quota_wait_ns;
};

static void add_cooling(struct gauges *gauges, const char *root)
{
	struct strings devices = {0};
	paths_matching(root, "sys/class/thermal/cooling_device*", &devices);
	for (size_t i = 0; i < devices.count; i++) {
		AUTO_FREE char *type = attribute_text(devices.items[i], "type");
		if (!type)
			continue;
		/* Fans are cooling devices too, and are left out. */
		if (strcmp(type, "Processor") == 0 || strstr(type, "cpufreq") || strstr(type, "powerclamp"))
			gauges_add(gauges, devices.items[i], "cur_state");
	}
	strings_finish(&devices);
}

/* A quota may be set on any group above framelab's. */
static void add_quotas(struct gauges *gauges, const char *root)
{
	char lines[2048];
	AUTO_FREE char *membership = path_join(root, "/proc/self/cgroup");
	const char *line = NULL;
	if (file_read_start(membership, lines, sizeof(lines)))
		line = strstr(lines, "0::/");
	AUTO_FREE char *group = line ? string_copy_part(line + 3, strcspn(line + 3, "\n")) : string_copy("");
	for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
		*end = '\0';
		AUTO_FREE char *folder = string_format("%s/sys/fs/cgroup%s", root, group);
		AUTO_FREE char *limit = attribute_text(folder, "cpu.max");
		if (limit && !string_starts_with(limit, "max") && !string_ends_with(folder, "/"))
			gauges_add(gauges, folder, "cpu.stat");
	}
}

static void throttle_close(void *state)
{
	struct throttle *self = state;
	gauges_finish(&self->times_ms);
	gauges_finish(&self->counts);
	gauges_finish(&self->cooling);
	gauges_finish(&self->quotas);
	free(self);
}

static void *throttle_open(const struct sampling *sampling, struct error *why)
{
	struct throttle *self = memory_zeroed(1, sizeof(*self));
	gauges_add(&self->counts, sampling->root,
	           "sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/core_throttle_count");
	gauges_add(&self->counts, sampling->root,
	           "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count");
	gauges_add(&self->times_ms, sampling->root,
	           "sys/devices/system/cpu/cpu[0-9]*/thermal_throttle/core_throttle_total_time_ms");
	gauges_add(&self->times_ms, sampling->root,
	           "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_total_time_ms");
	add_cooling(&self->cooling, sampling->root);
	add_quotas(&self->quotas, sampling->root);
	if (self->counts.count + self->cooling.count + self->quotas.count > 0)
		return self;
	throttle_close(self);
	error_set(why, ERROR_SYSTEM, "the CPU does not report throttling, and there is no CPU quota");
	error_hint(why, "AMD CPUs and virtual machines do not; watch the clock and the temperature instead");
	return NULL;
}

static double total_rise(struct gauges *gauges)
{
	double rise = 0;
	for (size_t i = 0; i < gauges->count; i++)
		rise += gauge_rise(&gauges->items[i], gauge_number(&gauges->items[i]));
	return rise;
}

/* The kernel counts an event at its start, and adds its time at its end. So an event without time is still
 * going on. */
static void count_events(struct throttle *self, int64_t now_ns)
{
	double events = total_rise(&self->counts);
	double throttled_ns = total_rise(&self->times_ms) * 1e6;
	if (throttled_ns >= MIN_THROTTLED_SHARE * (double)(now_ns - self->counted_ns))
		self->events += fmax(events, 1);
	else if (throttled_ns == 0)
		self->events += events;
	self->counted_ns = now_ns;
}

static void throttle_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct throttle *self = state;
	double longest_wait_us = 0;
	for (size_t i = 0; i < self->quotas.count; i++) {
		char lines[1024];
		int64_t wait_us = 0;
		if (lines_find_number(gauge_text(&self->quotas.items[i], lines, sizeof(lines)),
		                      "throttled_usec ", &wait_us))
			longest_wait_us =
				fmax(longest_wait_us, gauge_rise(&self->quotas.items[i], (double)wait_us));
	}
	self->quota_wait_ns += longest_wait_us * 1e3;
	into->values[FIELD_HOST_QUOTA_WAIT_NS] = self->quotas.count ? self->quota_wait_ns : NAN;
	if (!sampling->is_thorough)
		return;
	count_events(self, into->time_ns);
	into->values[FIELD_HOST_THROTTLE_EVENTS] = self->counts.count ? self->events : NAN;
	into->values[FIELD_HOST_COOLING] = gauges_max(&self->cooling);
}

const struct sample_source throttle_source = {
	.name = "throttle",
	.provides = "thermal throttling, CPU quotas",
	.open = throttle_open,
	.read = throttle_read,
	.close = throttle_close,
};
