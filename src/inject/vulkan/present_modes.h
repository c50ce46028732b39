/*
 * Follows a swapchain's present mode, and lifts vsync. With swapchain_maintenance1, DXVK and vkd3d-proton
 * choose the mode at each present, from a list that they gave when they made the swapchain.
 */
#pragma once

#include "inject/vulkan/objects.h"

enum {
	MAX_SWAPCHAINS_A_PRESENT = 64,
	MAX_COPIED_LINKS = 8
};

/* Most structures that extend a present, and the two that list modes, have this layout. */
struct counted_link {
	VkStructureType type;
	const void *next;
	uint32_t count;
	const void *items;
};

/* Room for a changed copy of a present's chain. */
struct mode_change {
	struct counted_link links[MAX_COPIED_LINKS];
	VkPresentModeKHR modes[MAX_SWAPCHAINS_A_PRESENT];
};

/* The best mode without vsync that the swapchain may have, or else FIFO. */
VkPresentModeKHR present_modes_find_unsynced(const struct device *device,
                                             const VkSwapchainCreateInfoKHR *info);
/* Returns `unsynced` where that takes vsync away, and otherwise `asked`. */
VkPresentModeKHR present_modes_lift(VkPresentModeKHR asked, VkPresentModeKHR unsynced);
/* Notes the modes that a present chooses. To lift vsync, it points the present's chain into `change`. */
void present_modes_follow(const struct objects *swapchains, const struct device *device,
                          VkPresentInfoKHR *info, struct mode_change *change);
