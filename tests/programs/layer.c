#include "layer.h"

#include <stdbool.h>
#include <string.h>

static PFN_vkGetInstanceProcAddr next_instance_lookup;
static PFN_vkGetDeviceProcAddr next_device_lookup;
static VkInstance instance;

PFN_vkVoidFunction layer_instance_lookup(VkInstance handle, const char *name);
PFN_vkVoidFunction layer_device_lookup(VkDevice device, const char *name);

/* Returns the nameless one for a function that is not hooked. */
static struct layer_hook *find_hook(const char *name)
{
	struct layer_hook *hook = layer_hooks;
	while (hook->name && strcmp(hook->name, name) != 0)
		hook++;
	return hook;
}

PFN_vkVoidFunction layer_next(const char *name)
{
	return find_hook(name)->next;
}

static bool is_of_instance(const char *name)
{
	return strstr(name, "PhysicalDevice") != NULL;
}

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
	for (struct layer_hook *hook = layer_hooks; result == VK_SUCCESS && hook->name; hook++) {
		if (is_of_instance(hook->name))
			hook->next = next_instance_lookup(instance, hook->name);
	}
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
	for (struct layer_hook *hook = layer_hooks; result == VK_SUCCESS && hook->name; hook++) {
		if (!is_of_instance(hook->name))
			hook->next = next_device_lookup(*made, hook->name);
	}
	return result;
}

PFN_vkVoidFunction layer_device_lookup(VkDevice device, const char *name)
{
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)layer_device_lookup;
	return find_hook(name)->name && !is_of_instance(name) ? find_hook(name)->own
	                                                      : next_device_lookup(device, name);
}

PFN_vkVoidFunction layer_instance_lookup(VkInstance handle, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)layer_instance_lookup;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	if (find_hook(name)->name && is_of_instance(name))
		return find_hook(name)->own;
	return next_instance_lookup ? next_instance_lookup(handle, name) : NULL;
}
