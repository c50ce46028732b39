/* What the layer needs to know of a device to give it work of its own. */
#include <string.h>

#include "inject/vulkan/objects.h"

uint32_t device_family_of(const struct device *device, VkQueue queue, VkQueueFamilyProperties *properties)
{
	VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
	uint32_t count = MAX_QUEUE_FAMILIES;
	OF_INSTANCE(vkGetPhysicalDeviceQueueFamilyProperties)(device->physical, &count, families);
	for (uint32_t family = 0; family < count; family++) {
		for (uint32_t i = 0; i < device->queue_counts[family]; i++) {
			VkQueue other = VK_NULL_HANDLE;
			OF_DEVICE(vkGetDeviceQueue)(device->handle, family, i, &other);
			if (other == queue) {
				*properties = families[family];
				return family;
			}
		}
	}
	*properties = (VkQueueFamilyProperties){0};
	return UINT32_MAX;
}

/* The host's cache makes reading many times faster. */
static uint32_t memory_type_of(const struct device *device, uint32_t allowed)
{
	VkMemoryPropertyFlags needed =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	VkPhysicalDeviceMemoryProperties memory;
	uint32_t best = UINT32_MAX;
	OF_INSTANCE(vkGetPhysicalDeviceMemoryProperties)(device->physical, &memory);
	for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
		VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
		if (!(allowed >> i & 1) || (flags & needed) != needed)
			continue;
		if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
			return i;
		best = best < i ? best : i;
	}
	return best;
}

bool readback_init(const struct device *device, struct readback *readback, uint32_t family, size_t size_bytes)
{
	VkDevice handle = device->handle;
	VkMemoryRequirements needs;
	VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
	                             .size = size_bytes,
	                             .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
	VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
	                                .queueFamilyIndex = family};
	if (OF_DEVICE(vkCreateBuffer)(handle, &buffer, NULL, &readback->buffer) != VK_SUCCESS)
		return false;
	if (OF_DEVICE(vkCreateCommandPool)(handle, &pool, NULL, &readback->pool) != VK_SUCCESS)
		return false;
	OF_DEVICE(vkGetBufferMemoryRequirements)(handle, readback->buffer, &needs);
	VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
	                               .pNext = NULL,
	                               .allocationSize = needs.size,
	                               .memoryTypeIndex = memory_type_of(device, needs.memoryTypeBits)};
	if (memory.memoryTypeIndex == UINT32_MAX)
		return false;
	if (OF_DEVICE(vkAllocateMemory)(handle, &memory, NULL, &readback->memory) != VK_SUCCESS)
		return false;
	if (OF_DEVICE(vkBindBufferMemory)(handle, readback->buffer, readback->memory, 0) != VK_SUCCESS)
		return false;
	return OF_DEVICE(vkMapMemory)(handle, readback->memory, 0, VK_WHOLE_SIZE, 0, &readback->bytes) ==
	       VK_SUCCESS;
}

VkCommandBuffer readback_begin(const struct device *device, const struct readback *readback)
{
	VkCommandBuffer commands = VK_NULL_HANDLE;
	VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
	                                   .commandPool = readback->pool,
	                                   .commandBufferCount = 1};
	VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
	                                  .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
	if (OF_DEVICE(vkAllocateCommandBuffers)(device->handle, &one, &commands) != VK_SUCCESS)
		return VK_NULL_HANDLE;
	/* The loader does this for the program's own objects. Layers below find their device by it. */
	memcpy(commands, device->handle, sizeof(void *));
	if (OF_DEVICE(vkBeginCommandBuffer)(commands, &begin) != VK_SUCCESS)
		return VK_NULL_HANDLE;
	return commands;
}

bool readback_end(const struct device *device, VkCommandBuffer commands)
{
	VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
	                           .pNext = NULL,
	                           .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
	                           .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
	OF_DEVICE(vkCmdPipelineBarrier)
	(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0,
	 NULL);
	return OF_DEVICE(vkEndCommandBuffer)(commands) == VK_SUCCESS;
}

void readback_finish(const struct device *device, const struct readback *readback)
{
	OF_DEVICE(vkDestroyCommandPool)(device->handle, readback->pool, NULL);
	OF_DEVICE(vkDestroyBuffer)(device->handle, readback->buffer, NULL);
	OF_DEVICE(vkFreeMemory)(device->handle, readback->memory, NULL);
}

bool readback_allow(const struct device *device, VkSwapchainCreateInfoKHR *info)
{
	VkSurfaceCapabilitiesKHR able = {0};
	PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR ask =
		OF_INSTANCE(vkGetPhysicalDeviceSurfaceCapabilitiesKHR);
	bool is_protected = info->flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR;
	if (is_protected || info->presentMode > VK_PRESENT_MODE_FIFO_RELAXED_KHR || !ask)
		return false;
	if (ask(device->physical, info->surface, &able) != VK_SUCCESS)
		return false;
	if (!(able.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT))
		return false;
	info->imageUsage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
	return true;
}
