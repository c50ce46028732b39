/* Planted work in a render pass: --fill N layers, --triangles N in one draw, --draws N, --redundant N. */
#pragma once

#include <vulkan/vulkan.h>

/* The image has been cleared, and is ready to present before and after. */
void plant_vulkan_draw(VkDevice device, VkCommandBuffer commands, VkImage image, VkExtent2D extent);
void plant_vulkan_finish(VkDevice device);
