/* Tracks the state that Vulkan command buffers set, and their work, which counts when they are submitted. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "inject/passes/vulkan_formats.h"
#include "inject/passes/vulkan_passes.h"

enum vulkan_state {
	STATE_PIPELINE, /* plus the bind point: graphics, compute, or any other */
	STATE_DESCRIPTORS = STATE_PIPELINE + 3,
	STATE_CONSTANTS,
	STATE_VERTEX_BUFFERS,
	STATE_INDEX_BUFFER,
	/* Another pipeline may overwrite these. */
	STATE_VIEWPORT,
	STATE_SCISSOR,
	STATE_COUNT
};

void vulkan_work_begin(const void *buffer);
void vulkan_work_draw(struct call *call, const void *buffer, uint64_t draws, uint64_t vertices);
void vulkan_work_dispatch(struct call *call, const void *buffer);
void vulkan_work_pass(const void *buffer);
void vulkan_work_upload(const void *buffer, uint64_t bytes);
void vulkan_work_copy(const void *buffer, uint32_t count, const VkBufferCopy *regions);
void vulkan_work_copy2(const void *buffer, const VkCopyBufferInfo2 *info);
void vulkan_work_execute(const void *buffer, uint32_t count, const VkCommandBuffer *others);
void vulkan_work_submit(uint32_t count, const VkSubmitInfo *submits);
void vulkan_work_submit2(uint32_t count, const VkSubmitInfo2 *submits);

/* Marks the call if the last one of its kind was the same. */
void vulkan_state_set(struct call *call, const void *buffer, enum vulkan_state state, uint64_t value);
void vulkan_state_bind_pipeline(struct call *call, const void *buffer, uint32_t point, uint64_t pipeline);
void vulkan_state_forget(const void *buffer);

/* For no-fragments: each gives what to pass on in place of its argument. The caller frees *copy. */
const VkRect2D *vulkan_scissors(const VkRect2D *scissors, uint32_t count);
const void *vulkan_pipelines(const VkGraphicsPipelineCreateInfo *infos, uint32_t count, void **copy);
