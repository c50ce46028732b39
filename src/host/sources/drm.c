/*
 * Samples GPUs with a kernel DRM driver: the measured processes' engine time and memory, and the device's
 * sensors.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/procfs.h"
#include "host/sources/drm_device.h"
#include "host/sources/fdinfo.h"
#include "host/sources/source.h"

/* A client can be open under several descriptors and processes. The first that is seen stands for it. */
struct client {
	pid_t pid;
	int fd; /* negative once it has gone */
	char node[FDINFO_NAME_BYTES];
	struct fdinfo max; /* counters may step backwards, and are then held */
};

struct gpu {
	char node[FDINFO_NAME_BYTES];
	struct fdinfo identity;
	struct usages engines; /* busy time since the first sample, over the engines' capacity */
	double past_ns;        /* what the clients had done when they were found */
	double memory_bytes;
};

struct drm {
	struct client *clients;
	size_t client_count;
	struct gpu *gpus;
	size_t gpu_count;
	size_t chosen;
	struct drm_device device;
	double busy_ns;
};

static void *drm_open(const struct sampling *sampling, struct error *why)
{
	struct strings nodes = {0};
	paths_matching(sampling->root, "sys/class/drm/{card,renderD}[0-9]*", &nodes);
	bool has_any = nodes.count > 0;
	strings_finish(&nodes);
	error_set(why, ERROR_SYSTEM, "there is no DRM device");
	error_hint(why, "in a container, pass /dev/dri and /sys in; in a virtual machine, measure from the "
	                "host with --also");
	return has_any ? memory_zeroed(1, sizeof(struct drm)) : NULL;
}

static bool same_device(const struct fdinfo *a, const struct fdinfo *b)
{
	return strcmp(a->driver, b->driver) == 0 && strcmp(a->device, b->device) == 0;
}

static bool same_client(const struct fdinfo *a, const struct fdinfo *b)
{
	return same_device(a, b) && (a->client == b->client || (isnan(a->client) && isnan(b->client)));
}

static bool read_fdinfo(const char *proc, pid_t pid, int fd, struct fdinfo *info)
{
	char name[32];
	char lines[4096];
	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	if (!procfs_read(proc, pid, name, lines, sizeof(lines)))
		return false;
	return fdinfo_parse(lines, info);
}

static struct gpu *gpu_of(struct drm *self, const struct client *client)
{
	for (size_t i = 0; i < self->gpu_count; i++) {
		if (same_device(&self->gpus[i].identity, &client->max))
			return &self->gpus[i];
	}
	struct gpu *gpu = ARRAY_APPEND(self->gpus, self->gpu_count);
	memcpy(gpu->node, client->node, sizeof(gpu->node));
	gpu->identity = client->max;
	return gpu;
}

static void note_descriptor(struct drm *self, const char *proc, pid_t pid, int fd, const char *node)
{
	struct fdinfo info;
	if (!read_fdinfo(proc, pid, fd, &info))
		return;
	for (size_t i = 0; i < self->client_count; i++) {
		struct client *client = &self->clients[i];
		if (!same_client(&client->max, &info))
			continue;
		if (client->fd < 0) {
			client->pid = pid;
			client->fd = fd;
		}
		return;
	}
	struct client *client = ARRAY_APPEND(self->clients, self->client_count);
	*client = (struct client){.pid = pid, .fd = fd, .node = "", .max = info};
	snprintf(client->node, sizeof(client->node), "%s", node);
	struct gpu *gpu = gpu_of(self, client);
	for (const struct fdinfo_engine *engine = info.engines; engine < info.engines + info.engine_count;
	     engine++) {
		gpu->past_ns += fmax(isnan(engine->busy_ns) ? engine->busy_cycles : engine->busy_ns, 0);
		if (!isnan(engine->busy_ns) || !isnan(engine->total_cycles))
			usages_get(&gpu->engines, 0, engine->name);
	}
}

static void find_clients(struct drm *self, const struct sampling *sampling)
{
	for (size_t i = 0; i < sampling->measured.count; i++) {
		pid_t pid = sampling->measured.items[i];
		struct pids descriptors = {0};
		AUTO_FREE char *folder = string_format("%s/%d/fd", sampling->proc, pid);
		pids_list(folder, &descriptors);
		for (size_t d = 0; d < descriptors.count; d++) {
			AUTO_FREE char *link = string_format("%s/%d", folder, descriptors.items[d]);
			AUTO_FREE char *file = path_read_link(link);
			if (file && string_starts_with(file, "/dev/dri/"))
				note_descriptor(self, sampling->proc, pid, descriptors.items[d],
				                path_name(file));
		}
		pids_finish(&descriptors);
	}
}

/*
 * Returns the engine's busy time since the last sample. The xe driver gives busy and total cycles instead of
 * a time.
 */
static double advance_engine(struct fdinfo_engine *max, const struct fdinfo_engine *now, double elapsed_ns)
{
	double passed = now->total_cycles - max->total_cycles;
	/* amdgpu leaves an engine out until it has been used. */
	double busy_ns = 0;
	if (!isnan(now->busy_ns))
		busy_ns = fmax(now->busy_ns - fmax(max->busy_ns, 0), 0);
	else if (passed > 0)
		busy_ns = fmax(now->busy_cycles - max->busy_cycles, 0) / passed * elapsed_ns;
	else if (isnan(now->total_cycles))
		busy_ns = NAN;
	max->busy_ns = fmax(max->busy_ns, now->busy_ns);
	max->busy_cycles = fmax(max->busy_cycles, now->busy_cycles);
	max->total_cycles = fmax(max->total_cycles, now->total_cycles);
	return busy_ns;
}

static void read_client(struct drm *self, struct client *client, struct sampling *sampling)
{
	struct fdinfo now;
	if (client->fd < 0)
		return;
	if (!read_fdinfo(sampling->proc, client->pid, client->fd, &now)) {
		client->fd = -1;
		return;
	}
	if (!same_client(&now, &client->max)) {
		client->fd = -1;
		return;
	}
	struct gpu *gpu = gpu_of(self, client);
	struct process_usage *process = observations_find_process(sampling->seen, client->pid);
	client->max.memory_bytes = now.memory_bytes;
	for (size_t i = 0; i < now.engine_count; i++) {
		const struct fdinfo_engine *engine = &now.engines[i];
		struct fdinfo_engine *max = fdinfo_engine(&client->max, engine->name);
		if (!max)
			continue;
		double busy_ns = advance_engine(max, engine, sampling->elapsed_ns);
		if (isnan(busy_ns))
			continue;
		usages_get(&gpu->engines, 0, engine->name)->amount += busy_ns / engine->capacity;
		if (process)
			usages_get(&process->engines, 0, engine->name)->amount += busy_ns;
	}
}

/* Returns NaN where the driver gives no times. */
static double busiest_engine_ns(const struct gpu *gpu)
{
	double max_ns = NAN;
	for (size_t i = 0; i < gpu->engines.count; i++)
		max_ns = fmax(max_ns, gpu->engines.items[i].amount);
	return max_ns;
}

/*
 * Chooses the program's GPU. Programs open every GPU to query it, so an open descriptor is no evidence.
 * - The GPU that has been busy longest for the program wins.
 * - If the busy times are equal, the one that holds more of its memory wins.
 * - A GPU with neither busy time nor memory is never chosen.
 */
static void choose_gpu(struct drm *self, struct sampling *sampling)
{
	size_t best = self->chosen;
	for (size_t i = 0; i < self->gpu_count; i++) {
		const struct gpu *gpu = &self->gpus[i];
		const struct gpu *leader = &self->gpus[best];
		double lead_ns = gpu->past_ns + fmax(busiest_engine_ns(gpu), 0) - leader->past_ns -
		                 fmax(busiest_engine_ns(leader), 0);
		if (lead_ns > 0 || (lead_ns == 0 && gpu->memory_bytes > fmax(leader->memory_bytes, 0)))
			best = i;
	}
	const struct gpu *gpu = &self->gpus[best];
	bool is_used = gpu->past_ns > 0 || busiest_engine_ns(gpu) > 0 || gpu->memory_bytes > 0;
	if (!is_used || (best == self->chosen && self->device.folder))
		return;
	self->chosen = best;
	drm_device_choose(&self->device, sampling->root, gpu->node);
	free(sampling->seen->gpu.name);
	sampling->seen->gpu.name = string_format("%s %s", gpu->identity.driver,
	                                         *gpu->identity.device ? gpu->identity.device : gpu->node);
	string_replace(&sampling->seen->gpu.source, "drm");
}

static void add_up_memory(struct drm *self)
{
	for (size_t i = 0; i < self->gpu_count; i++)
		self->gpus[i].memory_bytes = NAN;
	for (size_t i = 0; i < self->client_count; i++) {
		const struct client *client = &self->clients[i];
		struct gpu *gpu = gpu_of(self, client);
		if (client->fd >= 0 && !isnan(client->max.memory_bytes))
			gpu->memory_bytes = fmax(gpu->memory_bytes, 0) + client->max.memory_bytes;
	}
}

static void drm_read(void *state, struct sampling *sampling, struct sample *into)
{
	struct drm *self = state;
	if (sampling->has_gpu)
		return;
	double before_ns = self->device.folder ? busiest_engine_ns(&self->gpus[self->chosen]) : NAN;
	size_t chosen_before = self->chosen;
	for (size_t i = 0; i < self->client_count; i++)
		read_client(self, &self->clients[i], sampling);
	if (sampling->is_thorough)
		find_clients(self, sampling);
	add_up_memory(self);
	if (self->gpu_count > 0)
		choose_gpu(self, sampling);
	if (!self->device.folder)
		return;
	const struct gpu *gpu = &self->gpus[self->chosen];
	double busy_ns = chosen_before == self->chosen ? busiest_engine_ns(gpu) - before_ns : NAN;
	drm_device_read(&self->device, sampling->elapsed_ns, &sampling->seen->gpu, into);
	self->busy_ns += fmax(busy_ns, 0);
	into->values[FIELD_GPU_BUSY_NS] = isnan(busiest_engine_ns(gpu)) ? NAN : self->busy_ns;
	into->values[FIELD_GPU_PROCESS_MEMORY_BYTES] = gpu->memory_bytes;
	if (isnan(into->values[FIELD_GPU_UTILIZATION]) && !isnan(busy_ns) && sampling->elapsed_ns > 0)
		into->values[FIELD_GPU_UTILIZATION] = fmin(busy_ns / sampling->elapsed_ns, 1);
}

static void drm_close(void *state)
{
	struct drm *self = state;
	for (size_t i = 0; i < self->gpu_count; i++)
		usages_finish(&self->gpus[i].engines);
	drm_device_finish(&self->device);
	free(self->gpus);
	free(self->clients);
	free(self);
}

const struct sample_source drm_source = {
	.name = "drm",
	.provides = "AMD, Intel, Adreno and Mali GPUs: engine time, memory, sensors",
	.open = drm_open,
	.read = drm_read,
	.close = drm_close,
};
