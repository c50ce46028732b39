/*
 * Stands in for a failing GPU, below framelab's layer: every FAULTY_EVERY-th present reports FAULTY_RESULT.
 * With FAULTY_TICK_NS, its timer runs that much too fast. It serves one instance and one device.
 */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_instance_lookup;
static PFN_vkGetDeviceProcAddr next_device_lookup;
static PFN_vkQueuePresentKHR next_present;
static PFN_vkGetPhysicalDeviceProperties next_properties;
static VkInstance instance;

PFN_vkVoidFunction faulty_instance_lookup(VkInstance handle, const char *name);
PFN_vkVoidFunction faulty_device_lookup(VkDevice device, const char *name);

static void *find_link(const VkLayerInstanceCreateInfo *item, VkStructureType type)
{
	while (item->sType != type || item->function != VK_LAYER_LINK_INFO)
		item = item->pNext;
	return (void *)item;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *made)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	next_instance_lookup = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result =
		((PFN_vkCreateInstance)next_instance_lookup(NULL, "vkCreateInstance"))(info, allocator, made);
	instance = *made;
	next_properties = (PFN_vkGetPhysicalDeviceProperties)next_instance_lookup(
		instance, "vkGetPhysicalDeviceProperties");
	return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *made)
{
	VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	PFN_vkVoidFunction create =
		link->u.pLayerInfo->pfnNextGetInstanceProcAddr(instance, "vkCreateDevice");
	next_device_lookup = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = ((PFN_vkCreateDevice)create)(physical, info, allocator, made);
	if (result == VK_SUCCESS)
		next_present = (PFN_vkQueuePresentKHR)next_device_lookup(*made, "vkQueuePresentKHR");
	return result;
}

static long setting(const char *name)
{
	const char *value = getenv(name);
	return value ? strtol(value, NULL, 10) : 1;
}

/* With several swapchains, only the last fails. */
static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	static long count;
	VkResult result = next_present(queue, info);
	if (!getenv("FAULTY_EVERY") || ++count % setting("FAULTY_EVERY") != 0)
		return result;
	if (info->pResults)
		info->pResults[info->swapchainCount - 1] = (VkResult)setting("FAULTY_RESULT");
	return (VkResult)setting("FAULTY_RESULT");
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
	next_properties(physical, properties);
	properties->limits.timestampPeriod *= (float)setting("FAULTY_TICK_NS");
}

PFN_vkVoidFunction faulty_device_lookup(VkDevice device, const char *name)
{
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)faulty_device_lookup;
	return strcmp(name, "vkQueuePresentKHR") == 0 ? (PFN_vkVoidFunction)present
	                                              : next_device_lookup(device, name);
}

PFN_vkVoidFunction faulty_instance_lookup(VkInstance handle, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)faulty_instance_lookup;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	if (strcmp(name, "vkGetPhysicalDeviceProperties") == 0)
		return (PFN_vkVoidFunction)get_properties;
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	return next_instance_lookup ? next_instance_lookup(handle, name) : NULL;
}
