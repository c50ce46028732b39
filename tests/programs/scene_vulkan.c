/*
 * scene.h in Vulkan. --reuse 1 records its command buffers once; --secondary 1 draws from secondary ones;
 * --dynamic 1 uses dynamic rendering and vkQueueSubmit2, and suspends the opaque pass from one buffer into
 * the next; --queues 2 dispatches on a second queue.
 */
#include "scene_vulkan.h"

enum {
	PRIMARIES = 3, /* the dispatch, and two halves of the frame */
	MAX_SECONDARIES = 8
};

struct commands {
	bool is_recorded;
	VkCommandBuffer primaries[PRIMARIES], secondaries[MAX_SECONDARIES];
	size_t used_secondaries;
};

static struct scene scene;
static struct commands *current;
static VkCommandBuffer primary, buffer; /* the second may be a secondary one */

static void push(const char *text)
{
	VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = text};
	if (scene.has_labels)
		((PFN_vkCmdBeginDebugUtilsLabelEXT)vkGetDeviceProcAddr(
			scene.device, "vkCmdBeginDebugUtilsLabelEXT"))(buffer, &label);
}

static void pop(void)
{
	if (scene.has_labels)
		((PFN_vkCmdEndDebugUtilsLabelEXT)vkGetDeviceProcAddr(scene.device,
		                                                     "vkCmdEndDebugUtilsLabelEXT"))(buffer);
}

static void begin_buffer(VkCommandBuffer next, VkCommandBufferUsageFlags flags,
                         const VkCommandBufferInheritanceInfo *inherited)
{
	if (!plant_number("reuse", 0))
		flags |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
	buffer = next;
	CHECK(vkBeginCommandBuffer(buffer,
	                           &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
	                                                       NULL, flags, inherited}));
	vkCmdBindVertexBuffers(buffer, 0, 1, &scene.corners, &(VkDeviceSize){0});
}

static void begin_primary(size_t index)
{
	if (index > 0)
		CHECK(vkEndCommandBuffer(primary));
	primary = current->primaries[index];
	begin_buffer(primary, 0, NULL);
}

static void change_layout(const struct target *target, VkImageLayout from, VkImageLayout to)
{
	VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
	                                NULL,
	                                VK_ACCESS_MEMORY_WRITE_BIT,
	                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
	                                from,
	                                to,
	                                .image = target->image,
	                                .subresourceRange = target_range(target)};
	vkCmdPipelineBarrier(primary, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void begin_rendering(const struct target *target, VkRenderingFlags flags)
{
	bool is_depth = target_is_depth(target);
	bool has_secondaries = plant_number("secondary", 0);
	VkClearValue clear = {.depthStencil = {is_depth ? 1 : 0}};
	VkRenderingAttachmentInfo attachment = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
	                                        NULL,
	                                        target->view,
	                                        target_layout(target),
	                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
	                                        .clearValue = clear};
	VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO,
	                             NULL,
	                             flags,
	                             {.extent = target->extent},
	                             1,
	                             0,
	                             !is_depth,
	                             &attachment,
	                             is_depth ? &attachment : NULL};
	VkRenderPassBeginInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
	                              NULL,
	                              target->pass,
	                              target->framebuffer,
	                              rendering.renderArea,
	                              1,
	                              &clear};
	VkCommandBufferInheritanceRenderingInfo formats = {
		VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
		NULL,
		flags,
		0,
		!is_depth,
		&target->format,
		is_depth ? target->format : 0,
		.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
	VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
	                                            scene.is_dynamic ? &formats : NULL, target->pass};
	if (has_secondaries)
		rendering.flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
	if (scene.is_dynamic)
		vkCmdBeginRendering(primary, &rendering);
	else
		vkCmdBeginRenderPass(primary, &pass, (VkSubpassContents)has_secondaries);
	if (has_secondaries)
		begin_buffer(current->secondaries[current->used_secondaries++],
		             VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited);
}

static void end_rendering(void)
{
	if (buffer != primary) {
		CHECK(vkEndCommandBuffer(buffer));
		vkCmdExecuteCommands(primary, 1, &buffer);
	}
	buffer = primary;
	(scene.is_dynamic ? vkCmdEndRendering : vkCmdEndRenderPass)(primary);
}

static void begin_pass(const char *name, const struct target *target, const struct target *source,
                       VkRenderingFlags flags)
{
	push(name);
	change_layout(target, VK_IMAGE_LAYOUT_UNDEFINED, target_layout(target));
	begin_rendering(target, flags);
	if (source)
		vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.layout, 0, 1,
		                        &source->set, 0, NULL);
}

static void end_pass(const struct target *target)
{
	end_rendering();
	change_layout(target, target_layout(target), target->final_layout);
	pop();
}

static void draw(enum scene_shader shader, struct place place)
{
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.pipelines[shader]);
	vkCmdPushConstants(buffer, scene.layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(place), &place);
	vkCmdDraw(buffer, 3, 1, 0, 0);
}

static void record(const struct target *window, long frame)
{
	current->used_secondaries = 0;
	begin_primary(0);
	push("cull");
	vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, scene.pipelines[SHADER_CULL]);
	vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, scene.layout, 0, 1,
	                        &scene.shadows.set, 0, NULL);
	vkCmdDispatch(buffer, SCENE_WORKGROUPS, 1, 1);
	pop();
	if (plant_number("invalid", 0))
		vkCmdSetLineWidth(buffer, 7);
	begin_primary(1);
	begin_pass("shadows", &scene.shadows, NULL, 0);
	for (long i = 0; i < scene_casters(frame); i++)
		draw(SHADER_DEPTH, scene_tile(i));
	end_pass(&scene.shadows);
	begin_pass("opaque", &scene.opaque, NULL, scene.is_dynamic ? VK_RENDERING_SUSPENDING_BIT : 0);
	for (long i = 0, count = plant_number("tiles", 8); i < count; i++)
		draw(i % 2 ? SHADER_BLUE : SHADER_RED, scene_tile(i));
	if (scene.is_dynamic) {
		/* lavapipe 22.3 crashes on a label that goes on into another buffer. */
		end_rendering();
		pop();
		begin_primary(2);
		push("opaque");
		begin_rendering(&scene.opaque, VK_RENDERING_RESUMING_BIT);
	}
	push("lost");
	draw(SHADER_BLUE, scene_lost);
	pop();
	end_pass(&scene.opaque);
	if (!scene.is_dynamic)
		begin_primary(2);
	if (plant_number("bloom", 0)) {
		begin_pass("bloom", &scene.bloom, &scene.opaque, 0);
		draw(SHADER_BLOOM, scene_whole);
		end_pass(&scene.bloom);
	}
	begin_pass("fog", &scene.fog, &scene.opaque, 0);
	for (long i = plant_number("layers", 1); i > 0; i--)
		draw(SHADER_FOG, scene_whole);
	end_pass(&scene.fog);
	begin_pass("compose", window, &scene.fog, 0);
	draw(SHADER_COMPOSE, scene_whole);
	end_pass(window);
	CHECK(vkEndCommandBuffer(primary));
	current->is_recorded = true;
}

static void await(VkFence fence)
{
	CHECK(vkWaitForFences(scene.device, 1, &fence, VK_TRUE, UINT64_MAX));
	CHECK(vkResetFences(scene.device, 1, &fence));
}

static void submit(VkQueue queue, const VkCommandBuffer *buffers, uint32_t count, VkFence fence)
{
	VkCommandBufferSubmitInfo infos[PRIMARIES];
	for (uint32_t i = 0; i < count; i++)
		infos[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
		                                       buffers[i]};
	VkSubmitInfo first = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
	                      .pCommandBuffers = buffers};
	VkSubmitInfo2 second = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = count,
	                        .pCommandBufferInfos = infos};
	CHECK(scene.is_dynamic ? vkQueueSubmit2(queue, 1, &second, fence)
	                       : vkQueueSubmit(queue, 1, &first, fence));
	await(fence);
}

static void submit_frame(VkFence fence)
{
	VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "Frame"};
	bool has_label = scene.has_labels && scene.queue == scene.compute_queue;
	if (has_label)
		((PFN_vkQueueBeginDebugUtilsLabelEXT)vkGetDeviceProcAddr(
			scene.device, "vkQueueBeginDebugUtilsLabelEXT"))(scene.queue, &label);
	submit(scene.queue, current->primaries + 1, PRIMARIES - 1, fence);
	if (has_label)
		((PFN_vkQueueEndDebugUtilsLabelEXT)vkGetDeviceProcAddr(
			scene.device, "vkQueueEndDebugUtilsLabelEXT"))(scene.queue);
}

int main(int count, char **arguments)
{
	static struct commands all[MAX_IMAGES];
	VkFence fence;
	plant_init(count, arguments);
	scene.has_labels = plant_number("labels", 1);
	scene.is_dynamic = plant_number("dynamic", 0);
	scene_init(&scene);
	CHECK(vkCreateFence(scene.device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
	                    &fence));
	for (uint32_t i = 0; i < scene.image_count; i++) {
		VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
		                                    scene.pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, PRIMARIES};
		CHECK(vkAllocateCommandBuffers(scene.device, &info, all[i].primaries));
		info.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
		info.commandBufferCount = MAX_SECONDARIES;
		CHECK(vkAllocateCommandBuffers(scene.device, &info, all[i].secondaries));
	}
	for (long frame = 1; plant_frame(frame); frame++) {
		uint32_t image = 0;
		CHECK(vkAcquireNextImageKHR(scene.device, scene.swapchain, UINT64_MAX, VK_NULL_HANDLE, fence,
		                            &image));
		await(fence);
		current = &all[image];
		if (!current->is_recorded || !plant_number("reuse", 0))
			record(&scene.windows[image], frame);
		submit(scene.compute_queue, current->primaries, 1, fence);
		submit_frame(fence);
		VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1,
		                            .pSwapchains = &scene.swapchain, .pImageIndices = &image};
		CHECK(vkQueuePresentKHR(scene.queue, &present));
	}
	return plant_finish();
}
