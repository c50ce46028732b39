#include "inject/vulkan/present_modes.h"

#include <string.h>

enum {
	MAX_PRESENT_MODES = 16,
	/* These types are newer than the oldest headers that framelab builds with. */
	PRESENT_FENCE_INFO = 1000275001,
	PRESENT_MODES_CREATE_INFO = 1000275002,
	PRESENT_MODE_INFO = 1000275003,
	PRESENT_ID_2 = 1000479001
};

static bool find_link(const VkBaseInStructure *chain, int type, struct counted_link *link)
{
	while (chain && (int)chain->sType != type)
		chain = chain->pNext;
	if (chain)
		memcpy(link, chain, sizeof(*link));
	return chain != NULL;
}

static VkPresentModeKHR best_of(const VkPresentModeKHR *modes, uint32_t count)
{
	VkPresentModeKHR best = VK_PRESENT_MODE_FIFO_KHR;
	for (uint32_t i = 0; i < count && best != VK_PRESENT_MODE_IMMEDIATE_KHR; i++) {
		if (modes[i] == VK_PRESENT_MODE_IMMEDIATE_KHR || modes[i] == VK_PRESENT_MODE_MAILBOX_KHR)
			best = modes[i];
	}
	return best;
}

VkPresentModeKHR present_modes_find_unsynced(const struct device *device,
                                             const VkSwapchainCreateInfoKHR *info)
{
	VkPresentModeKHR modes[MAX_PRESENT_MODES];
	uint32_t count = MAX_PRESENT_MODES;
	struct counted_link listed;
	/* A swapchain that lists its modes has to keep to them. */
	if (find_link(info->pNext, PRESENT_MODES_CREATE_INFO, &listed))
		return best_of(listed.items, listed.count);
	if (!device->instance->present_modes)
		return VK_PRESENT_MODE_FIFO_KHR;
	if (device->instance->present_modes(device->physical, info->surface, &count, modes) < VK_SUCCESS)
		return VK_PRESENT_MODE_FIFO_KHR;
	return best_of(modes, count);
}

VkPresentModeKHR present_modes_lift(VkPresentModeKHR asked, VkPresentModeKHR unsynced)
{
	bool waits = asked == VK_PRESENT_MODE_FIFO_KHR || asked == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
	return waits && unsynced != VK_PRESENT_MODE_FIFO_KHR ? unsynced : asked;
}

static bool is_counted_link(int type)
{
	return type == PRESENT_MODE_INFO || type == PRESENT_FENCE_INFO || type == PRESENT_ID_2 ||
	       type == VK_STRUCTURE_TYPE_PRESENT_ID_KHR || type == VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR ||
	       type == VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE;
}

/* The chain is the program's and may be read-only. Fails where an unknown structure comes before the modes.
 */
static bool replace_modes(VkPresentInfoKHR *info, struct mode_change *change)
{
	const VkBaseInStructure *chain = info->pNext;
	for (size_t i = 0; i < MAX_COPIED_LINKS && is_counted_link((int)chain->sType); i++) {
		struct counted_link *copy = &change->links[i];
		memcpy(copy, chain, sizeof(*copy));
		if ((int)chain->sType == PRESENT_MODE_INFO) {
			copy->items = change->modes;
			info->pNext = change->links;
			return true;
		}
		copy->next = copy + 1;
		chain = chain->pNext;
	}
	return false;
}

void present_modes_follow(const struct objects *swapchains, const struct device *device,
                          VkPresentInfoKHR *info, struct mode_change *change)
{
	struct counted_link chosen;
	if (!find_link(info->pNext, PRESENT_MODE_INFO, &chosen) ||
	    info->swapchainCount > MAX_SWAPCHAINS_A_PRESENT)
		return;
	const VkPresentModeKHR *asked = chosen.items;
	bool is_replaced = false;
	if (recorder_disables_vsync())
		is_replaced = replace_modes(info, change);
	for (uint32_t i = 0; i < info->swapchainCount; i++) {
		struct swapchain *swapchain = object_find(swapchains, device, (uint64_t)info->pSwapchains[i]);
		change->modes[i] = asked[i];
		if (!swapchain)
			continue;
		if (is_replaced)
			change->modes[i] = present_modes_lift(asked[i], swapchain->unsynced_mode);
		if (swapchain->mode != change->modes[i])
			swapchain->described = false;
		swapchain->mode = change->modes[i];
	}
}
