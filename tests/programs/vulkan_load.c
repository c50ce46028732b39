#include "vulkan_load.h"

#include "plain.frag.h"
#include "plain.vert.h"
#include "plant.h"

enum {
	MAX_TARGETS = 16
};

static VkRenderPass pass;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static struct target {
	VkImage image;
	VkImageView view;
	VkFramebuffer framebuffer;
} targets[MAX_TARGETS];

static VkPipelineShaderStageCreateInfo stage_of(VkDevice device, VkShaderStageFlagBits stage,
                                                const uint32_t *code, size_t size)
{
	VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
	                                        .stage = stage, .pName = "main"};
	vkCreateShaderModule(device,
	                     &(VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
	                                                 .codeSize = size, .pCode = code},
	                     NULL, &info.module);
	return info;
}

static void make_pass(VkDevice device)
{
	VkAttachmentDescription colour = {.format = VK_FORMAT_B8G8R8A8_UNORM,
	                                  .samples = VK_SAMPLE_COUNT_1_BIT,
	                                  .initialLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
	                                  .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
	VkSubpassDescription subpass = {
		.colorAttachmentCount = 1,
		.pColorAttachments = &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL}};
	VkPushConstantRange size = {VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(float)};
	vkCreateRenderPass(device,
	                   &(VkRenderPassCreateInfo){VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, 1,
	                                             &colour, 1, &subpass},
	                   NULL, &pass);
	vkCreatePipelineLayout(device,
	                       &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
	                                                     .pushConstantRangeCount = 1,
	                                                     .pPushConstantRanges = &size},
	                       NULL, &layout);
}

/* Its scissor is part of it, where vkcube's is dynamic. */
static void make_pipeline(VkDevice device, VkExtent2D extent)
{
	VkPipelineShaderStageCreateInfo stages[] = {
		stage_of(device, VK_SHADER_STAGE_VERTEX_BIT, vert_code, sizeof(vert_code)),
		stage_of(device, VK_SHADER_STAGE_FRAGMENT_BIT, frag_code, sizeof(frag_code))};
	VkPipelineVertexInputStateCreateInfo input = {
		VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
	VkPipelineInputAssemblyStateCreateInfo assembly = {
		VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
		.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
	VkViewport viewport = {0, 0, (float)extent.width, (float)extent.height, 0, 1};
	VkPipelineViewportStateCreateInfo view = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
	                                          NULL,
	                                          0,
	                                          1,
	                                          &viewport,
	                                          1,
	                                          &(VkRect2D){.extent = extent}};
	VkPipelineRasterizationStateCreateInfo raster = {
		VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
	VkPipelineMultisampleStateCreateInfo samples = {
		VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
		.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
	VkPipelineColorBlendAttachmentState adding = {VK_TRUE, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE,
	                                              .colorWriteMask = 0xf};
	VkPipelineColorBlendStateCreateInfo blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
	                                             .attachmentCount = 1, .pAttachments = &adding};
	VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
	                                     NULL,
	                                     0,
	                                     2,
	                                     stages,
	                                     &input,
	                                     &assembly,
	                                     NULL,
	                                     &view,
	                                     &raster,
	                                     &samples,
	                                     NULL,
	                                     &blend,
	                                     NULL,
	                                     layout,
	                                     pass};
	if (vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline) != VK_SUCCESS)
		plant_fail("no pipeline");
	for (int i = 0; i < 2; i++)
		vkDestroyShaderModule(device, stages[i].module, NULL);
}

static VkFramebuffer framebuffer_of(VkDevice device, VkImage image, VkExtent2D extent)
{
	struct target *target = targets;
	while (target->image && target->image != image)
		target++;
	if (target->image)
		return target->framebuffer;
	target->image = image;
	VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
	                              NULL,
	                              0,
	                              image,
	                              VK_IMAGE_VIEW_TYPE_2D,
	                              VK_FORMAT_B8G8R8A8_UNORM,
	                              .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
	vkCreateImageView(device, &view, NULL, &target->view);
	VkFramebufferCreateInfo info = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
	                                NULL,
	                                0,
	                                pass,
	                                1,
	                                &target->view,
	                                extent.width,
	                                extent.height,
	                                1};
	vkCreateFramebuffer(device, &info, NULL, &target->framebuffer);
	return target->framebuffer;
}

static void draw(VkCommandBuffer commands, float size, long triangles)
{
	if (triangles == 0)
		return;
	vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof(size), &size);
	vkCmdDraw(commands, (uint32_t)triangles * 3, 1, 0, 0);
}

void plant_vulkan_draw(VkDevice device, VkCommandBuffer commands, VkImage image, VkExtent2D extent)
{
	if (!plant_number("fill", 0) && !plant_number("triangles", 0) && !plant_number("draws", 0))
		return;
	if (!pass) {
		make_pass(device);
		make_pipeline(device, extent);
	}
	VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
	                               NULL,
	                               pass,
	                               framebuffer_of(device, image, extent),
	                               {.extent = extent}};
	vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
	for (long i = plant_number("redundant", 0); i >= 0; i--)
		vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
	draw(commands, 1, plant_number("fill", 0));
	draw(commands, 0, plant_number("triangles", 0));
	for (long i = plant_number("draws", 0); i > 0; i--)
		draw(commands, (float)i * 1e-9F, 1);
	vkCmdEndRenderPass(commands);
}

void plant_vulkan_finish(VkDevice device)
{
	for (const struct target *target = targets; target->image; target++) {
		vkDestroyFramebuffer(device, target->framebuffer, NULL);
		vkDestroyImageView(device, target->view, NULL);
	}
	vkDestroyPipeline(device, pipeline, NULL);
	vkDestroyPipelineLayout(device, layout, NULL);
	vkDestroyRenderPass(device, pass, NULL);
}
