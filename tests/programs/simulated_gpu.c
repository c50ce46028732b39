/*
 * A Vulkan layer that stands in for a GPU, whose work takes time and no CPU. Draws never reach the driver. At
 * the top clock, a vertex costs VERTEX_NS. Each triangle of a small draw covers the scissor, at PIXEL_NS a
 * pixel.
 *
 *     SIMULATED_DEPTH      frames that may be queued before a present waits; 2 by default
 *     SIMULATED_SPINS      1: the driver waits by spinning
 *     SIMULATED_REFRESH    the display's rate for FIFO, in Hz; 60 by default
 *     SIMULATED_VARIABLE   1: a late frame is shown at once
 *     SIMULATED_LOAD       the percentage of load towards which the clock moves; without it, the clock stays
 *
 * It serves one thread with one pipeline. It answers timestamps as framelab's timer asks for them.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "layer.h"
#include "simulated_gpu.h"

#define VERTEX_NS 10.0
#define PIXEL_NS (1e6 / (160 * 120))
#define LAG_NS 3e8
#define LOWEST_CLOCK 0.25

enum {
	SMALL_DRAW_VERTICES = 3000,
	MAX_BUFFERS = 1024,
	MAX_QUEUED = 16,
	MAX_STAMPS = 256
};

static struct buffer {
	VkCommandBuffer handle;
	double work_ns;
	uint64_t *stamps; /* where it copies a batch's two timestamps, each with its availability */
} buffers[MAX_BUFFERS];

static struct batch {
	uint64_t *stamps;
	int64_t begin_ns, end_ns;
} timed[MAX_STAMPS];

static size_t timed_count, answered_count;
static char *mapped;
static double scissor_pixels;
static bool is_fifo;
static int64_t finished_ns; /* when this process's work ends */

static long setting(const char *name, long otherwise)
{
	const char *value = getenv(name);
	return value ? strtol(value, NULL, 10) : otherwise;
}

static int64_t later(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static struct buffer *buffer_of(VkCommandBuffer handle)
{
	struct buffer *buffer = buffers;
	while (buffer->handle && buffer->handle != handle)
		buffer++;
	buffer->handle = handle;
	return buffer;
}

static void wait_until(int64_t ns)
{
	struct timespec until = {ns / 1000000000, ns % 1000000000};
	while (simulated_now_ns() < ns) {
		if (!setting("SIMULATED_SPINS", 0))
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	}
	for (;
	     answered_count < timed_count && timed[answered_count % MAX_STAMPS].end_ns <= simulated_now_ns();
	     answered_count++) {
		const struct batch *batch = &timed[answered_count % MAX_STAMPS];
		memcpy(batch->stamps, (int64_t[]){batch->begin_ns, 1, batch->end_ns, 1},
		       4 * sizeof(uint64_t));
	}
}

static void govern(struct simulated_gpu *gpu, int64_t now_ns)
{
	double wanted_load = (double)setting("SIMULATED_LOAD", 0) / 100;
	gpu->governed_bucket = later(gpu->governed_bucket, now_ns / BUCKET_NS - BUCKET_COUNT / 2);
	for (; wanted_load > 0 && gpu->governed_bucket < now_ns / BUCKET_NS; gpu->governed_bucket++) {
		double clock = 1 - gpu->clock_drop;
		double wanted = clock * simulated_gpu_load(gpu, gpu->governed_bucket, 1) / wanted_load;
		gpu->clock_drop =
			1 - fmin(fmax(clock + (wanted - clock) * BUCKET_NS / LAG_NS, LOWEST_CLOCK), 1);
	}
}

static void note_busy(struct simulated_gpu *gpu, int64_t from_ns, int64_t to_ns)
{
	while (from_ns < to_ns) {
		int64_t number = from_ns / BUCKET_NS;
		int64_t end_ns = (number + 1) * BUCKET_NS < to_ns ? (number + 1) * BUCKET_NS : to_ns;
		struct bucket *bucket = &gpu->buckets[number % BUCKET_COUNT];
		*bucket = (struct bucket){number, (bucket->number == number ? bucket->busy_ns : 0) + end_ns -
		                                          from_ns};
		from_ns = end_ns;
	}
}

static void schedule(const VkSubmitInfo *submit)
{
	struct simulated_gpu *gpu = simulated_gpu_open();
	struct batch batch = {.begin_ns = later(simulated_now_ns(), gpu->busy_until_ns)};
	double work_ns = 0;
	govern(gpu, simulated_now_ns());
	for (uint32_t i = 0; i < submit->commandBufferCount; i++) {
		const struct buffer *buffer = buffer_of(submit->pCommandBuffers[i]);
		work_ns += buffer->work_ns;
		batch.stamps = buffer->stamps;
	}
	finished_ns = gpu->busy_until_ns = batch.end_ns =
		batch.begin_ns + (int64_t)(work_ns / (1 - gpu->clock_drop));
	note_busy(gpu, batch.begin_ns, batch.end_ns);
	if (batch.stamps)
		timed[timed_count++ % MAX_STAMPS] = batch;
}

/* A frame's fence counts as that of an earlier frame, as if the program had several. Other fences wait for
 * all work. */
static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
	if (count == 0 || submits->commandBufferCount == 0)
		wait_until(finished_ns);
	else
		schedule(submits);
	return NEXT(vkQueueSubmit)(queue, count, submits, fence);
}

static int64_t show(int64_t last_shown_ns)
{
	int64_t period_ns = 1000000000 / setting("SIMULATED_REFRESH", 60);
	if (!is_fifo)
		return finished_ns;
	if (setting("SIMULATED_VARIABLE", 0))
		return later(finished_ns, last_shown_ns + period_ns);
	return (later(finished_ns, last_shown_ns) / period_ns + 1) * period_ns;
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	static int64_t shown_ns[MAX_QUEUED];
	static size_t frame = MAX_QUEUED;
	VkResult result = NEXT(vkQueuePresentKHR)(queue, info);
	frame++;
	shown_ns[frame % MAX_QUEUED] = show(shown_ns[(frame - 1) % MAX_QUEUED]);
	wait_until(shown_ns[(frame - (size_t)setting("SIMULATED_DEPTH", 2)) % MAX_QUEUED]);
	return result;
}

static VkResult begin(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
	*buffer_of(handle) = (struct buffer){.handle = handle};
	return NEXT(vkBeginCommandBuffer)(handle, info);
}

static void draw(VkCommandBuffer handle, uint32_t vertices, uint32_t instances, uint32_t first_vertex,
                 uint32_t first_instance)
{
	double pixels = vertices <= SMALL_DRAW_VERTICES ? vertices / 3.0 * scissor_pixels : 0;
	buffer_of(handle)->work_ns += instances * (vertices * VERTEX_NS + pixels * PIXEL_NS);
}

static void copy_stamps(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count, VkBuffer to,
                        VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags)
{
	buffer_of(handle)->stamps = (uint64_t *)(mapped + offset);
}

static VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void **bytes)
{
	VkResult result = NEXT(vkMapMemory)(device, memory, offset, size, flags, bytes);
	mapped = *bytes;
	return result;
}

static void set_scissor(VkCommandBuffer handle, uint32_t first, uint32_t count, const VkRect2D *scissors)
{
	scissor_pixels = (double)scissors->extent.width * scissors->extent.height;
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkGraphicsPipelineCreateInfo *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *made)
{
	if (infos->pViewportState->pScissors)
		set_scissor(NULL, 0, 1, infos->pViewportState->pScissors);
	return NEXT(vkCreateGraphicsPipelines)(device, cache, count, infos, allocator, made);
}

static VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *made)
{
	is_fifo = info->presentMode == VK_PRESENT_MODE_FIFO_KHR;
	return NEXT(vkCreateSwapchainKHR)(device, info, allocator, made);
}

static void rename_device(VkPhysicalDeviceProperties *properties)
{
	snprintf(properties->deviceName, sizeof(properties->deviceName), SIMULATED_GPU_NAME);
	properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties)
{
	NEXT(vkGetPhysicalDeviceProperties)(physical, properties);
	rename_device(properties);
}

static void get_properties2(VkPhysicalDevice physical, VkPhysicalDeviceProperties2 *all)
{
	NEXT(vkGetPhysicalDeviceProperties2)(physical, all);
	rename_device(&all->properties);
}

struct layer_hook layer_hooks[] = {
	HOOK(vkGetPhysicalDeviceProperties, get_properties),
	HOOK(vkGetPhysicalDeviceProperties2, get_properties2),
	HOOK(vkQueueSubmit, submit),
	HOOK(vkQueuePresentKHR, present),
	HOOK(vkBeginCommandBuffer, begin),
	HOOK(vkCmdDraw, draw),
	HOOK(vkCmdCopyQueryPoolResults, copy_stamps),
	HOOK(vkMapMemory, map),
	HOOK(vkCmdSetScissor, set_scissor),
	HOOK(vkCreateGraphicsPipelines, create_pipelines),
	HOOK(vkCreateSwapchainKHR, create_swapchain),
	{0},
};
