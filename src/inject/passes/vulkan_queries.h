/*
 * Lends out queries in chunks, for the program's command buffers to write. When one of those is submitted, a
 * command buffer of framelab's before it resets each chunk, and one after it copies the results to mapped
 * memory. So no query is reset inside a render pass, a buffer can be used again, and nothing ever waits for a
 * result.
 */
#pragma once

#include <pthread.h>

#include "inject/passes/spans.h"
#include "inject/vulkan/objects.h"

enum {
	CHUNK_QUERIES = 64
};

/* A query's result as the GPU writes it. */
struct query_result {
	uint64_t value, is_there;
};

struct slab;
struct thumbnail_copy;

struct chunk {
	struct slab *slab;
	struct chunk *next_free;
	VkQueryPool pool;
	uint32_t first, used;
	volatile struct query_result *results;
	uint32_t holders;
	uint32_t submits; /* tells whether the results are still those of some submit */
	VkCommandBuffer reset, copies[CHUNK_QUERIES]; /* made when first needed; a copy for each count */
	struct thumbnail_copy *thumbnails;            /* which go when the chunk is given back */
};

struct query {
	struct chunk *chunk; /* NULL for none */
	uint32_t index;
};

struct vulkan_queue;
struct recording;

struct vulkan_device {
	const struct device *device; /* NULL once it is destroyed */
	bool is_tiler, is_software;
	double tick_ns;
	VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
	PFN_vkCmdWriteTimestamp write_timestamp;
	PFN_vkCmdBeginQuery begin_query;
	PFN_vkCmdEndQuery end_query;

	pthread_mutex_t lock; /* of all that follows, and of the chunks' holders */
	struct slab *slabs;
	uint32_t slab_count;
	struct vulkan_queue *queues;
	struct recording *recordings;
};

/* `owner` is the device, or any queue or command buffer of it. Returns NULL without memory. */
struct vulkan_device *vulkan_device_of(const void *owner);

/* The calls below need the device's lock. This returns an empty chunk with one holder, or NULL. */
struct chunk *chunk_take(struct vulkan_device *state, uint32_t family, VkQueryType type);
void chunk_release(struct vulkan_device *state, struct chunk *chunk);
/* Readies the chunk for a submit. Returns false if its two command buffers cannot be made. */
bool chunk_prepare(const struct vulkan_device *state, struct chunk *chunk, VkCommandBuffer *before,
                   VkCommandBuffer *after);
void vulkan_queries_finish(struct vulkan_device *state);
