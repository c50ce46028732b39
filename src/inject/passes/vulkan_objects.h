/*
 * Remembers the Vulkan objects that name a pass or a shader. `owner` is the device, or any queue or command
 * buffer of it. The generated wrappers call these while passes are followed.
 */
#pragma once

#include "inject/passes/shaders.h"
#include "inject/vulkan/objects.h"

enum {
	MAX_ATTACHMENTS = 12 /* later ones are not described */
};

enum draw_state {
	DRAW_BLENDS = 1 << 0,
	DRAW_TESTS_DEPTH = 1 << 1,
	DRAW_TESTS_STENCIL = 1 << 2,
	DRAW_IS_DISCARDED = 1 << 3
};

struct attachment {
	VkFormat format;
	VkSampleCountFlagBits samples;
	VkImageLayout final_layout;
	bool is_stored;
	uint64_t view;
};

/* What a render pass draws to. */
struct rendering {
	uint32_t count;
	struct attachment attachments[MAX_ATTACHMENTS];
	bool is_multiview;
	uint32_t color_subpasses, depth_subpasses; /* a bit for each that has such attachments */
};

struct vulkan_object {
	char label[LABEL_BYTES];
	uint32_t number; /* of a buffer or an image, in the order of their creation */
	union {
		/* Or a swapchain. */
		struct {
			VkFormat format;
			VkSampleCountFlagBits samples;
			VkExtent2D extent;
			bool is_window, is_readable;
		} image;
		/* Of an image or a buffer. */
		struct {
			uint64_t viewed;
			VkFormat format;
			uint32_t level, layer;
		} view;
		struct rendering render_pass;
		struct {
			uint32_t count;
			uint64_t views[MAX_ATTACHMENTS];
		} framebuffer;
		uint64_t code; /* of a module */
		struct {
			struct stages stages;
			char stage_label[LABEL_BYTES];
			const struct shader *_Atomic shader;
			uint32_t set_count;
			unsigned state, dynamic_state; /* of enum draw_state */
		} pipeline;
		uint32_t set_count; /* of a pipeline layout */
		bool is_occlusion;  /* of a query pool */
		struct {
			uint32_t family;
			bool is_protected;
		} pool;
		struct {
			VkDescriptorUpdateTemplateEntry *entries;
			uint32_t count;
			VkPipelineBindPoint point;
		} update_template;
	};
};

/* Both return NULL for a null handle. The first returns it for an unknown one too, and the second zeroed
 * storage. */
struct vulkan_object *vulkan_object_of(const void *owner, VkObjectType type, uint64_t handle);
struct vulkan_object *vulkan_object_create(const void *owner, VkObjectType type, uint64_t handle);
/* Returns the image or the buffer of a view, or NULL. The label is the view's, or else theirs, or empty. */
const struct vulkan_object *vulkan_viewed(const void *owner, VkObjectType type, uint64_t handle,
                                          const char **label);

void vulkan_objects_label(const void *owner, const VkDebugUtilsObjectNameInfoEXT *info);
void vulkan_objects_mark(const void *owner, const VkDebugMarkerObjectNameInfoEXT *info);

/* For an inspection, these two let the images be copied from. Each returns what to pass on: `info` or `copy`.
 */
const void *vulkan_objects_allow_image(const VkImageCreateInfo *info, VkImageCreateInfo *copy);
const void *vulkan_objects_allow_swapchain(const void *owner, const VkSwapchainCreateInfoKHR *info,
                                           VkSwapchainCreateInfoKHR *copy);

/* Each of these follows a call that succeeded, and gets the place where that put the handle. */
void vulkan_objects_add_image(const void *owner, const VkImageCreateInfo *info, const uint64_t *made);
void vulkan_objects_add_swapchain(const void *owner, const VkSwapchainCreateInfoKHR *info,
                                  const uint64_t *made);
void vulkan_objects_add_swapchain_images(const void *owner, uint64_t swapchain, const uint32_t *count,
                                         const uint64_t *images);
void vulkan_objects_add_image_view(const void *owner, const VkImageViewCreateInfo *info,
                                   const uint64_t *made);
void vulkan_objects_add_buffer(const void *owner, const VkBufferCreateInfo *info, const uint64_t *made);
void vulkan_objects_add_buffer_view(const void *owner, const VkBufferViewCreateInfo *info,
                                    const uint64_t *made);
void vulkan_objects_add_framebuffer(const void *owner, const VkFramebufferCreateInfo *info,
                                    const uint64_t *made);
void vulkan_objects_add_render_pass(const void *owner, const VkRenderPassCreateInfo *info,
                                    const uint64_t *made);
void vulkan_objects_add_render_pass2(const void *owner, const VkRenderPassCreateInfo2 *info,
                                     const uint64_t *made);
void vulkan_objects_add_query_pool(const void *owner, const VkQueryPoolCreateInfo *info,
                                   const uint64_t *made);
void vulkan_objects_add_command_pool(const void *owner, const VkCommandPoolCreateInfo *info,
                                     const uint64_t *made);

/* These are in vulkan_pipelines.c. */
void vulkan_objects_add_shader_module(const void *owner, const VkShaderModuleCreateInfo *info,
                                      const uint64_t *made);
void vulkan_objects_add_pipeline_layout(const void *owner, const VkPipelineLayoutCreateInfo *info,
                                        const uint64_t *made);
void vulkan_pipelines_add_graphics(const void *owner, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos, const uint64_t *made);
void vulkan_pipelines_add_compute(const void *owner, uint32_t count, const VkComputePipelineCreateInfo *infos,
                                  const uint64_t *made);
void vulkan_pipelines_add_ray_tracing(const void *owner, uint32_t count,
                                      const VkRayTracingPipelineCreateInfoKHR *infos, const uint64_t *made);
/* `pipeline` may be NULL. Returns NULL without memory. */
const struct shader *vulkan_pipeline_shader(struct vulkan_object *pipeline);
