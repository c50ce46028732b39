/* The objects of the Vulkan scene, which scene_vulkan_objects.c makes. */
#pragma once

#define VK_USE_PLATFORM_XLIB_KHR
#include <vulkan/vulkan.h>

#include "scene.h"

#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : plant_fail(#call))

enum {
	MAX_IMAGES = 8
};

struct target {
	VkFormat format;
	VkExtent2D extent;
	VkImage image;
	VkImageView view;
	VkRenderPass pass;
	VkFramebuffer framebuffer;
	VkDescriptorSet set; /* that samples it */
	VkImageLayout final_layout;
};

struct scene {
	bool has_labels, is_dynamic;
	VkInstance instance;
	VkPhysicalDevice physical;
	VkDevice device;
	VkQueue queue, compute_queue;
	VkCommandPool pool;
	VkSwapchainKHR swapchain;
	uint32_t image_count;
	struct target shadows, opaque, fog, bloom, windows[MAX_IMAGES];
	VkBuffer corners;
	VkPipelineLayout layout;
	VkPipeline pipelines[SHADER_COUNT];
};

void scene_init(struct scene *scene);

static inline bool target_is_depth(const struct target *target)
{
	return target->format == VK_FORMAT_D16_UNORM;
}

static inline VkImageLayout target_layout(const struct target *target)
{
	return target_is_depth(target) ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
	                               : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
}

static inline VkImageSubresourceRange target_range(const struct target *target)
{
	return (VkImageSubresourceRange){
		target_is_depth(target) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
}
