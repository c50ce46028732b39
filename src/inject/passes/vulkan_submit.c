/* Puts framelab's command buffers around those of a submit that write its queries. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inject/passes/vulkan_ordinals.h"
#include "inject/passes/vulkan_passes.h"
#include "inject/passes/vulkan_queue.h"

/* Either version of a submit. An entry is a VkCommandBuffer, or a VkCommandBufferSubmitInfo. */
struct rewriting {
	bool is_version_2;
	size_t batch_size, entry_size;
	struct vulkan_device *device;
	struct vulkan_queue *queue;
	struct pending *pending;
	char *next_batch, *next_entry;
	VkCommandBuffer *copies; /* that are still to be added */
	size_t copy_count;
};

struct entries {
	const char *items;
	uint32_t count;
};

static struct entries entries_of(const struct rewriting *rewriting, const void *batch)
{
	const VkSubmitInfo *first = batch;
	const VkSubmitInfo2 *second = batch;
	if (rewriting->is_version_2)
		return (struct entries){.items = (const char *)second->pCommandBufferInfos,
		                        .count = second->commandBufferInfoCount};
	return (struct entries){.items = (const char *)first->pCommandBuffers,
	                        .count = first->commandBufferCount};
}

static struct recording *recording_at(const struct rewriting *rewriting, struct entries entries, size_t index)
{
	const void *entry = entries.items + index * rewriting->entry_size;
	if (rewriting->is_version_2)
		return recording_of(((const VkCommandBufferSubmitInfo *)entry)->commandBuffer);
	return recording_of(*(const VkCommandBuffer *)entry);
}

static void add_own(struct rewriting *rewriting, VkCommandBuffer commands)
{
	VkCommandBufferSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
	                                  .commandBuffer = commands};
	const void *entry = rewriting->is_version_2 ? (const void *)&info : (const void *)&commands;
	rewriting->next_entry = mempcpy(rewriting->next_entry, entry, rewriting->entry_size);
}

/* Adds a batch that has the entries from `first` on. `model` is the program's, or NULL for one of framelab's.
 */
static void add_batch(struct rewriting *rewriting, const void *model, const char *first)
{
	uint32_t count = (uint32_t)((size_t)(rewriting->next_entry - first) / rewriting->entry_size);
	void *batch = rewriting->next_batch;
	rewriting->next_batch += rewriting->batch_size;
	if (rewriting->is_version_2) {
		VkSubmitInfo2 *info = memcpy(batch, model, sizeof(*info));
		info->commandBufferInfoCount = count;
		info->pCommandBufferInfos = (const void *)first;
		return;
	}
	VkSubmitInfo *info = batch;
	*info = model ? *(const VkSubmitInfo *)model : (VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
	info->commandBufferCount = count;
	info->pCommandBuffers = (const void *)first;
}

/* Adds the resets for the entries in that range, and plays their events. */
static void prepare(struct rewriting *rewriting, struct entries entries, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		struct recording *recording = recording_at(rewriting, entries, i);
		if (!recording)
			continue;
		for (size_t c = 0; c < recording->chunks.count; c++) {
			VkCommandBuffer reset = VK_NULL_HANDLE;
			VkCommandBuffer *copy = &rewriting->copies[rewriting->copy_count];
			if (!chunk_prepare(rewriting->device, recording->chunks.items[c], &reset, copy)) {
				tally_shared->is_full = true;
				continue;
			}
			add_own(rewriting, reset);
			rewriting->copy_count++;
		}
		recording->submits++;
		vulkan_queue_play(rewriting->queue, recording, rewriting->pending);
	}
}

static void add_programs(struct rewriting *rewriting, struct entries entries, size_t first, size_t end)
{
	if (end > first)
		rewriting->next_entry =
			mempcpy(rewriting->next_entry, entries.items + first * rewriting->entry_size,
		                (end - first) * rewriting->entry_size);
}

static void add_copies(struct rewriting *rewriting)
{
	for (size_t i = 0; i < rewriting->copy_count; i++)
		add_own(rewriting, rewriting->copies[i]);
	rewriting->copy_count = 0;
}

/*
 * A buffer for simultaneous use may come twice, and has to be reset between, so it begins a new run of
 * buffers. But nothing may come between those that share a suspended pass.
 */
static size_t find_run_end(const struct rewriting *rewriting, struct entries entries, size_t first)
{
	for (size_t end = first + 1; end < entries.count; end++) {
		const struct recording *previous = recording_at(rewriting, entries, end - 1);
		const struct recording *recording = recording_at(rewriting, entries, end);
		if (!recording || !recording->state.is_simultaneous ||
		    (previous && previous->state.is_suspending))
			continue;
		return end;
	}
	return entries.count;
}

/* In the batch itself, so that whatever the program waits for covers the copies too. */
static void rewrite_batch(struct rewriting *rewriting, const void *batch)
{
	struct entries entries = entries_of(rewriting, batch);
	const char *start = rewriting->next_entry;
	for (size_t first = 0, end = 0; first < entries.count; first = end) {
		end = find_run_end(rewriting, entries, first);
		prepare(rewriting, entries, first, end);
		add_programs(rewriting, entries, first, end);
		add_copies(rewriting);
	}
	add_batch(rewriting, batch, start);
}

/* A batch for a group of devices has a mask for each of its buffers, so framelab's get batches of their own.
 */
static void surround_batch(struct rewriting *rewriting, const void *batch)
{
	struct entries entries = entries_of(rewriting, batch);
	const char *start = rewriting->next_entry;
	prepare(rewriting, entries, 0, entries.count);
	add_batch(rewriting, NULL, start);
	start = rewriting->next_entry;
	add_programs(rewriting, entries, 0, entries.count);
	add_batch(rewriting, batch, start);
	start = rewriting->next_entry;
	add_copies(rewriting);
	add_batch(rewriting, NULL, start);
}

static void rewrite(struct rewriting *rewriting, struct submitting *submitting)
{
	const char *batches = submitting->submits;
	size_t entry_count = 0;
	size_t chunk_count = 0;
	for (size_t b = 0; b < submitting->count; b++) {
		struct entries entries = entries_of(rewriting, batches + b * rewriting->batch_size);
		entry_count += entries.count;
		for (size_t i = 0; i < entries.count; i++) {
			const struct recording *recording = recording_at(rewriting, entries, i);
			chunk_count += recording ? recording->chunks.count : 0;
		}
	}
	size_t batch_bytes = 3 * (size_t)submitting->count * rewriting->batch_size;
	size_t entry_bytes = (entry_count + 2 * chunk_count) * rewriting->entry_size;
	char *memory = malloc(batch_bytes + entry_bytes + chunk_count * sizeof(VkCommandBuffer));
	if (!memory) {
		tally_shared->is_full = true;
		return;
	}
	rewriting->next_batch = memory;
	rewriting->next_entry = memory + batch_bytes;
	rewriting->copies = (void *)(memory + batch_bytes + entry_bytes);
	for (size_t b = 0; b < submitting->count; b++) {
		const VkBaseInStructure *batch = (const void *)(batches + b * rewriting->batch_size);
		if (chain_find(batch->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO))
			surround_batch(rewriting, batch);
		else
			rewrite_batch(rewriting, batch);
	}
	submitting->submits = submitting->memory = memory;
	submitting->count = (uint32_t)((size_t)(rewriting->next_batch - memory) / rewriting->batch_size);
}

void vulkan_passes_submit(const void *queue, struct submitting *submitting, bool is_version_2)
{
	struct rewriting rewriting = {
		.is_version_2 = is_version_2,
		.batch_size = is_version_2 ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo),
		.entry_size = is_version_2 ? sizeof(VkCommandBufferSubmitInfo) : sizeof(VkCommandBuffer),
		.device = vulkan_device_of(queue)};
	int saved = errno;
	if (!rewriting.device)
		return;
	vulkan_ordinals_note_submit();
	pthread_mutex_lock(&rewriting.device->lock);
	vulkan_queues_collect(rewriting.device);
	rewriting.queue = vulkan_queue_of(rewriting.device, queue);
	if (rewriting.queue && submitting->count > 0)
		submitting->pending = rewriting.pending = pending_create();
	if (rewriting.pending)
		rewrite(&rewriting, submitting);
	pthread_mutex_unlock(&rewriting.device->lock);
	errno = saved;
}

void vulkan_passes_end_submit(const void *queue, struct submitting *submitting, int32_t result)
{
	free(submitting->memory);
	if (!submitting->pending)
		return;
	struct vulkan_device *device = vulkan_device_of(queue);
	pthread_mutex_lock(&device->lock);
	vulkan_queue_await(vulkan_queue_of(device, queue), submitting->pending, result == VK_SUCCESS);
	pthread_mutex_unlock(&device->lock);
}

/* `text` is NULL to end a label. */
static void label_queue(const void *handle, const char *text)
{
	struct vulkan_device *device = vulkan_device_of(handle);
	if (!device)
		return;
	pthread_mutex_lock(&device->lock);
	struct vulkan_queue *queue = vulkan_queue_of(device, handle);
	if (queue && text)
		groups_push(vulkan_queue_groups(queue), text, -1);
	else if (queue)
		groups_pop(vulkan_queue_groups(queue));
	pthread_mutex_unlock(&device->lock);
}

void vulkan_passes_push_queue_label(const void *queue, const char *text)
{
	label_queue(queue, text ? text : "");
}

void vulkan_passes_pop_queue_label(const void *queue)
{
	label_queue(queue, NULL);
}

void vulkan_passes_destroy_device(const void *device)
{
	struct vulkan_device *state = device ? vulkan_device_of(device) : NULL;
	if (!state)
		return;
	pthread_mutex_lock(&state->lock);
	vulkan_queues_finish(state);
	for (struct recording *recording = state->recordings; recording; recording = recording->next) {
		recording_clear(recording);
		recording->pool = 0;
	}
	vulkan_queries_finish(state);
	pthread_mutex_unlock(&state->lock);
}
