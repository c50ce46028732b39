#include "inject/passes/vulkan_objects.h"

#include <string.h>

#include "inject/passes/inspect.h"
#include "inject/passes/table.h"

static struct table_key key_of(const void *owner, VkObjectType type, uint64_t handle)
{
	return (struct table_key){.kind = TABLE_VULKAN_OBJECT,
	                          .owner = dispatch_key(owner) ^ (uint64_t)type << 32,
	                          .name = handle};
}

struct vulkan_object *vulkan_object_of(const void *owner, VkObjectType type, uint64_t handle)
{
	return handle ? table_find(key_of(owner, type, handle)) : NULL;
}

struct vulkan_object *vulkan_object_create(const void *owner, VkObjectType type, uint64_t handle)
{
	static _Atomic uint32_t counts[2];
	struct vulkan_object *object =
		handle ? table_get(key_of(owner, type, handle), sizeof(*object)) : NULL;
	if (!object)
		return NULL;
	memset(object, 0, sizeof(*object));
	if (type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE)
		object->number = ++counts[type == VK_OBJECT_TYPE_IMAGE];
	return object;
}

const struct vulkan_object *vulkan_viewed(const void *owner, VkObjectType type, uint64_t handle,
                                          const char **label)
{
	const struct vulkan_object *view = vulkan_object_of(owner, type, handle);
	VkObjectType viewed_type =
		type == VK_OBJECT_TYPE_IMAGE_VIEW ? VK_OBJECT_TYPE_IMAGE : VK_OBJECT_TYPE_BUFFER;
	const struct vulkan_object *viewed =
		view ? vulkan_object_of(owner, viewed_type, view->view.viewed) : NULL;
	*label = "";
	if (viewed)
		*label = view->label[0] ? view->label : viewed->label;
	return viewed;
}

static void label(const void *owner, VkObjectType type, uint64_t handle, const char *text)
{
	struct vulkan_object *object = vulkan_object_of(owner, type, handle);
	if (!object)
		return;
	label_copy(object->label, text, -1);
	if (type == VK_OBJECT_TYPE_PIPELINE)
		object->pipeline.shader = NULL;
}

void vulkan_objects_label(const void *owner, const VkDebugUtilsObjectNameInfoEXT *info)
{
	label(owner, info->objectType, info->objectHandle, info->pObjectName);
}

/* The older extension numbers the types of Vulkan 1.0 alike. */
void vulkan_objects_mark(const void *owner, const VkDebugMarkerObjectNameInfoEXT *info)
{
	label(owner, (VkObjectType)info->objectType, info->object, info->pObjectName);
}

const void *vulkan_objects_allow_image(const VkImageCreateInfo *info, VkImageCreateInfo *copy)
{
	VkImageUsageFlags attached =
		VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
	if (!inspect_is_on() || !(info->usage & attached) ||
	    info->usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT)
		return info;
	/* The usage of a shared image has to be what the other side expects. */
	if (chain_find(info->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO) ||
	    chain_find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR))
		return info;
	*copy = *info;
	copy->usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
	return copy;
}

const void *vulkan_objects_allow_swapchain(const void *owner, const VkSwapchainCreateInfoKHR *info,
                                           VkSwapchainCreateInfoKHR *copy)
{
	*copy = *info;
	return inspect_is_on() && readback_allow(framelab_device_of(owner), copy) ? copy : info;
}

void vulkan_objects_add_image(const void *owner, const VkImageCreateInfo *info, const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_IMAGE, *made);
	if (!object)
		return;
	object->image.format = info->format;
	object->image.samples = info->samples;
	object->image.extent = (VkExtent2D){.width = info->extent.width, .height = info->extent.height};
	object->image.is_readable = info->usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT &&
	                            info->imageType == VK_IMAGE_TYPE_2D &&
	                            !(info->flags & VK_IMAGE_CREATE_PROTECTED_BIT);
}

void vulkan_objects_add_swapchain(const void *owner, const VkSwapchainCreateInfoKHR *info,
                                  const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_SWAPCHAIN_KHR, *made);
	if (!object)
		return;
	object->image.format = info->imageFormat;
	object->image.samples = VK_SAMPLE_COUNT_1_BIT;
	object->image.extent = info->imageExtent;
	object->image.is_window = true;
	object->image.is_readable = info->imageUsage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
}

void vulkan_objects_add_swapchain_images(const void *owner, uint64_t swapchain, const uint32_t *count,
                                         const uint64_t *images)
{
	const struct vulkan_object *chain = vulkan_object_of(owner, VK_OBJECT_TYPE_SWAPCHAIN_KHR, swapchain);
	for (uint32_t i = 0; chain && images && i < *count; i++) {
		struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_IMAGE, images[i]);
		if (object)
			object->image = chain->image;
	}
}

void vulkan_objects_add_image_view(const void *owner, const VkImageViewCreateInfo *info, const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_IMAGE_VIEW, *made);
	if (!object)
		return;
	object->view.viewed = (uint64_t)info->image;
	object->view.format = info->format;
	object->view.level = info->subresourceRange.baseMipLevel;
	object->view.layer = info->subresourceRange.baseArrayLayer;
}

void vulkan_objects_add_buffer(const void *owner, const VkBufferCreateInfo *info, const uint64_t *made)
{
	if (inspect_is_on())
		vulkan_object_create(owner, VK_OBJECT_TYPE_BUFFER, *made);
}

void vulkan_objects_add_buffer_view(const void *owner, const VkBufferViewCreateInfo *info,
                                    const uint64_t *made)
{
	struct vulkan_object *object =
		inspect_is_on() ? vulkan_object_create(owner, VK_OBJECT_TYPE_BUFFER_VIEW, *made) : NULL;
	if (object)
		object->view.viewed = (uint64_t)info->buffer;
}

void vulkan_objects_add_framebuffer(const void *owner, const VkFramebufferCreateInfo *info,
                                    const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_FRAMEBUFFER, *made);
	if (!object || info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT)
		return;
	for (uint32_t i = 0; i < info->attachmentCount && i < MAX_ATTACHMENTS; i++)
		object->framebuffer.views[object->framebuffer.count++] = (uint64_t)info->pAttachments[i];
}

/* The two versions of these structures have the same members. */
#define DESCRIBE_RENDER_PASS(rendering, info)                                                                \
	do {                                                                                                 \
		for (uint32_t i = 0; i < (info)->attachmentCount && i < MAX_ATTACHMENTS; i++)                \
			(rendering)->attachments[(rendering)->count++] =                                     \
				(struct attachment){.format = (info)->pAttachments[i].format,                \
			                            .samples = (info)->pAttachments[i].samples,              \
			                            .final_layout = (info)->pAttachments[i].finalLayout,     \
			                            .is_stored = (info)->pAttachments[i].storeOp ==          \
			                                         VK_ATTACHMENT_STORE_OP_STORE};              \
		for (uint32_t i = 0; i < (info)->subpassCount && i < 32; i++) {                              \
			const __typeof__(*(info)->pSubpasses) *subpass = &(info)->pSubpasses[i];             \
			for (uint32_t c = 0; c < subpass->colorAttachmentCount; c++) {                       \
				if (subpass->pColorAttachments[c].attachment != VK_ATTACHMENT_UNUSED)        \
					(rendering)->color_subpasses |= 1U << i;                             \
			}                                                                                    \
			if (subpass->pDepthStencilAttachment &&                                              \
			    subpass->pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED)            \
				(rendering)->depth_subpasses |= 1U << i;                                     \
		}                                                                                            \
	} while (false)

void vulkan_objects_add_render_pass(const void *owner, const VkRenderPassCreateInfo *info,
                                    const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_RENDER_PASS, *made);
	const VkRenderPassMultiviewCreateInfo *views =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
	if (!object)
		return;
	DESCRIBE_RENDER_PASS(&object->render_pass, info);
	object->render_pass.is_multiview = views && views->subpassCount > 0 && views->pViewMasks[0];
}

void vulkan_objects_add_render_pass2(const void *owner, const VkRenderPassCreateInfo2 *info,
                                     const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_RENDER_PASS, *made);
	if (!object)
		return;
	DESCRIBE_RENDER_PASS(&object->render_pass, info);
	object->render_pass.is_multiview = info->pSubpasses[0].viewMask;
}

void vulkan_objects_add_query_pool(const void *owner, const VkQueryPoolCreateInfo *info, const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_QUERY_POOL, *made);
	if (object)
		object->is_occlusion = info->queryType == VK_QUERY_TYPE_OCCLUSION;
}

void vulkan_objects_add_command_pool(const void *owner, const VkCommandPoolCreateInfo *info,
                                     const uint64_t *made)
{
	struct vulkan_object *object = vulkan_object_create(owner, VK_OBJECT_TYPE_COMMAND_POOL, *made);
	if (!object)
		return;
	object->pool.family = info->queueFamilyIndex;
	object->pool.is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
}
