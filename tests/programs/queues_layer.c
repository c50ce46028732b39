/* Stands in for a GPU with two queues, as lavapipe has one. The second is a handle of its own for the first.
 */
#include "layer.h"

static VkQueue real;
static struct {
	void *loader_data;
} second;

static void get_families(VkPhysicalDevice physical, uint32_t *count, VkQueueFamilyProperties *families)
{
	NEXT(vkGetPhysicalDeviceQueueFamilyProperties)(physical, count, families);
	if (families)
		families[0].queueCount = 2;
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
	NEXT(vkGetDeviceQueue)(device, family, 0, &real);
	second.loader_data = *(void **)device;
	*queue = index == 0 ? real : (VkQueue)&second;
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
	return NEXT(vkQueueSubmit)(real, count, submits, fence);
}

struct layer_hook layer_hooks[] = {
	HOOK(vkGetPhysicalDeviceQueueFamilyProperties, get_families),
	HOOK(vkGetDeviceQueue, get_queue),
	HOOK(vkQueueSubmit, submit),
	{0},
};
