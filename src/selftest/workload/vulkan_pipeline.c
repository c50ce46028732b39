#include "selftest/workload/vulkan_pipeline.h"

#include "layer.frag.h"
#include "layer.vert.h"

VkRenderPass pipeline_make_pass(VkDevice device, VkFormat format)
{
	VkRenderPass pass = VK_NULL_HANDLE;
	VkAttachmentDescription colour = {.format = format,
	                                  .samples = VK_SAMPLE_COUNT_1_BIT,
	                                  .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
	                                  .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
	                                  .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
	VkAttachmentReference reference = {.layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
	VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &reference};
	VkSubpassDependency after_acquiring = {.srcSubpass = VK_SUBPASS_EXTERNAL,
	                                       .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
	                                       .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
	                                       .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
	VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
	                               .attachmentCount = 1,
	                               .pAttachments = &colour,
	                               .subpassCount = 1,
	                               .pSubpasses = &subpass,
	                               .dependencyCount = 1,
	                               .pDependencies = &after_acquiring};
	CHECK(vkCreateRenderPass(device, &info, NULL, &pass));
	return pass;
}

static VkPipelineShaderStageCreateInfo make_stage(VkDevice device, VkShaderStageFlagBits stage,
                                                  const uint32_t *code, size_t size)
{
	VkShaderModuleCreateInfo module = {
		.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
	VkPipelineShaderStageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
	                                        .stage = stage,
	                                        .pName = "main"};
	CHECK(vkCreateShaderModule(device, &module, NULL, &info.module));
	return info;
}

VkPipeline pipeline_make(VkDevice device, VkRenderPass pass)
{
	VkPipeline pipeline = VK_NULL_HANDLE;
	VkPipelineShaderStageCreateInfo stages[] = {
		make_stage(device, VK_SHADER_STAGE_VERTEX_BIT, vert_code, sizeof(vert_code)),
		make_stage(device, VK_SHADER_STAGE_FRAGMENT_BIT, frag_code, sizeof(frag_code))};
	VkPipelineVertexInputStateCreateInfo input = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
	VkPipelineInputAssemblyStateCreateInfo assembly = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
		.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
	VkViewport viewport = {.width = WIDTH, .height = HEIGHT, .maxDepth = 1};
	VkPipelineViewportStateCreateInfo view = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
		.viewportCount = 1,
		.pViewports = &viewport,
		.scissorCount = 1};
	VkPipelineRasterizationStateCreateInfo raster = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
	VkPipelineMultisampleStateCreateInfo samples = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
		.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
	/* Without blending, a tiler would shade only the top layer. */
	VkPipelineColorBlendAttachmentState over = {.blendEnable = VK_TRUE,
	                                            .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
	                                            .dstColorBlendFactor =
	                                                    VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
	                                            .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
	                                            .colorWriteMask = 0xf};
	VkPipelineColorBlendStateCreateInfo blend = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
		.attachmentCount = 1,
		.pAttachments = &over};
	VkDynamicState scissor = VK_DYNAMIC_STATE_SCISSOR;
	VkPipelineDynamicStateCreateInfo dynamic = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
		.dynamicStateCount = 1,
		.pDynamicStates = &scissor};
	VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
	VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
	                                     .stageCount = 2,
	                                     .pStages = stages,
	                                     .pVertexInputState = &input,
	                                     .pInputAssemblyState = &assembly,
	                                     .pViewportState = &view,
	                                     .pRasterizationState = &raster,
	                                     .pMultisampleState = &samples,
	                                     .pColorBlendState = &blend,
	                                     .pDynamicState = &dynamic,
	                                     .renderPass = pass};
	CHECK(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
	CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	return pipeline;
}
