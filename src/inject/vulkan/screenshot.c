/* Copies a swapchain's image out on the presenting queue, just before it is presented. */
#include <string.h>

#include "inject/recorder/pictures.h"
#include "inject/vulkan/objects.h"

#define TIMEOUT_NS UINT64_C(30000000000)

enum {
	MAX_IMAGES = 64,
	MAX_SEMAPHORES = 64
};

struct copy {
	struct readback readback;
	VkCommandBuffer commands;
	VkFence fence;
};

static enum wire_pixels pixels_of(VkFormat format)
{
	switch (format) {
	case VK_FORMAT_R8G8B8A8_UNORM:
	case VK_FORMAT_R8G8B8A8_SRGB:
	case VK_FORMAT_A8B8G8R8_UNORM_PACK32:
	case VK_FORMAT_A8B8G8R8_SRGB_PACK32:
		return WIRE_RGBA8;
	case VK_FORMAT_B8G8R8A8_UNORM:
	case VK_FORMAT_B8G8R8A8_SRGB:
		return WIRE_BGRA8;
	case VK_FORMAT_A2B10G10R10_UNORM_PACK32:
		return WIRE_RGB10;
	case VK_FORMAT_A2R10G10B10_UNORM_PACK32:
		return WIRE_BGR10;
	case VK_FORMAT_R5G6B5_UNORM_PACK16:
		return WIRE_BGR565;
	case VK_FORMAT_R16G16B16A16_SFLOAT:
		return WIRE_RGBA_HALF;
	default:
		return WIRE_PIXELS_COUNT;
	}
}

static bool copy_init(const struct device *device, struct copy *copy, uint32_t family, size_t size_bytes)
{
	VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
	if (!readback_init(device, &copy->readback, family, size_bytes))
		return false;
	if (device->create_fence(device->handle, &fence, NULL, &copy->fence) != VK_SUCCESS)
		return false;
	copy->commands = readback_begin(device, &copy->readback);
	return copy->commands != VK_NULL_HANDLE;
}

static void copy_finish(const struct device *device, const struct copy *copy)
{
	device->destroy_fence(device->handle, copy->fence, NULL);
	readback_finish(device, &copy->readback);
}

static bool record_copy(const struct device *device, const struct copy *copy, VkImage image,
                        VkExtent2D extent)
{
	VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	VkImageMemoryBarrier before = {
		.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
		.oldLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
		.newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
		.srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.image = image,
		.subresourceRange = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT,
	                             .levelCount = 1,
	                             .layerCount = 1},
	};
	VkImageMemoryBarrier after = before;
	after.srcAccessMask = after.dstAccessMask = 0;
	after.oldLayout = before.newLayout;
	after.newLayout = before.oldLayout;
	VkBufferImageCopy region = {
		.imageSubresource = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
		.imageExtent = {.width = extent.width, .height = extent.height, .depth = 1}};
	PFN_vkCmdPipelineBarrier barrier = OF_DEVICE(vkCmdPipelineBarrier);
	barrier(copy->commands, all, all, 0, 0, NULL, 0, NULL, 1, &before);
	OF_DEVICE(vkCmdCopyImageToBuffer)
	(copy->commands, image, before.newLayout, copy->readback.buffer, 1, &region);
	barrier(copy->commands, all, all, 0, 0, NULL, 0, NULL, 1, &after);
	return readback_end(device, copy->commands);
}

/* The copy waits for the present's semaphores in its place, and the present then for the copy. */
static VkResult run_copy(const struct device *device, const struct copy *copy, VkQueue queue,
                         VkPresentInfoKHR *present)
{
	VkPipelineStageFlags stages[MAX_SEMAPHORES];
	VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
	                       .pNext = NULL,
	                       .waitSemaphoreCount = present->waitSemaphoreCount,
	                       .pWaitSemaphores = present->pWaitSemaphores,
	                       .pWaitDstStageMask = stages,
	                       .commandBufferCount = 1,
	                       .pCommandBuffers = &copy->commands};
	for (uint32_t i = 0; i < MAX_SEMAPHORES; i++)
		stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	VkResult result = device->submit(queue, 1, &submit, copy->fence);
	if (result != VK_SUCCESS)
		return result;
	present->waitSemaphoreCount = 0;
	return device->wait_for_fences(device->handle, 1, &copy->fence, VK_TRUE, TIMEOUT_NS);
}

static enum wire_picture_problem take(const struct device *device, VkQueue queue,
                                      const struct swapchain *swapchain, VkPresentInfoKHR *present,
                                      uint32_t index, struct shot *shot)
{
	VkImage images[MAX_IMAGES];
	uint32_t count = MAX_IMAGES;
	VkQueueFamilyProperties able;
	uint32_t family = device_family_of(device, queue, &able);
	struct copy copy = {0};
	bool can_copy =
		able.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
	if (!swapchain->is_readable || !can_copy || present->waitSemaphoreCount > MAX_SEMAPHORES)
		return WIRE_PICTURE_UNREADABLE;
	if (OF_DEVICE(vkGetSwapchainImagesKHR)(device->handle, present->pSwapchains[index], &count, images) <
	    VK_SUCCESS)
		return WIRE_PICTURE_UNREADABLE;
	if (present->pImageIndices[index] >= count)
		return WIRE_PICTURE_UNREADABLE;
	if (pixels_of(swapchain->format) == WIRE_PIXELS_COUNT)
		return WIRE_PICTURE_UNKNOWN_FORMAT;
	if (!picture_room(shot, pixels_of(swapchain->format), swapchain->extent.width,
	                  swapchain->extent.height))
		return shot->picture.problem;
	VkResult result = VK_ERROR_UNKNOWN;
	if (copy_init(device, &copy, family, shot->size_bytes)) {
		if (record_copy(device, &copy, images[present->pImageIndices[index]], swapchain->extent))
			result = run_copy(device, &copy, queue, present);
	}
	bool is_read = result == VK_SUCCESS;
	if (is_read)
		memcpy(shot->pixels, copy.readback.bytes, shot->size_bytes);
	/* What the GPU may still use must not be destroyed. */
	if (result != VK_TIMEOUT)
		copy_finish(device, &copy);
	return is_read ? WIRE_PICTURE_TAKEN : WIRE_PICTURE_DRIVER_FAILED;
}

void screenshot_if_due(const struct device *device, VkQueue queue, const struct swapchain *swapchain,
                       VkPresentInfoKHR *present, uint32_t index)
{
	struct shot shot;
	struct recorder_stream *stream =
		recorder_stream(WIRE_API_VULKAN, device->instance, (uint64_t)swapchain->surface);
	if (!stream)
		return;
	if (!picture_is_due(stream, &shot))
		return;
	shot.picture.problem = take(device, queue, swapchain, present, index, &shot);
	picture_send(stream, &shot);
}
