/* Plays the events of submitted command buffers through, and takes up their queries' results when they are
 * there. */
#pragma once

#include "inject/passes/vulkan_recording.h"

/* The queries of one submit. */
struct pending;

/* All of these need the device's lock. Those that return a pointer return NULL without memory. */
struct vulkan_queue *vulkan_queue_of(struct vulkan_device *device, const void *handle);
struct groups *vulkan_queue_groups(struct vulkan_queue *queue);
struct pending *pending_create(void);
/* Call this after the recording's chunks have been prepared. */
void vulkan_queue_play(struct vulkan_queue *queue, const struct recording *recording,
                       struct pending *pending);
/* Takes `pending` over. */
void vulkan_queue_await(struct vulkan_queue *queue, struct pending *pending, bool is_submitted);
void vulkan_queues_collect(struct vulkan_device *device);
void vulkan_queues_finish(struct vulkan_device *device);
