/*
 * Stands in for libnvidia-ml.so.1, with two GPUs. The second runs the process whose id is in the file
 * STAND_IN_PID, at 150 W. STAND_IN_REASONS, STAND_IN_LOST, STAND_IN_NO_COUNTER and STAND_IN_COMPUTING change
 * how it behaves.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "host/sources/nvml_api.h"

#define DECLARE(member, symbol, older, parameters) nvml_result older parameters;
NVML_FUNCTIONS(DECLARE)

enum {
	NOT_SUPPORTED = 3
};

struct nvml_device_handle {
	const char *name;
	unsigned milliwatts, percent;
};

static struct nvml_device_handle devices[] = {{"Idle stand-in", 10000, 0}, {"Busy stand-in", 150000, 75}};

static unsigned long setting(const char *name)
{
	const char *value = getenv(name);
	return value ? strtoul(value, NULL, 0) : 0;
}

nvml_result nvmlInit_v2(void)
{
	return NVML_DONE;
}

nvml_result nvmlDeviceGetCount_v2(unsigned *count)
{
	*count = 2;
	return NVML_DONE;
}

nvml_result nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *device)
{
	*device = &devices[index];
	return NVML_DONE;
}

nvml_result nvmlDeviceGetName(nvml_device device, char *name, unsigned size)
{
	snprintf(name, size, "%s", device->name);
	return NVML_DONE;
}

nvml_result nvmlDeviceGetUtilizationRates(nvml_device device, struct nvml_utilization *utilization)
{
	*utilization = (struct nvml_utilization){device->percent, 5};
	return setting("STAND_IN_LOST") ? NVML_LOST : NVML_DONE;
}

nvml_result nvmlDeviceGetMemoryInfo(nvml_device device, struct nvml_memory *memory)
{
	*memory = (struct nvml_memory){8ULL << 30, 6ULL << 30, 2ULL << 30};
	return NVML_DONE;
}

nvml_result nvmlDeviceGetPowerUsage(nvml_device device, unsigned *milliwatts)
{
	*milliwatts = device->milliwatts;
	return NVML_DONE;
}

nvml_result nvmlDeviceGetTotalEnergyConsumption(nvml_device device, unsigned long long *millijoules)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	*millijoules =
		(unsigned long long)(((double)now.tv_sec + (double)now.tv_nsec / 1e9) * device->milliwatts);
	return setting("STAND_IN_NO_COUNTER") ? NOT_SUPPORTED : NVML_DONE;
}

nvml_result nvmlDeviceGetClockInfo(nvml_device device, nvml_clock clock, unsigned *megahertz)
{
	*megahertz = clock == NVML_GRAPHICS_CLOCK ? 1800 : 7000;
	return NVML_DONE;
}

nvml_result nvmlDeviceGetTemperature(nvml_device device, nvml_sensor sensor, unsigned *celsius)
{
	*celsius = 66;
	return NVML_DONE;
}

nvml_result nvmlDeviceGetCurrentClocksThrottleReasons(nvml_device device, unsigned long long *reasons)
{
	*reasons = setting("STAND_IN_REASONS");
	return NVML_DONE;
}

nvml_result nvmlDeviceGetGraphicsRunningProcesses_v2(nvml_device device, unsigned *count,
                                                     struct nvml_process *into)
{
	char line[32] = "";
	const char *path = getenv("STAND_IN_PID");
	FILE *file = path ? fopen(path, "re") : NULL;
	*count = device == &devices[1] && file && fgets(line, sizeof(line), file);
	*into = (struct nvml_process){(unsigned)strtoul(line, NULL, 10), 300ULL << 20};
	if (file)
		fclose(file);
	return NVML_DONE;
}

nvml_result nvmlDeviceGetComputeRunningProcesses_v2(nvml_device device, unsigned *count,
                                                    struct nvml_process *into)
{
	*into = (struct nvml_process){(unsigned)setting("STAND_IN_COMPUTING"), ~0ULL};
	*count = into->pid != 0;
	return NVML_DONE;
}
