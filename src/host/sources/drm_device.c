#include "host/sources/drm_device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* Where amdgpu, i915, xe and the devfreq drivers (msm, panfrost, panthor) keep each. */
static const char *const patterns[SENSOR_COUNT] = {
	[SENSOR_BUSY] = "gpu_busy_percent",
	[SENSOR_MEMORY] = "mem_info_vram_used",
	[SENSOR_POWER] = "hwmon/hwmon*/power1_{average,input}",
	[SENSOR_ENERGY] = "hwmon/hwmon*/energy{1,2}_input",
	[SENSOR_CLOCK_HZ] = "{hwmon/hwmon*/freq1_input,devfreq/*/cur_freq}",
	[SENSOR_CLOCK_MHZ] = "{drm/card*/gt_act_freq_mhz,tile0/gt0/freq0/act_freq}",
	[SENSOR_TOP_CLOCK_HZ] = "devfreq/*/max_freq",
	[SENSOR_TOP_CLOCK_MHZ] = "{drm/card*/gt_max_freq_mhz,tile0/gt0/freq0/max_freq}",
	[SENSOR_CLOCK_LEVELS] = "pp_dpm_sclk",
	[SENSOR_MEMORY_CLOCK] = "hwmon/hwmon*/freq2_input",
	[SENSOR_TEMPERATURE] = "hwmon/hwmon*/temp{1,2}_input",
	[SENSOR_CRITICAL_TEMPERATURE] = "hwmon/hwmon*/temp{1,2}_crit",
	[SENSOR_THROTTLE] =
		"{drm/card*/gt/gt0/throttle_,tile0/gt0/freq0/throttle/}reason_{thermal,prochot,ratl}",
};

void drm_device_choose(struct drm_device *device, const char *root, const char *node)
{
	double energy_j = device->energy_j;
	drm_device_finish(device);
	*device = (struct drm_device){.folder = string_format("%s/sys/class/drm/%s/device", root, node),
	                              .energy_j = energy_j,
	                              .last_power_w = NAN};
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		gauges_add(&device->sensors[i], device->folder, patterns[i]);
}

static double first_of(const struct gauges *gauges)
{
	double number = NAN;
	for (size_t i = 0; isnan(number) && i < gauges->count; i++)
		number = gauge_number(&gauges->items[i]);
	return number;
}

/* amdgpu lists its levels as lines such as "2: 2450Mhz *". */
static double read_top_clock_hz(const struct gauges *sensors)
{
	char levels[512] = "";
	double top_mhz = first_of(&sensors[SENSOR_TOP_CLOCK_MHZ]);
	if (sensors[SENSOR_CLOCK_LEVELS].count > 0)
		gauge_text(sensors[SENSOR_CLOCK_LEVELS].items, levels, sizeof(levels));
	for (const char *colon = levels; (colon = strchr(colon, ':')); colon++)
		top_mhz = fmax(top_mhz, (double)strtol(colon + 1, NULL, 10));
	return fmax(first_of(&sensors[SENSOR_TOP_CLOCK_HZ]), top_mhz * 1e6);
}

/* A driver has a power gauge or an energy counter, and each gives the other. */
static void read_energy(struct drm_device *device, double elapsed_ns, double *values)
{
	struct gauges *counters = &device->sensors[SENSOR_ENERGY];
	double power_w = first_of(&device->sensors[SENSOR_POWER]) / 1e6;
	double counter_uj = counters->count ? gauge_number(counters->items) : NAN;
	if (!isnan(counter_uj)) {
		bool is_first = isnan(counters->items->last);
		double used_j = gauge_rise(counters->items, counter_uj) / 1e6;
		device->energy_j += used_j;
		if (isnan(power_w) && !is_first)
			power_w = used_j / elapsed_ns * 1e9;
	} else if (counters->count == 0) {
		device->energy_j += fmax((power_w + device->last_power_w) / 2 * elapsed_ns / 1e9, 0);
	}
	double reading = counters->count ? counter_uj : power_w;
	values[FIELD_GPU_ENERGY_J] = isnan(reading) ? NAN : device->energy_j;
	values[FIELD_GPU_POWER_W] = power_w;
	device->last_power_w = power_w;
}

static double read_throttling(const struct drm_device *device)
{
	const struct gauges *temperatures = &device->sensors[SENSOR_TEMPERATURE];
	const struct gauges *limits = &device->sensors[SENSOR_CRITICAL_TEMPERATURE];
	double throttled = gauges_max(&device->sensors[SENSOR_THROTTLE]);
	for (size_t i = 0; temperatures->count == limits->count && i < limits->count; i++) {
		double limit = gauge_number(&limits->items[i]);
		if (limit > 0)
			throttled = fmax(throttled, gauge_number(&temperatures->items[i]) >= limit);
	}
	return throttled;
}

void drm_device_read(struct drm_device *device, double elapsed_ns, struct gpu_facts *facts,
                     struct sample *into)
{
	const struct gauges *sensors = device->sensors;
	double *values = into->values;
	values[FIELD_GPU_UTILIZATION] = first_of(&sensors[SENSOR_BUSY]) / 100;
	values[FIELD_GPU_MEMORY_BYTES] = first_of(&sensors[SENSOR_MEMORY]);
	values[FIELD_GPU_CLOCK_HZ] =
		fmax(first_of(&sensors[SENSOR_CLOCK_HZ]), first_of(&sensors[SENSOR_CLOCK_MHZ]) * 1e6);
	values[FIELD_GPU_TOP_CLOCK_HZ] = read_top_clock_hz(sensors);
	values[FIELD_GPU_MEMORY_CLOCK_HZ] = first_of(&sensors[SENSOR_MEMORY_CLOCK]);
	values[FIELD_GPU_TEMPERATURE_C] = first_of(&sensors[SENSOR_TEMPERATURE]) / 1e3;
	values[FIELD_GPU_THROTTLED] = read_throttling(device);
	if (values[FIELD_GPU_THROTTLED] > 0 && !strings_contain(&facts->throttle_reasons, "heat"))
		strings_add(&facts->throttle_reasons, "heat");
	read_energy(device, elapsed_ns, values);
}

void drm_device_finish(struct drm_device *device)
{
	for (size_t i = 0; i < SENSOR_COUNT; i++)
		gauges_finish(&device->sensors[i]);
	free(device->folder);
	*device = (struct drm_device){0};
}
