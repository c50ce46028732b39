/*
 * GPU time: a timestamp before and after each submitted batch, inside it, so that a wait for its semaphores
 * does not count. The GPU copies them to memory that is looked at later, because asking for them can stall.
 */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "inject/tally/tally.h"
#include "inject/vulkan/busy_spans.h"
#include "inject/vulkan/objects.h"

enum {
	BATCHES_IN_FLIGHT = 256,
	MAX_BATCHES = 16, /* in one call */
	MAX_BUFFERS = 256,
	/* DXVK and vkd3d-proton chain this to their batches. Older headers lack it. */
	LATENCY_SUBMISSION_PRESENT_ID = 1000505005,
};

/* A query's result as the GPU writes it. */
struct stamp {
	uint64_t ticks, is_there;
};

struct timer {
	struct object object;
	bool works;
	struct readback readback;
	VkQueryPool queries;
	double tick_ns;
	uint64_t tick_mask;
	VkCommandBuffer commands[BATCHES_IN_FLIGHT][2]; /* made when first needed */
	uint32_t epochs[BATCHES_IN_FLIGHT];
	uint32_t started, collected;
};

static struct objects timers;

static bool set_up(const struct device *device, VkQueue queue, struct timer *timer)
{
	VkQueueFamilyProperties family;
	VkPhysicalDeviceProperties properties;
	VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
	                                 .queryType = VK_QUERY_TYPE_TIMESTAMP,
	                                 .queryCount = 2 * BATCHES_IN_FLIGHT};
	size_t size_bytes = sizeof(struct stamp) * queries.queryCount;
	uint32_t index = device_family_of(device, queue, &family);
	if (!family.timestampValidBits ||
	    !(family.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
		return false;
	if (!readback_init(device, &timer->readback, index, size_bytes))
		return false;
	if (OF_DEVICE(vkCreateQueryPool)(device->handle, &queries, NULL, &timer->queries) != VK_SUCCESS)
		return false;
	device->instance->properties(device->physical, &properties);
	timer->tick_ns = properties.limits.timestampPeriod;
	timer->tick_mask = UINT64_MAX >> (64 - family.timestampValidBits);
	memset(timer->readback.bytes, 0, size_bytes);
	return true;
}

/* The API lets only one thread at a time use a queue. */
static struct timer *timer_of(const struct device *device, VkQueue queue)
{
	struct timer *timer = object_find(&timers, device, (uintptr_t)queue);
	if (!timer) {
		timer = object_reserve(&timers, sizeof(*timer));
		if (!timer)
			return NULL;
		timer->works = set_up(device, queue, timer);
		object_publish(&timer->object, device, (uintptr_t)queue);
	}
	return timer->works ? timer : NULL;
}

/* The queues of a device share one clock. Another device has its own, so what is known is then forgotten. */
static uint64_t count_new_ticks(const struct timer *timer, uint64_t begin, uint64_t end)
{
	static atomic_flag lock = ATOMIC_FLAG_INIT;
	static struct busy_spans spans;
	static const void *device;
	bool has_wrapped = end < begin;
	if (has_wrapped)
		return (end - begin) & timer->tick_mask;
	while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
		sched_yield();
	if (device != timer->object.owner)
		spans.count = 0;
	device = timer->object.owner;
	uint64_t ticks = busy_spans_add(&spans, (struct busy_span){.begin = begin, .end = end});
	atomic_flag_clear_explicit(&lock, memory_order_release);
	return ticks;
}

static void collect(struct timer *timer)
{
	for (; timer->collected != timer->started; timer->collected++) {
		uint32_t slot = timer->collected % BATCHES_IN_FLIGHT;
		volatile struct stamp *stamps = (struct stamp *)timer->readback.bytes + (size_t)slot * 2;
		if (!stamps[0].is_there || !stamps[1].is_there)
			return;
		atomic_thread_fence(memory_order_acquire);
		uint64_t ticks = count_new_ticks(timer, stamps[0].ticks & timer->tick_mask,
		                                 stamps[1].ticks & timer->tick_mask);
		tally_add_late(WIRE_GPU_TIME, timer->epochs[slot],
		               (uint64_t)((double)ticks * timer->tick_ns));
		stamps[0].is_there = stamps[1].is_there = 0;
	}
}

static bool record(const struct device *device, struct timer *timer, uint32_t slot)
{
	VkCommandBuffer before = readback_begin(device, &timer->readback);
	VkCommandBuffer after = readback_begin(device, &timer->readback);
	if (!before || !after)
		return false;
	OF_DEVICE(vkCmdResetQueryPool)(before, timer->queries, slot * 2, 2);
	OF_DEVICE(vkCmdWriteTimestamp)
	(before, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer->queries, slot * 2);
	OF_DEVICE(vkCmdWriteTimestamp)
	(after, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer->queries, slot * 2 + 1);
	OF_DEVICE(vkCmdCopyQueryPoolResults)
	(after, timer->queries, slot * 2, 2, timer->readback.buffer, sizeof(struct stamp) * slot * 2,
	 sizeof(struct stamp),
	 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
	if (OF_DEVICE(vkEndCommandBuffer)(before) != VK_SUCCESS)
		return false;
	if (!readback_end(device, after))
		return false;
	timer->commands[slot][0] = before;
	timer->commands[slot][1] = after;
	return true;
}

/* The other structures that can hang on a batch count or restrict its command buffers. */
static bool is_plain(const VkBaseInStructure *chain)
{
	while (chain && (chain->sType == VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO ||
	                 (int)chain->sType == LATENCY_SUBMISSION_PRESENT_ID))
		chain = chain->pNext;
	return !chain;
}

/* The two command buffers to put around a batch, or NULL. `room` is how many more fit. */
static const VkCommandBuffer *take_pair(const struct device *device, struct timer *timer, const void *chain,
                                        uint32_t count, size_t room)
{
	uint32_t slot = timer->started % BATCHES_IN_FLIGHT;
	if (count == 0)
		return NULL;
	bool has_free_slot = timer->started - timer->collected != BATCHES_IN_FLIGHT;
	bool can_time = is_plain(chain) && count + 2 <= room && has_free_slot;
	if (can_time && !timer->commands[slot][0])
		can_time = record(device, timer, slot);
	if (!can_time) {
		tally_add(WIRE_GPU_UNTIMED, 1, 0);
		return NULL;
	}
	timer->epochs[slot] = tally_epoch();
	timer->started++;
	return timer->commands[slot];
}

static struct timer *begin(const struct device *device, VkQueue queue, uint32_t count)
{
	if (!(tally_probing->probes & WIRE_PROBE_GPU) || device->instance->serves_gl)
		return NULL;
	struct timer *timer = timer_of(device, queue);
	if (!timer)
		return NULL;
	collect(timer);
	if (count > MAX_BATCHES) {
		tally_add(WIRE_GPU_UNTIMED, 1, 0);
		return NULL;
	}
	return timer;
}

/* What was not submitted never comes, and would hold up all after it. */
static VkResult end(struct timer *timer, uint32_t started, VkResult result)
{
	if (result != VK_SUCCESS)
		timer->started = started;
	return result;
}

VkResult timer_submit(const struct device *device, VkQueue queue, uint32_t count, const VkSubmitInfo *submits,
                      VkFence fence)
{
	struct timer *timer = begin(device, queue, count);
	if (!timer)
		return device->submit(queue, count, submits, fence);
	VkSubmitInfo timed[MAX_BATCHES];
	VkCommandBuffer buffers[MAX_BUFFERS];
	uint32_t started = timer->started;
	for (uint32_t i = 0, used = 0; i < count; i++) {
		uint32_t own = submits[i].commandBufferCount;
		const VkCommandBuffer *pair =
			take_pair(device, timer, submits[i].pNext, own, MAX_BUFFERS - used);
		timed[i] = submits[i];
		if (!pair)
			continue;
		timed[i].pCommandBuffers = buffers + used;
		timed[i].commandBufferCount += 2;
		buffers[used++] = pair[0];
		for (uint32_t b = 0; b < own; b++)
			buffers[used++] = submits[i].pCommandBuffers[b];
		buffers[used++] = pair[1];
	}
	return end(timer, started, device->submit(queue, count, timed, fence));
}

VkResult timer_submit2(const struct device *device, VkQueue queue, uint32_t count,
                       const VkSubmitInfo2 *submits, VkFence fence)
{
	struct timer *timer = begin(device, queue, count);
	if (!timer)
		return device->submit2(queue, count, submits, fence);
	VkSubmitInfo2 timed[MAX_BATCHES];
	VkCommandBufferSubmitInfo buffers[MAX_BUFFERS];
	uint32_t started = timer->started;
	for (uint32_t i = 0, used = 0; i < count; i++) {
		uint32_t own = submits[i].commandBufferInfoCount;
		const VkCommandBuffer *pair = take_pair(device, timer, submits[i].pNext, own,
		                                        submits[i].flags ? 0 : MAX_BUFFERS - used);
		timed[i] = submits[i];
		if (!pair)
			continue;
		timed[i].pCommandBufferInfos = buffers + used;
		timed[i].commandBufferInfoCount += 2;
		buffers[used++] =
			(VkCommandBufferSubmitInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
		                                    .pNext = NULL,
		                                    .commandBuffer = pair[0]};
		for (uint32_t b = 0; b < own; b++)
			buffers[used++] = submits[i].pCommandBufferInfos[b];
		buffers[used++] =
			(VkCommandBufferSubmitInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
		                                    .pNext = NULL,
		                                    .commandBuffer = pair[1]};
	}
	return end(timer, started, device->submit2(queue, count, timed, fence));
}

void timer_finish(const struct device *device)
{
	for (struct object *object = timers.first; object; object = object->next) {
		struct timer *timer = (struct timer *)object;
		if (object->owner != device || !object->key)
			continue;
		if (timer->works)
			collect(timer);
		readback_finish(device, &timer->readback);
		OF_DEVICE(vkDestroyQueryPool)(device->handle, timer->queries, NULL);
		object->owner = NULL;
		object_release(object);
	}
}
