/* Follows Vulkan's shader modules and pipelines, to know the code that a draw runs. */
#include "inject/field.h"
#include "inject/passes/inspect.h"
#include "inject/passes/vulkan_objects.h"

static enum stage stage_of(VkShaderStageFlagBits bit)
{
	static const VkShaderStageFlagBits bits[STAGE_OTHER] = {
		[STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
		[STAGE_CONTROL] = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
		[STAGE_EVALUATION] = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
		[STAGE_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
		[STAGE_TASK] = VK_SHADER_STAGE_TASK_BIT_NV,
		[STAGE_MESH] = VK_SHADER_STAGE_MESH_BIT_NV,
		[STAGE_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT,
		[STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT};
	enum stage stage = STAGE_VERTEX;
	while (stage < STAGE_OTHER && bits[stage] != bit)
		stage++;
	return stage;
}

void vulkan_objects_add_shader_module(const void *owner, const VkShaderModuleCreateInfo *info,
                                      const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_SHADER_MODULE, *made);
	if (object)
		object->code = shaders_add_code(info->pCode, info->codeSize);
}

void vulkan_objects_add_pipeline_layout(const void *owner, const VkPipelineLayoutCreateInfo *info,
                                        const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_PIPELINE_LAYOUT, *made);
	if (object)
		object->set_count = info->setLayoutCount;
}

/* A stage has a module, its code in the chain, or only the driver's identifier of code that it has cached. */
static void add_stage(const void *owner, const VkPipelineShaderStageCreateInfo *info,
                      struct vulkan_object *pipeline)
{
	const struct vulkan_object *module =
		vulkan_object_of(owner, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info->module);
	const VkShaderModuleCreateInfo *chained =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
	const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *cached = chain_find(
		info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
	const VkDebugUtilsObjectNameInfoEXT *named =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
	uint64_t *code = &pipeline->pipeline.stages.codes[stage_of(info->stage)];
	if (module)
		*code += module->code;
	else if (chained)
		*code += shaders_add_code(chained->pCode, chained->codeSize);
	else if (cached)
		*code += calls_hash(0, cached->pIdentifier, cached->identifierSize);
	const char *label = named ? named->pObjectName : NULL;
	if (module && module->label[0])
		label = module->label;
	if (label && (info->stage == VK_SHADER_STAGE_FRAGMENT_BIT || !pipeline->pipeline.stage_label[0]))
		label_copy(pipeline->pipeline.stage_label, label, -1);
}

static struct vulkan_object *add_pipeline(const void *owner, uint64_t handle, VkPipelineLayout layout_handle,
                                          uint32_t stage_count, const VkPipelineShaderStageCreateInfo *stages)
{
	struct vulkan_object *pipeline = vulkan_object_create(owner, VK_OBJECT_TYPE_PIPELINE, handle);
	const struct vulkan_object *layout =
		vulkan_object_of(owner, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)layout_handle);
	if (!pipeline)
		return NULL;
	pipeline->pipeline.stages.is_spirv = true;
	pipeline->pipeline.set_count = layout ? layout->set_count : 0;
	for (uint32_t i = 0; i < stage_count; i++)
		add_stage(owner, &stages[i], pipeline);
	return pipeline;
}

static void add_libraries(const void *owner, const VkPipelineLibraryCreateInfoKHR *info,
                          struct vulkan_object *pipeline)
{
	for (uint32_t i = 0; info && i < info->libraryCount; i++) {
		const struct vulkan_object *library =
			vulkan_object_of(owner, VK_OBJECT_TYPE_PIPELINE, (uint64_t)info->pLibraries[i]);
		if (!library)
			continue;
		for (size_t stage = 0; stage < STAGE_COUNT; stage++)
			pipeline->pipeline.stages.codes[stage] += library->pipeline.stages.codes[stage];
		bool has_fragments = library->pipeline.stages.codes[STAGE_FRAGMENT];
		if (library->pipeline.stage_label[0] && (has_fragments || !pipeline->pipeline.stage_label[0]))
			FIELD_SET(pipeline->pipeline.stage_label, library->pipeline.stage_label);
		pipeline->pipeline.state |= library->pipeline.state;
		pipeline->pipeline.dynamic_state |= library->pipeline.dynamic_state;
	}
}

/* The parts of the state that the structure holds. Its pointers to other parts may lead anywhere. */
static VkGraphicsPipelineLibraryFlagsEXT parts_of(const VkGraphicsPipelineCreateInfo *info)
{
	const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
	const VkPipelineLibraryCreateInfoKHR *linked =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
	if (parts)
		return parts->flags;
	if (info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR || (linked && linked->libraryCount > 0))
		return 0;
	return ~0U;
}

static unsigned find_dynamic_state(const VkPipelineDynamicStateCreateInfo *info)
{
	unsigned dynamic = 0;
	for (uint32_t i = 0; info && i < info->dynamicStateCount; i++) {
		VkDynamicState state = info->pDynamicStates[i];
		if (state == VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE)
			dynamic |= DRAW_TESTS_DEPTH;
		else if (state == VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE)
			dynamic |= DRAW_TESTS_STENCIL;
		else if (state == VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE)
			dynamic |= DRAW_IS_DISCARDED;
		else if (state == VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)
			dynamic |= DRAW_BLENDS;
	}
	return dynamic;
}

static unsigned find_state(const void *owner, const VkGraphicsPipelineCreateInfo *info, unsigned dynamic)
{
	VkGraphicsPipelineLibraryFlagsEXT parts = parts_of(info);
	const struct vulkan_object *pass =
		vulkan_object_of(owner, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)info->renderPass);
	const VkPipelineRenderingCreateInfo *rendering =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
	bool has_color = rendering && rendering->colorAttachmentCount > 0;
	bool has_depth =
		rendering && (rendering->depthAttachmentFormat || rendering->stencilAttachmentFormat);
	unsigned state = 0;
	if (pass) {
		has_color = info->subpass < 32 && pass->render_pass.color_subpasses >> info->subpass & 1;
		has_depth = info->subpass < 32 && pass->render_pass.depth_subpasses >> info->subpass & 1;
	}
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT &&
	    !(dynamic & DRAW_IS_DISCARDED) && info->pRasterizationState &&
	    info->pRasterizationState->rasterizerDiscardEnable)
		return DRAW_IS_DISCARDED;
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT && has_depth &&
	    info->pDepthStencilState) {
		state |= info->pDepthStencilState->depthTestEnable ? DRAW_TESTS_DEPTH : 0;
		state |= info->pDepthStencilState->stencilTestEnable ? DRAW_TESTS_STENCIL : 0;
	}
	bool has_blending = parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT &&
	                    has_color && !(dynamic & DRAW_BLENDS) && info->pColorBlendState;
	for (uint32_t i = 0; has_blending && i < info->pColorBlendState->attachmentCount; i++)
		state |= info->pColorBlendState->pAttachments[i].blendEnable ? DRAW_BLENDS : 0;
	return state;
}

void vulkan_pipelines_add_graphics(const void *owner, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos, const uint64_t *made)
{
	for (const VkGraphicsPipelineCreateInfo *info = infos; info < infos + count; info++) {
		bool has_stages =
			parts_of(info) & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
		                          VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
		struct vulkan_object *pipeline =
			add_pipeline(owner, made[info - infos], info->layout,
		                     has_stages ? info->stageCount : 0, info->pStages);
		if (!pipeline)
			continue;
		if (inspect_is_on()) {
			pipeline->pipeline.dynamic_state = find_dynamic_state(info->pDynamicState);
			pipeline->pipeline.state = find_state(owner, info, pipeline->pipeline.dynamic_state);
		}
		add_libraries(owner,
		              chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR),
		              pipeline);
	}
}

void vulkan_pipelines_add_compute(const void *owner, uint32_t count, const VkComputePipelineCreateInfo *infos,
                                  const uint64_t *made)
{
	for (uint32_t i = 0; i < count; i++)
		add_pipeline(owner, made[i], infos[i].layout, 1, &infos[i].stage);
}

void vulkan_pipelines_add_ray_tracing(const void *owner, uint32_t count,
                                      const VkRayTracingPipelineCreateInfoKHR *infos, const uint64_t *made)
{
	for (uint32_t i = 0; i < count; i++) {
		struct vulkan_object *pipeline =
			add_pipeline(owner, made[i], infos[i].layout, infos[i].stageCount, infos[i].pStages);
		if (pipeline)
			add_libraries(owner, infos[i].pLibraryInfo, pipeline);
	}
}

const struct shader *vulkan_pipeline_shader(struct vulkan_object *pipeline)
{
	if (!pipeline)
		return shader_of(&(struct stages){0}, "(no pipeline)");
	if (!pipeline->pipeline.shader)
		pipeline->pipeline.shader =
			shader_of(&pipeline->pipeline.stages,
		                  pipeline->label[0] ? pipeline->label : pipeline->pipeline.stage_label);
	return pipeline->pipeline.shader;
}
