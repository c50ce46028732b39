/* Copies out what a render pass has drawn, for an inspection. */
#pragma once

#include "inject/passes/vulkan_objects.h"

struct thumbnail_copy;

/*
 * Records the copy of the first attachment that can be read. Call this just after the pass. The result is put
 * before those in `list`, and is NULL if there is no such attachment.
 */
struct thumbnail_copy *vulkan_thumbnail_record(VkCommandBuffer commands, uint32_t family,
                                               const struct rendering *rendering,
                                               struct thumbnail_copy **list);
/* Call this once the GPU has done the copy. */
void vulkan_thumbnail_send(const struct thumbnail_copy *copy, uint32_t pass);
void vulkan_thumbnails_destroy(const struct device *device, struct thumbnail_copy *list);
