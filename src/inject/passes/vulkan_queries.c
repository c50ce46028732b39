#include "inject/passes/vulkan_queries.h"

#include <stdlib.h>
#include <string.h>

#include "inject/passes/table.h"
#include "inject/passes/vulkan_thumbnail.h"

enum {
	SLAB_CHUNKS = 128,
	MAX_SLABS = 256
};

/* Devices allow few allocations of memory, so many chunks share one. */
struct slab {
	struct slab *next;
	uint32_t family;
	VkQueryType type;
	VkQueryPool pool;
	struct readback readback;
	struct chunk *free;
	struct chunk chunks[SLAB_CHUNKS];
};

static void learn(struct vulkan_device *state, const struct device *device)
{
	VkPhysicalDeviceProperties properties;
	uint32_t count = MAX_QUEUE_FAMILIES;
	memset(state->families, 0, sizeof(state->families));
	OF_INSTANCE(vkGetPhysicalDeviceQueueFamilyProperties)(device->physical, &count, state->families);
	device->instance->properties(device->physical, &properties);
	state->is_tiler = passes_renderer_is_tiler(properties.deviceName);
	state->is_software = strncmp(properties.deviceName, "llvmpipe", 8) == 0;
	state->tick_ns = properties.limits.timestampPeriod;
	state->write_timestamp = OF_DEVICE(vkCmdWriteTimestamp);
	state->begin_query = OF_DEVICE(vkCmdBeginQuery);
	state->end_query = OF_DEVICE(vkCmdEndQuery);
	state->device = device;
}

/* Zeroed storage is an unlocked mutex. */
struct vulkan_device *vulkan_device_of(const void *owner)
{
	struct vulkan_device *state = table_get(
		(struct table_key){.kind = TABLE_VULKAN_DEVICE, .name = dispatch_key(owner)}, sizeof(*state));
	if (!state || state->device)
		return state;
	pthread_mutex_lock(&state->lock);
	if (!state->device)
		learn(state, framelab_device_of(owner));
	pthread_mutex_unlock(&state->lock);
	return state;
}

static void destroy_slab(const struct device *device, struct slab *slab)
{
	for (size_t i = 0; i < SLAB_CHUNKS; i++)
		vulkan_thumbnails_destroy(device, slab->chunks[i].thumbnails);
	readback_finish(device, &slab->readback);
	OF_DEVICE(vkDestroyQueryPool)(device->handle, slab->pool, NULL);
	free(slab);
}

static struct slab *add_slab(struct vulkan_device *state, uint32_t family, VkQueryType type)
{
	const struct device *device = state->device;
	VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
	                              .queryType = type,
	                              .queryCount = SLAB_CHUNKS * CHUNK_QUERIES};
	struct slab *slab = state->slab_count < MAX_SLABS ? calloc(1, sizeof(*slab)) : NULL;
	if (!slab)
		return NULL;
	state->slab_count++;
	bool is_made =
		readback_init(device, &slab->readback, family, sizeof(struct query_result) * info.queryCount);
	if (!is_made ||
	    OF_DEVICE(vkCreateQueryPool)(device->handle, &info, NULL, &slab->pool) != VK_SUCCESS) {
		destroy_slab(device, slab);
		return NULL;
	}
	for (uint32_t i = SLAB_CHUNKS; i-- > 0;) {
		uint32_t first = i * CHUNK_QUERIES;
		slab->chunks[i] =
			(struct chunk){.slab = slab,
		                       .next_free = slab->free,
		                       .pool = slab->pool,
		                       .first = first,
		                       .results = (struct query_result *)slab->readback.bytes + first};
		slab->free = &slab->chunks[i];
	}
	slab->family = family;
	slab->type = type;
	slab->next = state->slabs;
	state->slabs = slab;
	return slab;
}

struct chunk *chunk_take(struct vulkan_device *state, uint32_t family, VkQueryType type)
{
	struct slab *slab = state->slabs;
	while (slab && (slab->family != family || slab->type != type || !slab->free))
		slab = slab->next;
	if (!slab)
		slab = add_slab(state, family, type);
	if (!slab) {
		passes_note_limit(WIRE_LIMIT_NO_ROOM);
		return NULL;
	}
	struct chunk *chunk = slab->free;
	slab->free = chunk->next_free;
	chunk->used = 0;
	chunk->holders = 1;
	return chunk;
}

void chunk_release(struct vulkan_device *state, struct chunk *chunk)
{
	if (--chunk->holders > 0)
		return;
	vulkan_thumbnails_destroy(state->device, chunk->thumbnails);
	chunk->thumbnails = NULL;
	chunk->next_free = chunk->slab->free;
	chunk->slab->free = chunk;
}

static VkCommandBuffer record_reset(const struct device *device, const struct chunk *chunk)
{
	VkCommandBuffer commands = readback_begin(device, &chunk->slab->readback);
	if (!commands)
		return VK_NULL_HANDLE;
	OF_DEVICE(vkCmdResetQueryPool)(commands, chunk->pool, chunk->first, CHUNK_QUERIES);
	return OF_DEVICE(vkEndCommandBuffer)(commands) == VK_SUCCESS ? commands : VK_NULL_HANDLE;
}

static VkCommandBuffer record_copy(const struct device *device, const struct chunk *chunk)
{
	const struct readback *readback = &chunk->slab->readback;
	VkMemoryBarrier after_last_copy = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
	                                   .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
	                                   .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT};
	VkCommandBuffer commands = readback_begin(device, readback);
	if (!commands)
		return VK_NULL_HANDLE;
	OF_DEVICE(vkCmdPipelineBarrier)
	(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &after_last_copy, 0,
	 NULL, 0, NULL);
	OF_DEVICE(vkCmdCopyQueryPoolResults)
	(commands, chunk->pool, chunk->first, chunk->used, readback->buffer,
	 sizeof(struct query_result) * chunk->first, sizeof(struct query_result),
	 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
	return readback_end(device, commands) ? commands : VK_NULL_HANDLE;
}

bool chunk_prepare(const struct vulkan_device *state, struct chunk *chunk, VkCommandBuffer *before,
                   VkCommandBuffer *after)
{
	VkCommandBuffer *copy = &chunk->copies[chunk->used - 1];
	if (!chunk->reset)
		chunk->reset = record_reset(state->device, chunk);
	if (!*copy)
		*copy = record_copy(state->device, chunk);
	for (uint32_t i = 0; i < chunk->used; i++)
		chunk->results[i].is_there = 0;
	chunk->submits++;
	*before = chunk->reset;
	*after = *copy;
	return *before && *after;
}

void vulkan_queries_finish(struct vulkan_device *state)
{
	while (state->slabs) {
		struct slab *slab = state->slabs;
		state->slabs = slab->next;
		destroy_slab(state->device, slab);
	}
	state->slab_count = 0;
	state->device = NULL;
}
