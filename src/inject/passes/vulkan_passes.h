/*
 * Follows the recording and the submitting of Vulkan command buffers: it puts timestamps around their passes,
 * and skips what an experiment names. The generated wrappers call these while passes are followed.
 */
#pragma once

#include "inject/passes/vulkan_bindings.h"
#include "inject/passes/vulkan_objects.h"

/* These are in vulkan_recording.c. */
void vulkan_passes_allocate(const void *device, const VkCommandBufferAllocateInfo *info,
                            const VkCommandBuffer *buffers);
void vulkan_passes_free(const void *device, uint32_t count, const VkCommandBuffer *buffers);
void vulkan_passes_destroy_pool(const void *device, uint64_t pool);

/* This and the two that end a pass come after the program's call, and the others before it. */
void vulkan_passes_begin(const void *buffer, const VkCommandBufferBeginInfo *info);
void vulkan_passes_begin_render_pass(const void *buffer, const VkRenderPassBeginInfo *info);
void vulkan_passes_begin_rendering(const void *buffer, const VkRenderingInfo *info);
void vulkan_passes_end_pass(const void *buffer);
/* Before a command that is no dispatch's: a copy, a clear, or the end of the buffer. */
void vulkan_passes_end_compute(const void *buffer);
void vulkan_passes_push_label(const void *buffer, const char *text);
void vulkan_passes_pop_label(const void *buffer);
/* A pipeline of 0 stands for shaders that are bound in another way. */
void vulkan_passes_bind_pipeline(const void *buffer, int32_t point, uint64_t pipeline);
void vulkan_passes_note_query(const void *buffer, uint64_t pool, bool begins);
/* These two may set call->is_skipped. */
void vulkan_passes_execute(struct call *call, const void *buffer, uint32_t count,
                           const VkCommandBuffer *others);
void vulkan_passes_work(struct call *call, const void *buffer, int32_t point, struct gpu_work work);
/* If call->is_inspected: the call's arguments, and then its end. */
void vulkan_passes_argument(const void *buffer, const char *name, int64_t value);
void vulkan_passes_end_work(const void *buffer);

/* These are in vulkan_submit.c. */
struct submitting {
	const void *submits; /* to pass on in place of the program's */
	uint32_t count;
	void *memory;
	struct pending *pending;
};

void vulkan_passes_submit(const void *queue, struct submitting *submitting, bool is_version_2);
void vulkan_passes_end_submit(const void *queue, struct submitting *submitting, int32_t result);
void vulkan_passes_push_queue_label(const void *queue, const char *text);
void vulkan_passes_pop_queue_label(const void *queue);
void vulkan_passes_destroy_device(const void *device);
