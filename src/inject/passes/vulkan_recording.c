#include "inject/passes/vulkan_recording.h"

#include <string.h>

#include "inject/passes/table.h"
#include "inject/passes/vulkan_passes.h"

static struct table_key key_of(const void *buffer)
{
	return (struct table_key){
		.kind = TABLE_VULKAN_RECORDING, .owner = dispatch_key(buffer), .name = (uintptr_t)buffer};
}

struct recording *recording_of(const void *buffer)
{
	struct recording *recording = table_find(key_of(buffer));
	return recording && recording->pool ? recording : NULL;
}

void recording_clear(struct recording *recording)
{
	for (size_t i = 0; i < recording->chunks.count; i++)
		chunk_release(recording->device, recording->chunks.items[i]);
	recording->events.count = recording->texts.count = recording->chunks.count = 0;
	recording->groups.depth = 0;
	recording->submits = 0;
	recording->state = (struct recording_state){0};
}

/* The loader has yet to give the new buffers their device's key. */
void vulkan_passes_allocate(const void *device, const VkCommandBufferAllocateInfo *info,
                            const VkCommandBuffer *buffers)
{
	struct vulkan_device *state = vulkan_device_of(device);
	const struct vulkan_object *pool =
		vulkan_object_of(device, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)info->commandPool);
	if (!state || !pool)
		return;
	pthread_mutex_lock(&state->lock);
	for (uint32_t i = 0; i < info->commandBufferCount; i++) {
		struct table_key key = key_of(device);
		key.name = (uintptr_t)buffers[i];
		struct recording *recording = table_get(key, sizeof(*recording));
		if (!recording)
			break;
		if (!recording->device) {
			recording->next = state->recordings;
			state->recordings = recording;
		}
		recording->device = state;
		recording_clear(recording);
		recording->handle = buffers[i];
		recording->pool = (uint64_t)info->commandPool;
		recording->family = pool->pool.family % MAX_QUEUE_FAMILIES;
		recording->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
		recording->is_protected = pool->pool.is_protected;
	}
	pthread_mutex_unlock(&state->lock);
}

void vulkan_passes_free(const void *device, uint32_t count, const VkCommandBuffer *buffers)
{
	for (uint32_t i = 0; i < count; i++) {
		struct recording *recording = buffers[i] ? recording_of(buffers[i]) : NULL;
		if (!recording)
			continue;
		pthread_mutex_lock(&recording->device->lock);
		recording_clear(recording);
		recording->pool = 0;
		pthread_mutex_unlock(&recording->device->lock);
	}
}

void vulkan_passes_destroy_pool(const void *device, uint64_t pool)
{
	struct vulkan_device *state = vulkan_device_of(device);
	if (!state)
		return;
	pthread_mutex_lock(&state->lock);
	for (struct recording *recording = state->recordings; recording; recording = recording->next) {
		if (recording->pool != pool)
			continue;
		recording_clear(recording);
		recording->pool = 0;
	}
	pthread_mutex_unlock(&state->lock);
}

struct event *recording_add(struct recording *recording, enum event_kind kind)
{
	if (!ARRAY_RESERVE(recording->events, 1))
		return NULL;
	struct event *event = &recording->events.items[recording->events.count++];
	memset(event, 0, sizeof(*event));
	event->kind = kind;
	return event;
}

void recording_add_text(struct recording *recording, struct event *event, const char *bytes, size_t length)
{
	if (!event || length == 0 || !ARRAY_RESERVE(recording->texts, length))
		return;
	event->text = recording->texts.count;
	event->text_length = length;
	memcpy(recording->texts.items + event->text, bytes, length);
	recording->texts.count += length;
}

struct query recording_take_query(struct recording *recording, VkQueryType type)
{
	struct chunk **chunk =
		type == VK_QUERY_TYPE_TIMESTAMP ? &recording->state.stamps : &recording->state.samples;
	if (!*chunk || (*chunk)->used == CHUNK_QUERIES) {
		if (!ARRAY_RESERVE(recording->chunks, 1))
			return (struct query){0};
		pthread_mutex_lock(&recording->device->lock);
		*chunk = chunk_take(recording->device, recording->family, type);
		pthread_mutex_unlock(&recording->device->lock);
		if (!*chunk)
			return (struct query){0};
		recording->chunks.items[recording->chunks.count++] = *chunk;
	}
	return (struct query){.chunk = *chunk, .index = (*chunk)->used++};
}

void recording_append(struct recording *recording, const struct recording *secondary)
{
	if (!ARRAY_RESERVE(recording->chunks, secondary->chunks.count))
		return;
	pthread_mutex_lock(&recording->device->lock);
	for (size_t i = 0; i < secondary->chunks.count; i++) {
		secondary->chunks.items[i]->holders++;
		recording->chunks.items[recording->chunks.count++] = secondary->chunks.items[i];
	}
	pthread_mutex_unlock(&recording->device->lock);
	for (size_t i = 0; i < secondary->events.count; i++) {
		const struct event *original = &secondary->events.items[i];
		struct event *event = recording_add(recording, original->kind);
		if (!event)
			return;
		*event = *original;
		event->text_length = 0;
		if (original->text_length > 0)
			recording_add_text(recording, event, secondary->texts.items + original->text,
			                   original->text_length);
	}
}
