/*
 * Stands in for a failing GPU: every FAULTY_EVERY-th present reports FAULTY_RESULT. With FAULTY_TICK_NS, its
 * timer runs that much too fast. It prints the mode that a present chooses.
 */
#include <stdio.h>
#include <stdlib.h>

#include "layer.h"

static long setting(const char *name)
{
	const char *value = getenv(name);
	return value ? strtol(value, NULL, 10) : 1;
}

/* With several swapchains, only the last fails. */
static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	static long count;
	for (const VkSwapchainPresentModeInfoEXT *link = info->pNext; link; link = link->pNext) {
		if (link->sType == VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT)
			printf("driver's mode %d\n", link->pPresentModes[0]);
	}
	VkResult result = NEXT(vkQueuePresentKHR)(queue, info);
	if (!getenv("FAULTY_EVERY") || ++count % setting("FAULTY_EVERY") != 0)
		return result;
	if (info->pResults)
		info->pResults[info->swapchainCount - 1] = (VkResult)setting("FAULTY_RESULT");
	return (VkResult)setting("FAULTY_RESULT");
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
	NEXT(vkGetPhysicalDeviceProperties)(physical, properties);
	const char *factor = getenv("FAULTY_TICK_NS");
	properties->limits.timestampPeriod *= factor ? strtof(factor, NULL) : 1;
}

struct layer_hook layer_hooks[] = {
	HOOK(vkGetPhysicalDeviceProperties, get_properties),
	HOOK(vkQueuePresentKHR, present),
	{0},
};
