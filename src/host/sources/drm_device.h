/* Reads a GPU's sensors in sysfs and hwmon. */
#pragma once

#include "host/sources/gauges.h"
#include "model/observations.h"

enum drm_sensor {
	SENSOR_BUSY,
	SENSOR_MEMORY,
	SENSOR_POWER,
	SENSOR_ENERGY,
	SENSOR_CLOCK_HZ,
	SENSOR_CLOCK_MHZ,
	SENSOR_TOP_CLOCK_HZ,
	SENSOR_TOP_CLOCK_MHZ,
	SENSOR_CLOCK_LEVELS,
	SENSOR_MEMORY_CLOCK,
	SENSOR_TEMPERATURE,
	SENSOR_CRITICAL_TEMPERATURE,
	SENSOR_THROTTLE,
	SENSOR_COUNT,
};

struct drm_device {
	char *folder;
	struct gauges sensors[SENSOR_COUNT];
	double energy_j, last_power_w;
};

/* Turns to the device of that node, such as renderD128. The energy so far is kept. */
void drm_device_choose(struct drm_device *device, const char *root, const char *node);
void drm_device_read(struct drm_device *device, double elapsed_ns, struct gpu_facts *facts,
                     struct sample *into);
/* This is safe to call on zeroed storage. */
void drm_device_finish(struct drm_device *device);
