/* The layer's place in the loader's chains: instances, devices and function lookup. */
#include <string.h>

#include "inject/calls/exports.h"
#include "inject/field.h"
#include "inject/libc.h"
#include "inject/tally/tally.h"
#include "inject/vulkan/objects.h"

#define FUNCTION(get, handle, name) ((PFN_##name)(get)(handle, #name))

enum {
	NVIDIA_VENDOR = 0x10de
};

EXPORT VkResult framelab_negotiate_layer(VkNegotiateLayerInterface *interface);

static struct objects instances;
static struct objects devices;

static struct instance *instance_of(const void *instance_or_physical_device)
{
	return object_find(&instances, NULL, dispatch_key(instance_or_physical_device));
}

struct device *device_of(const void *device_or_queue)
{
	return object_find(&devices, NULL, dispatch_key(device_or_queue));
}

const struct device *framelab_device_of(const void *device_or_queue)
{
	return device_of(device_or_queue);
}

/* The loader's instance and device structures begin alike. Each layer advances the link that it finds. */
static void *find_link(const void *chain, VkStructureType type)
{
	for (const VkLayerInstanceCreateInfo *item = chain; item; item = item->pNext) {
		if (item->sType == type && item->function == VK_LAYER_LINK_INFO)
			return (void *)item;
	}
	return NULL;
}

static const char *properties2_name(const VkInstanceCreateInfo *info)
{
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
		if (!strcmp(info->ppEnabledExtensionNames[i],
		            VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME))
			return "vkGetPhysicalDeviceProperties2KHR";
	}
	bool is_core = info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1;
	return is_core ? "vkGetPhysicalDeviceProperties2" : NULL;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *made)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	struct instance *instance = object_reserve(&instances, sizeof(*instance));
	if (!instance)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = FUNCTION(get, NULL, vkCreateInstance)(info, allocator, made);
	if (result != VK_SUCCESS) {
		object_release(&instance->object);
		return result;
	}
	const char *engine = info->pApplicationInfo ? info->pApplicationInfo->pEngineName : NULL;
	const char *properties2 = properties2_name(info);
	instance->handle = *made;
	instance->serves_gl = engine && (strcmp(engine, "mesa zink") == 0 || strcmp(engine, "ANGLE") == 0);
	instance->get_proc_address = get;
	instance->destroy = FUNCTION(get, *made, vkDestroyInstance);
	instance->destroy_surface = FUNCTION(get, *made, vkDestroySurfaceKHR);
	instance->present_modes = FUNCTION(get, *made, vkGetPhysicalDeviceSurfacePresentModesKHR);
	instance->properties = FUNCTION(get, *made, vkGetPhysicalDeviceProperties);
	instance->properties2 =
		properties2 ? (PFN_vkGetPhysicalDeviceProperties2)get(*made, properties2) : NULL;
	object_publish(&instance->object, NULL, dispatch_key(*made));
	recorder_set_flag(WIRE_FLAG_VULKAN);
	return result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = handle ? instance_of(handle) : NULL;
	if (!instance)
		return;
	PFN_vkDestroyInstance destroy = instance->destroy;
	object_release(&instance->object);
	destroy(handle, allocator);
}

static void destroy_surface(VkInstance handle, VkSurfaceKHR surface, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = instance_of(handle);
	if (surface)
		recorder_streams_retire(WIRE_API_VULKAN, instance, (uint64_t)surface);
	instance->destroy_surface(handle, surface, allocator);
}

static void append_version(char *field, size_t size, const uint32_t *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		field_append(field, size, i ? "." : "");
		field_append_number(field, size, parts[i]);
	}
}

static void describe_device(const struct instance *instance, VkPhysicalDevice physical,
                            struct wire_description *into)
{
	VkPhysicalDeviceDriverProperties driver = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
	VkPhysicalDeviceProperties2 all = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver, .properties = {0}};
	const VkPhysicalDeviceProperties *basic = &all.properties;
	instance->properties(physical, &all.properties);
	if (instance->properties2 && basic->apiVersion >= VK_API_VERSION_1_2)
		instance->properties2(physical, &all);

	uint32_t api[] = {VK_API_VERSION_MAJOR(basic->apiVersion), VK_API_VERSION_MINOR(basic->apiVersion)};
	FIELD_SET(into->renderer, basic->deviceName);
	FIELD_SET(into->api_version, "Vulkan ");
	append_version(into->api_version, sizeof(into->api_version), api, 2);
	if (driver.driverName[0]) {
		FIELD_SET(into->driver, driver.driverName);
		FIELD_APPEND(into->driver, " ");
		FIELD_APPEND(into->driver, driver.driverInfo);
		return;
	}
	uint32_t packed = basic->driverVersion;
	uint32_t usual[] = {packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff};
	uint32_t nvidia[] = {packed >> 22, packed >> 14 & 0xff, packed >> 6 & 0xff};
	FIELD_SET(into->driver, "version ");
	append_version(into->driver, sizeof(into->driver), basic->vendorID == NVIDIA_VENDOR ? nvidia : usual,
	               3);
}

/*
 * For an inspection, adds the feature that counts a draw's samples. `features` must last as long as `info`.
 * The program's own structures may be constant, so only one that directly follows the loader's can be
 * replaced.
 */
static bool ask_for_precise_queries(const struct instance *instance, VkPhysicalDevice physical,
                                    VkDeviceCreateInfo *info, VkPhysicalDeviceFeatures2 *features)
{
	const VkPhysicalDeviceFeatures2 *chained =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
	VkBaseOutStructure *previous = (VkBaseOutStructure *)info;
	VkPhysicalDeviceFeatures able;
	FUNCTION(instance->get_proc_address, instance->handle, vkGetPhysicalDeviceFeatures)(physical, &able);
	if (!able.occlusionQueryPrecise)
		return false;
	while (previous->pNext && previous->pNext->sType == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
		previous = previous->pNext;
	if (chained && chained != (const void *)previous->pNext)
		return chained->features.occlusionQueryPrecise;
	if (chained) {
		*features = *chained;
		previous->pNext = (VkBaseOutStructure *)features;
	} else {
		if (info->pEnabledFeatures)
			features->features = *info->pEnabledFeatures;
		info->pEnabledFeatures = &features->features;
	}
	features->features.occlusionQueryPrecise = VK_TRUE;
	return true;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *made)
{
	const struct instance *instance = instance_of(physical);
	VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	if (!instance || !link)
		return VK_ERROR_INITIALIZATION_FAILED;
	struct device *device = object_reserve(&devices, sizeof(*device));
	if (!device)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	PFN_vkGetDeviceProcAddr get = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	PFN_vkCreateDevice create =
		FUNCTION(link->u.pLayerInfo->pfnNextGetInstanceProcAddr, instance->handle, vkCreateDevice);
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkDeviceCreateInfo changed = *info;
	VkPhysicalDeviceFeatures2 features = {0};
	if (tally_probing->probes & WIRE_PROBE_INSPECT && !instance->serves_gl)
		device->counts_samples = ask_for_precise_queries(instance, physical, &changed, &features);
	VkResult result = create(physical, &changed, allocator, made);
	if (result != VK_SUCCESS) {
		object_release(&device->object);
		return result;
	}
	device->handle = *made;
	device->physical = physical;
	device->instance = instance;
	device->get_proc_address = get;
	device->destroy = FUNCTION(get, *made, vkDestroyDevice);
	device->create_swapchain = FUNCTION(get, *made, vkCreateSwapchainKHR);
	device->destroy_swapchain = FUNCTION(get, *made, vkDestroySwapchainKHR);
	device->acquire = FUNCTION(get, *made, vkAcquireNextImageKHR);
	device->present = FUNCTION(get, *made, vkQueuePresentKHR);
	device->submit = FUNCTION(get, *made, vkQueueSubmit);
	device->submit2 = FUNCTION(get, *made, vkQueueSubmit2);
	if (!device->submit2)
		device->submit2 = FUNCTION(get, *made, vkQueueSubmit2KHR);
	device->create_fence = FUNCTION(get, *made, vkCreateFence);
	device->wait_for_fences = FUNCTION(get, *made, vkWaitForFences);
	device->destroy_fence = FUNCTION(get, *made, vkDestroyFence);
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
		if (!queues->flags && queues->queueFamilyIndex < MAX_QUEUE_FAMILIES)
			device->queue_counts[queues->queueFamilyIndex] = queues->queueCount;
	}
	labels_find_next(device);
	describe_device(instance, physical, &device->description);
	object_publish(&device->object, NULL, dispatch_key(*made));
	return result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	struct device *device = handle ? device_of(handle) : NULL;
	if (!device)
		return;
	PFN_vkDestroyDevice destroy = device->destroy;
	timer_finish(device);
	object_release(&device->object);
	destroy(handle, allocator);
}

static PFN_vkVoidFunction get_device_proc_address(VkDevice handle, const char *name);

/* The layer's function in place of `next`. What the rest of the chain lacks stays missing. */
static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction next)
{
	static const struct {
		const char *name;
		void *function;
	} table[] = {
		{"vkDestroyInstance", destroy_instance},
		{"vkDestroySurfaceKHR", destroy_surface},
		{"vkCreateDevice", create_device},
		{"vkGetDeviceProcAddr", get_device_proc_address},
		{"vkDestroyDevice", destroy_device},
		{"vkCreateSwapchainKHR", frames_create_swapchain},
		{"vkDestroySwapchainKHR", frames_destroy_swapchain},
		{"vkQueuePresentKHR", frames_present},
		{"vkAcquireNextImageKHR", frames_acquire},
		{"vkWaitForFences", frames_wait_for_fences},
		{"vkQueueSubmit", frames_submit},
		{"vkQueueSubmit2", frames_submit2},
		{"vkQueueSubmit2KHR", frames_submit2},
		{"vkCmdBeginDebugUtilsLabelEXT", labels_begin},
		{"vkCmdEndDebugUtilsLabelEXT", labels_end},
		{"vkCmdInsertDebugUtilsLabelEXT", labels_insert},
		{"vkQueueBeginDebugUtilsLabelEXT", labels_queue_begin},
		{"vkQueueEndDebugUtilsLabelEXT", labels_queue_end},
		{"vkQueueInsertDebugUtilsLabelEXT", labels_queue_insert},
		{"vkCmdDebugMarkerBeginEXT", labels_marker_begin},
		{"vkCmdDebugMarkerEndEXT", labels_marker_end},
	};
	for (size_t i = 0; next && i < sizeof(table) / sizeof(table[0]); i++) {
		if (strcmp(name, table[i].name) == 0)
			return table[i].function;
	}
	return next;
}

/* `handle` is the instance's own, or one of its devices. Under GL, the calls are the driver's. */
static PFN_vkVoidFunction with_probe(const char *name, PFN_vkVoidFunction function,
                                     const struct instance *instance, const void *handle)
{
	if (!framelab_calls_wrap_vulkan || instance->serves_gl)
		return function;
	return framelab_calls_wrap_vulkan(name, function, handle, instance_of(handle) != instance);
}

static PFN_vkVoidFunction get_device_proc_address(VkDevice handle, const char *name)
{
	struct device *device = handle ? device_of(handle) : NULL;
	if (!device)
		return NULL;
	PFN_vkVoidFunction function = intercept(name, device->get_proc_address(handle, name));
	return work_intercept(device, name, with_probe(name, function, device->instance, handle));
}

static PFN_vkVoidFunction get_instance_proc_address(VkInstance handle, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)get_instance_proc_address;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	/* Layers above may ask for this one without an instance. */
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	const struct instance *instance = handle ? instance_of(handle) : NULL;
	if (!instance)
		return NULL;
	PFN_vkVoidFunction function = intercept(name, instance->get_proc_address(handle, name));
	return with_probe(name, function, instance, handle);
}

VkResult framelab_negotiate_layer(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = get_instance_proc_address;
	interface->pfnGetDeviceProcAddr = get_device_proc_address;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
