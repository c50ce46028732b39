#include "host/sources/fdinfo.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

struct fdinfo_engine *fdinfo_engine(struct fdinfo *info, const char *name)
{
	for (size_t i = 0; i < info->engine_count; i++) {
		if (strncmp(info->engines[i].name, name, FDINFO_NAME_BYTES - 1) == 0)
			return &info->engines[i];
	}
	if (info->engine_count == FDINFO_MAX_ENGINES)
		return NULL;
	struct fdinfo_engine *engine = &info->engines[info->engine_count++];
	*engine = (struct fdinfo_engine){
		.name = "", .busy_ns = NAN, .busy_cycles = NAN, .total_cycles = NAN, .capacity = 1};
	snprintf(engine->name, sizeof(engine->name), "%s", name);
	return engine;
}

static void take_engine_key(struct fdinfo *info, const char *key, double number)
{
	/* The longer prefixes first, as the shorter ones match them too. */
	static const struct {
		const char *prefix;
		size_t offset;
	} keys[] = {
		{"drm-engine-capacity-", offsetof(struct fdinfo_engine, capacity)},
		{"drm-engine-", offsetof(struct fdinfo_engine, busy_ns)},
		{"drm-total-cycles-", offsetof(struct fdinfo_engine, total_cycles)},
		{"drm-cycles-", offsetof(struct fdinfo_engine, busy_cycles)},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		if (!string_starts_with(key, keys[i].prefix))
			continue;
		struct fdinfo_engine *engine = fdinfo_engine(info, key + strlen(keys[i].prefix));
		if (engine) {
			memcpy((char *)engine + keys[i].offset, &number, sizeof(number));
			engine->capacity = fmax(engine->capacity, 1);
		}
		return;
	}
}

static void add_bytes(double *sum, double number, const char *unit)
{
	double scale = 1;
	if (strstr(unit, "KiB"))
		scale = 1024;
	else if (strstr(unit, "MiB"))
		scale = 1024 * 1024;
	*sum = fmax(*sum, 0) + number * scale;
}

bool fdinfo_parse(const char *lines, struct fdinfo *info)
{
	/* amdgpu gives the same memory under the old key and the new. */
	double resident_bytes = NAN;
	double old_key_bytes = NAN;
	char *rest = NULL;
	AUTO_FREE char *copy = string_copy(lines);
	*info = (struct fdinfo){.client = NAN};
	for (char *key = strtok_r(copy, "\n", &rest); key; key = strtok_r(NULL, "\n", &rest)) {
		char *value = strchr(key, ':');
		char *unit = NULL;
		if (!value)
			continue;
		*value++ = '\0';
		value += strspn(value, " \t");
		double number = (double)strtoull(value, &unit, 10);
		if (strcmp(key, "drm-driver") == 0)
			snprintf(info->driver, sizeof(info->driver), "%s", value);
		else if (strcmp(key, "drm-pdev") == 0)
			snprintf(info->device, sizeof(info->device), "%s", value);
		else if (unit == value)
			continue;
		else if (strcmp(key, "drm-client-id") == 0)
			info->client = number;
		else if (string_starts_with(key, "drm-resident-"))
			add_bytes(&resident_bytes, number, unit);
		else if (string_starts_with(key, "drm-memory-"))
			add_bytes(&old_key_bytes, number, unit);
		else
			take_engine_key(info, key, number);
	}
	info->memory_bytes = isnan(resident_bytes) ? old_key_bytes : resident_bytes;
	return *info->driver != '\0';
}
