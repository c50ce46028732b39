/* Declares the part of NVML that framelab calls. scripts/check-nvml compares it with NVIDIA's header. */
#pragma once

/* That check supplies the real types in place of these. */
#ifndef NVML_REAL_TYPES
typedef unsigned nvml_result, nvml_clock, nvml_sensor;
typedef struct nvml_device_handle *nvml_device;
typedef struct nvml_utilization nvml_utilization_type;
typedef struct nvml_memory nvml_memory_type;
typedef struct nvml_memory_2 nvml_memory_2_type;
typedef struct nvml_process nvml_process_type;
#endif

struct nvml_utilization {
	unsigned gpu_percent, memory_percent;
};

struct nvml_memory {
	unsigned long long total_bytes, free_bytes, used_bytes;
};

/* Here the used bytes leave out what the driver has reserved. */
struct nvml_memory_2 {
	unsigned version;
	unsigned long long total_bytes, reserved_bytes, free_bytes, used_bytes;
};

struct nvml_process {
	unsigned pid;
	unsigned long long memory_bytes; /* all ones if unknown */
	unsigned gpu_instance, compute_instance;
};

enum {
	NVML_DONE = 0,
	NVML_TOO_SMALL = 7,
	NVML_LOST = 15,
	NVML_GRAPHICS_CLOCK = 0,
	NVML_MEMORY_CLOCK = 2,
	NVML_CORE_SENSOR = 0,
	NVML_NAME_BYTES = 96,
	NVML_MEMORY_VERSION_2 = sizeof(struct nvml_memory_2) | 2 << 24,
	NVML_POWER_CAP = 0x4,
	NVML_HARDWARE_SLOWDOWN = 0x8,
	NVML_SOFTWARE_THERMAL = 0x20,
	NVML_HARDWARE_THERMAL = 0x40,
	NVML_POWER_BRAKE = 0x80,
};

/* F(member, symbol, the symbol in older drivers, parameters) */
/* clang-format off */
#define NVML_FUNCTIONS(F) \
	F(init, nvmlInit_v2, nvmlInit_v2, (void)) \
	F(count, nvmlDeviceGetCount_v2, nvmlDeviceGetCount_v2, (unsigned *)) \
	F(device, nvmlDeviceGetHandleByIndex_v2, nvmlDeviceGetHandleByIndex_v2, (unsigned, nvml_device *)) \
	F(name, nvmlDeviceGetName, nvmlDeviceGetName, (nvml_device, char *, unsigned)) \
	F(utilization, nvmlDeviceGetUtilizationRates, nvmlDeviceGetUtilizationRates, (nvml_device, nvml_utilization_type *)) \
	F(memory, nvmlDeviceGetMemoryInfo, nvmlDeviceGetMemoryInfo, (nvml_device, nvml_memory_type *)) \
	F(memory_2, nvmlDeviceGetMemoryInfo_v2, nvmlDeviceGetMemoryInfo_v2, (nvml_device, nvml_memory_2_type *)) \
	F(max_clock_mhz, nvmlDeviceGetMaxClockInfo, nvmlDeviceGetMaxClockInfo, (nvml_device, nvml_clock, unsigned *)) \
	F(power_mw, nvmlDeviceGetPowerUsage, nvmlDeviceGetPowerUsage, (nvml_device, unsigned *)) \
	F(energy_mj, nvmlDeviceGetTotalEnergyConsumption, nvmlDeviceGetTotalEnergyConsumption, \
	  (nvml_device, unsigned long long *)) \
	F(clock_mhz, nvmlDeviceGetClockInfo, nvmlDeviceGetClockInfo, (nvml_device, nvml_clock, unsigned *)) \
	F(temperature_c, nvmlDeviceGetTemperature, nvmlDeviceGetTemperature, (nvml_device, nvml_sensor, unsigned *)) \
	F(reasons, nvmlDeviceGetCurrentClocksEventReasons, nvmlDeviceGetCurrentClocksThrottleReasons, \
	  (nvml_device, unsigned long long *)) \
	F(drawing, nvmlDeviceGetGraphicsRunningProcesses_v3, nvmlDeviceGetGraphicsRunningProcesses_v2, \
	  (nvml_device, unsigned *, nvml_process_type *)) \
	F(computing, nvmlDeviceGetComputeRunningProcesses_v3, nvmlDeviceGetComputeRunningProcesses_v2, \
	  (nvml_device, unsigned *, nvml_process_type *))
/* clang-format on */
