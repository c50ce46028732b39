#include "inject/calls/vulkan_work.h"

#include <stdlib.h>
#include <string.h>

enum {
	KNOWN_BUFFERS = 1 << 16,
	PROBES = 64,
	MAX_SCISSORS = 16
};

struct work {
	uint64_t draws, vertices, dispatches, passes, uploaded_bytes;
};

/* The API lets only one thread at a time record a command buffer. */
static struct recorded {
	_Atomic(const void *) handle;
	struct work work;
	uint32_t experiments; /* under which it was recorded */
	bool was_used;
	uint64_t states[STATE_COUNT];
} buffers[KNOWN_BUFFERS];

static THREAD_LOCAL struct recorded unknown;

static struct recorded *recorded_of(const void *handle)
{
	uint64_t hash = tally_mix(0, (uintptr_t)handle) >> 32;
	bool is_followed = calls_are_counted() || calls_switch(UINT32_MAX);
	for (uint64_t i = 0; is_followed && i < PROBES; i++) {
		struct recorded *buffer = &buffers[(hash + i) % KNOWN_BUFFERS];
		const void *held = atomic_load_explicit(&buffer->handle, memory_order_relaxed);
		if (held == handle)
			return buffer;
		if (held)
			continue;
		if (atomic_compare_exchange_strong(&buffer->handle, &held, handle))
			return buffer;
	}
	calls_count(WIRE_UNSEEN_CALLS, 1, 0);
	unknown = (struct recorded){.handle = NULL};
	return &unknown;
}

void vulkan_state_forget(const void *buffer)
{
	memset(recorded_of(buffer)->states, 0, sizeof(unknown.states));
}

void vulkan_work_begin(const void *buffer)
{
	struct recorded *recorded = recorded_of(buffer);
	recorded->work = (struct work){0};
	recorded->experiments = tally_probing->experiments;
	recorded->was_used = false;
	vulkan_state_forget(buffer);
}

void vulkan_work_draw(struct call *call, const void *buffer, uint64_t draws, uint64_t vertices)
{
	struct work *work = &recorded_of(buffer)->work;
	call->is_skipped |= calls_try(WIRE_NO_DRAWS);
	work->draws += call->is_skipped ? 0 : draws;
	work->vertices += call->is_skipped ? 0 : vertices;
}

void vulkan_work_dispatch(struct call *call, const void *buffer)
{
	call->is_skipped |= calls_try(WIRE_NO_DRAWS);
	recorded_of(buffer)->work.dispatches += !call->is_skipped;
}

void vulkan_work_pass(const void *buffer)
{
	recorded_of(buffer)->work.passes++;
}

void vulkan_work_upload(const void *buffer, uint64_t bytes)
{
	recorded_of(buffer)->work.uploaded_bytes += bytes;
}

void vulkan_work_copy(const void *buffer, uint32_t count, const VkBufferCopy *regions)
{
	for (uint32_t i = 0; i < count; i++)
		vulkan_work_upload(buffer, regions[i].size);
}

void vulkan_work_copy2(const void *buffer, const VkCopyBufferInfo2 *info)
{
	for (uint32_t i = 0; i < info->regionCount; i++)
		vulkan_work_upload(buffer, info->pRegions[i].size);
}

/*
 * A buffer that is recorded in one frame and submitted in the next is only late, and the first frames of a
 * block are discarded for that. One that is used again and again never follows a switch.
 */
static struct work use_buffer(const void *buffer)
{
	struct recorded *recorded = recorded_of(buffer);
	if (!calls_switch(UINT32_MAX))
		return recorded->work;
	bool is_affected = recorded->work.draws + recorded->work.dispatches > 0 || recorded->experiments;
	if (recorded->was_used && is_affected && recorded->experiments != tally_probing->experiments)
		calls_linger(WIRE_LINGERS_IN_COMMANDS);
	recorded->was_used = true;
	return recorded->work;
}

void vulkan_work_execute(const void *buffer, uint32_t count, const VkCommandBuffer *others)
{
	for (uint32_t i = 0; i < count; i++) {
		struct work more = use_buffer(others[i]);
		struct work *work = &recorded_of(buffer)->work;
		work->draws += more.draws;
		work->vertices += more.vertices;
		work->dispatches += more.dispatches;
		work->passes += more.passes;
		work->uploaded_bytes += more.uploaded_bytes;
	}
	vulkan_state_forget(buffer);
}

static void count_work(const void *buffer)
{
	struct work used = use_buffer(buffer);
	const struct work *work = &used;
	calls_count(WIRE_DRAWS, work->draws, work->vertices);
	calls_count(WIRE_DISPATCHES, work->dispatches, 0);
	calls_count(WIRE_PASSES, work->passes, 0);
	calls_count(WIRE_UPLOADS, work->uploaded_bytes > 0, work->uploaded_bytes);
}

void vulkan_work_submit(uint32_t count, const VkSubmitInfo *submits)
{
	for (uint32_t s = 0; s < count; s++) {
		for (uint32_t i = 0; i < submits[s].commandBufferCount; i++)
			count_work(submits[s].pCommandBuffers[i]);
	}
}

void vulkan_work_submit2(uint32_t count, const VkSubmitInfo2 *submits)
{
	for (uint32_t s = 0; s < count; s++) {
		for (uint32_t i = 0; i < submits[s].commandBufferInfoCount; i++)
			count_work(submits[s].pCommandBufferInfos[i].commandBuffer);
	}
}

void vulkan_state_set(struct call *call, const void *buffer, enum vulkan_state state, uint64_t value)
{
	uint64_t *held = &recorded_of(buffer)->states[state];
	call->is_redundant = *held == (value | 1);
	*held = value | 1;
}

void vulkan_state_bind_pipeline(struct call *call, const void *buffer, uint32_t point, uint64_t pipeline)
{
	uint64_t *states = recorded_of(buffer)->states;
	vulkan_state_set(call, buffer, STATE_PIPELINE + (point < 2 ? point : 2), tally_mix(point, pipeline));
	if (!call->is_redundant)
		states[STATE_VIEWPORT] = states[STATE_SCISSOR] = 0;
}

const VkRect2D *vulkan_scissors(const VkRect2D *scissors, uint32_t count)
{
	static const VkRect2D dots[MAX_SCISSORS] = {
		[0 ... MAX_SCISSORS - 1] = {.offset = {0, 0}, .extent = {1, 1}}};
	return calls_try(WIRE_NO_FRAGMENTS) && count <= MAX_SCISSORS ? dots : scissors;
}

static bool has_fixed_scissor(const VkGraphicsPipelineCreateInfo *info)
{
	/* Where nothing is rasterised, the pointer to the viewports may lead anywhere. */
	if (!info->pRasterizationState || info->pRasterizationState->rasterizerDiscardEnable ||
	    !info->pViewportState)
		return false;
	for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++) {
		VkDynamicState state = info->pDynamicState->pDynamicStates[i];
		if (state == VK_DYNAMIC_STATE_SCISSOR || state == VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT)
			return false;
	}
	return info->pViewportState->scissorCount > 0;
}

const void *vulkan_pipelines(const VkGraphicsPipelineCreateInfo *infos, uint32_t count, void **copy)
{
	*copy = NULL;
	for (uint32_t i = 0; i < count && calls_switch(WIRE_NO_FRAGMENTS); i++) {
		if (has_fixed_scissor(&infos[i]))
			calls_linger(WIRE_LINGERS_IN_PIPELINES);
	}
	if (calls_try(WIRE_NO_FRAGMENTS))
		*copy = calloc(count + 1, sizeof(*infos) + sizeof(*infos->pViewportState));
	if (!*copy)
		return infos;
	VkGraphicsPipelineCreateInfo *changed = *copy;
	VkPipelineViewportStateCreateInfo *viewports = (void *)(changed + count);
	for (uint32_t i = 0; i < count; i++) {
		changed[i] = infos[i];
		if (!has_fixed_scissor(&infos[i]))
			continue;
		viewports[i] = *infos[i].pViewportState;
		viewports[i].pScissors = vulkan_scissors(viewports[i].pScissors, viewports[i].scissorCount);
		changed[i].pViewportState = &viewports[i];
	}
	return changed;
}
