/*
 * The Vulkan test program. Beside what plant.c offers: --windows 2, both in one present; --end submit, which
 * never presents; --mode fifo|immediate; --labels 1; --readbacks N, round trips to the GPU; --as-dxvk
 * fifo|immediate, the mode to choose at each present, with DXVK's kind of batches and copies. It prints how
 * many presents succeeded.
 */
#define VK_USE_PLATFORM_XLIB_KHR
#include <stdio.h>
#include <vulkan/vulkan.h>

#include "plant.h"
#include "vulkan_load.h"

#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : plant_fail(#call))

enum {
	MAX_IMAGES = 16
};

struct view {
	struct plant_window window;
	VkSurfaceKHR surface;
	VkSwapchainKHR swapchain;
	VkImage images[MAX_IMAGES];
};

static const VkPresentModeKHR switched_modes[] = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR};
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkFence fence;

static void open_device(void)
{
	const char *extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME,
	                            VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_KHR_SWAPCHAIN_EXTENSION_NAME};
	uint32_t count = 1;
	float priority = 1;
	VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
	                                 .apiVersion = plant_text("as-dxvk", NULL) ? VK_API_VERSION_1_3
	                                                                           : VK_API_VERSION_1_1};
	VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
	                                      .pApplicationInfo = &application,
	                                      .enabledExtensionCount = plant_number("labels", 0) ? 3 : 2,
	                                      .ppEnabledExtensionNames = extensions};
	VkDeviceQueueCreateInfo queue_info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
	                                      .pQueuePriorities = &priority};
	VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
	                                  .pQueueCreateInfos = &queue_info, .enabledExtensionCount = 1,
	                                  .ppEnabledExtensionNames = extensions + 3};
	VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
	                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
	CHECK(vkCreateInstance(&instance_info, NULL, &instance));
	CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
	CHECK(vkCreateDevice(physical, &device_info, NULL, &device));
	vkGetDeviceQueue(device, 0, 0, &queue);
	CHECK(vkCreateCommandPool(device, &pool_info, NULL, &pool));
	VkCommandBufferAllocateInfo buffer_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
	                                           .commandPool = pool, .commandBufferCount = 1};
	CHECK(vkAllocateCommandBuffers(device, &buffer_info, &commands));
	CHECK(vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
}

static void make_swapchain(struct view *view)
{
	VkSurfaceCapabilitiesKHR able;
	uint32_t count = MAX_IMAGES;
	CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, view->surface, &able));
	VkSwapchainCreateInfoKHR info = {
		VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
		.surface = view->surface,
		.minImageCount = able.minImageCount,
		.imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
		.imageExtent = able.currentExtent,
		.imageArrayLayers = 1,
		.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
		.preTransform = able.currentTransform,
		.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
		.presentMode = plant_is("mode", "immediate") ? VK_PRESENT_MODE_IMMEDIATE_KHR
	                                                     : VK_PRESENT_MODE_FIFO_KHR,
		.oldSwapchain = view->swapchain,
	};
	VkSwapchainPresentModesCreateInfoEXT modes = {
		VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODES_CREATE_INFO_EXT, .presentModeCount = 2,
		.pPresentModes = switched_modes};
	if (plant_text("as-dxvk", NULL))
		info.pNext = &modes;
	CHECK(vkCreateSwapchainKHR(device, &info, NULL, &view->swapchain));
	vkDestroySwapchainKHR(device, info.oldSwapchain, NULL);
	CHECK(vkGetSwapchainImagesKHR(device, view->swapchain, &count, view->images));
}

static void open_view(struct view *view, Display *display, int index)
{
	VkBool32 supported = VK_FALSE;
	view->window = plant_window_open(display, NULL, CopyFromParent, index);
	VkXlibSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, .dpy = display,
	                                   .window = view->window.id};
	CHECK(vkCreateXlibSurfaceKHR(instance, &info, NULL, &view->surface));
	CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(physical, 0, view->surface, &supported));
	make_swapchain(view);
}

static void await_fence(void)
{
	CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
	CHECK(vkResetFences(device, 1, &fence));
}

static void clear(VkImage image, long frame)
{
	VkClearColorValue colour = {.float32 = {0, 0, 0, 1}};
	VkImageMemoryBarrier blocker = {
		VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		.newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
		.image = image,
		.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
	};
	VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	plant_colour(frame, colour.float32);
	vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &blocker);
	vkCmdClearColorImage(commands, image, blocker.newLayout, &colour, 1, &blocker.subresourceRange);
	blocker.oldLayout = blocker.newLayout;
	blocker.newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
	vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &blocker);
}

#define OF_INSTANCE(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))
#define OF_DEVICE(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static void clear_in_labels(VkImage image, long frame)
{
	VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "scene"};
	OF_INSTANCE(vkQueueBeginDebugUtilsLabelEXT)(queue, &label);
	label.pLabelName = "clear";
	OF_DEVICE(vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
	clear(image, frame);
	OF_INSTANCE(vkCmdEndDebugUtilsLabelEXT)(commands);
	OF_DEVICE(vkQueueEndDebugUtilsLabelEXT)(queue);
}

static void copy_as_dxvk(void)
{
	static VkBuffer buffer;
	if (!buffer) {
		VkDeviceMemory memory;
		VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 4096,
		                           .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
		                                    VK_BUFFER_USAGE_TRANSFER_DST_BIT};
		VkMemoryAllocateInfo room = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
		                             .allocationSize = 1 << 16};
		CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
		CHECK(vkAllocateMemory(device, &room, NULL, &memory));
		CHECK(vkBindBufferMemory(device, buffer, memory, 0));
	}
	VkBufferCopy2 region = {VK_STRUCTURE_TYPE_BUFFER_COPY_2, .dstOffset = 2048, .size = 1000};
	VkCopyBufferInfo2 copy = {VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, NULL, buffer, buffer, 1, &region};
	OF_DEVICE(vkCmdCopyBuffer2)(commands, &copy);
}

/* Returns whether it presented. */
static bool draw(const struct view *views, uint32_t count, long frame)
{
	VkSwapchainKHR swapchains[2];
	uint32_t indices[2];
	CHECK(vkBeginCommandBuffer(commands,
	                           &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
	for (uint32_t i = 0; i < count; i++) {
		swapchains[i] = views[i].swapchain;
		CHECK(vkAcquireNextImageKHR(device, swapchains[i], UINT64_MAX, VK_NULL_HANDLE, fence,
		                            &indices[i]));
		await_fence();
		(plant_number("labels", 0) ? clear_in_labels : clear)(views[i].images[indices[i]], frame);
		plant_vulkan_draw(
			device, commands, views[i].images[indices[i]],
			(VkExtent2D){(uint32_t)views[i].window.width, (uint32_t)views[i].window.height});
	}
	bool is_dxvk = plant_text("as-dxvk", NULL) != NULL;
	if (is_dxvk)
		copy_as_dxvk();
	CHECK(vkEndCommandBuffer(commands));
	VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
	                       .pCommandBuffers = &commands};
	/* VkLatencySubmissionPresentIdNV, which these headers may lack. */
	VkBaseInStructure latency[2] = {{(VkStructureType)1000505005}};
	submit.pNext = is_dxvk ? latency : NULL;
	CHECK(vkQueueSubmit(queue, 1, &submit, fence));
	await_fence();
	for (long i = plant_number("readbacks", 0); i > 0; i--) {
		CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO}, fence));
		await_fence();
	}
	VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = count,
	                            .pSwapchains = swapchains, .pImageIndices = indices};
	VkSwapchainPresentModeInfoEXT mode = {VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT, NULL, 1,
	                                      &switched_modes[plant_is("as-dxvk", "immediate")]};
	VkPresentIdKHR id = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, &mode, 1};
	present.pNext = is_dxvk ? &id : NULL;
	return count > 0 && vkQueuePresentKHR(queue, &present) >= VK_SUCCESS;
}

int main(int count, char **arguments)
{
	struct view views[2] = {0};
	long presents = 0;
	plant_init(count, arguments);
	uint32_t view_count = plant_is("end", "submit") ? 0 : plant_number("windows", 1) > 1 ? 2 : 1;
	Display *display = view_count ? XOpenDisplay(NULL) : NULL;
	if (view_count && !display)
		plant_fail("cannot open the display");
	open_device();
	for (uint32_t i = 0; i < view_count; i++)
		open_view(&views[i], display, (int)i);
	for (long frame = 1; plant_frame(frame); frame++) {
		if (view_count && plant_window_frame(&views[0].window, frame))
			make_swapchain(&views[0]);
		presents += draw(views, view_count, frame);
	}
	printf("presents: %ld\n", presents);
	plant_vulkan_finish(device);
	for (uint32_t i = 0; i < view_count; i++) {
		vkDestroySwapchainKHR(device, views[i].swapchain, NULL);
		vkDestroySurfaceKHR(instance, views[i].surface, NULL);
	}
	vkDestroyFence(device, fence, NULL);
	vkDestroyCommandPool(device, pool, NULL);
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(instance, NULL);
	return plant_finish();
}
