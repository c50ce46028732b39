/* Compiles only if framelab's NVML declarations agree with NVIDIA's header. scripts/check-nvml builds it. */
#include <assert.h>
#include <stddef.h>

/* Declares the versions that older drivers have, too. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#define NVML_REAL_TYPES
typedef nvmlReturn_t nvml_result;
typedef nvmlClockType_t nvml_clock;
typedef nvmlTemperatureSensors_t nvml_sensor;
typedef nvmlDevice_t nvml_device;
typedef nvmlUtilization_t nvml_utilization_type;
typedef nvmlMemory_t nvml_memory_type;
typedef nvmlMemory_v2_t nvml_memory_2_type;
typedef nvmlProcessInfo_t nvml_process_type;
#include "host/sources/nvml_api.h"

#define SAME_FUNCTION(member, symbol, older, parameters)                                                     \
	static_assert(__builtin_types_compatible_p(__typeof__(symbol), nvml_result parameters), #symbol);    \
	static_assert(__builtin_types_compatible_p(__typeof__(older), nvml_result parameters), #older);
NVML_FUNCTIONS(SAME_FUNCTION)

#define SAME(ours, theirs) static_assert((long long)(ours) == (long long)(theirs), #theirs)
#define SAME_FIELD(ours, our_field, theirs, their_field)                                                     \
	SAME(sizeof(struct ours), sizeof(theirs));                                                           \
	SAME(offsetof(struct ours, our_field), offsetof(theirs, their_field));                               \
	SAME(sizeof(((struct ours *)0)->our_field), sizeof(((theirs *)0)->their_field))

SAME_FIELD(nvml_utilization, gpu_percent, nvmlUtilization_t, gpu);
SAME_FIELD(nvml_memory, used_bytes, nvmlMemory_t, used);
SAME_FIELD(nvml_memory_2, used_bytes, nvmlMemory_v2_t, used);
SAME(NVML_MEMORY_VERSION_2, nvmlMemory_v2);
SAME_FIELD(nvml_process, pid, nvmlProcessInfo_t, pid);
SAME_FIELD(nvml_process, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);
SAME(sizeof(unsigned), sizeof(nvmlReturn_t));
SAME(sizeof(unsigned), sizeof(nvmlClockType_t));
SAME(sizeof(unsigned), sizeof(nvmlTemperatureSensors_t));
SAME(NVML_DONE, NVML_SUCCESS);
SAME(NVML_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NVML_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NVML_GRAPHICS_CLOCK, NVML_CLOCK_GRAPHICS);
SAME(NVML_MEMORY_CLOCK, NVML_CLOCK_MEM);
SAME(NVML_CORE_SENSOR, NVML_TEMPERATURE_GPU);
SAME(NVML_NAME_BYTES, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(NVML_POWER_CAP, nvmlClocksThrottleReasonSwPowerCap);
SAME(NVML_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown);
SAME(NVML_SOFTWARE_THERMAL, nvmlClocksThrottleReasonSwThermalSlowdown);
SAME(NVML_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(NVML_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
