#include "inject/passes/vulkan_thumbnail.h"

#include <stdlib.h>

#include "inject/passes/inspect.h"
#include "inject/passes/vulkan_formats.h"

/* Only the rows that the thumbnail shows are copied. */
struct thumbnail_copy {
	struct thumbnail_copy *next;
	struct readback readback;
	const struct vulkan_format *format;
	uint32_t width, height, step;
	size_t row_bytes;
};

struct source {
	const struct attachment *attachment;
	const struct vulkan_object *view, *image;
	const struct vulkan_format *format;
};

static struct source choose_source(VkCommandBuffer commands, const struct rendering *rendering)
{
	struct source chosen = {0};
	for (uint32_t i = 0; i < rendering->count; i++) {
		struct source source = {.attachment = &rendering->attachments[i]};
		source.view = vulkan_object_of(commands, VK_OBJECT_TYPE_IMAGE_VIEW, source.attachment->view);
		if (!source.view || !source.attachment->is_stored)
			continue;
		source.image = vulkan_object_of(commands, VK_OBJECT_TYPE_IMAGE, source.view->view.viewed);
		source.format = vulkan_format_of(source.view->view.format);
		if (!source.image || !source.format || source.format->numeric == NUMERIC_OTHER)
			continue;
		if (!source.image->image.is_readable || source.image->image.samples != VK_SAMPLE_COUNT_1_BIT)
			continue;
		if (!source.format->has_depth)
			return source;
		chosen = source;
	}
	return chosen;
}

static void record_copy(VkCommandBuffer commands, const struct source *source,
                        const struct thumbnail_copy *copy)
{
	const struct device *device = framelab_device_of(commands);
	VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	VkImageAspectFlags aspect =
		source->format->has_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
	VkImageMemoryBarrier before = {
		.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
		.oldLayout = source->attachment->final_layout,
		.newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
		.srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
		.image = (VkImage)source->view->view.viewed,
		.subresourceRange = {.aspectMask =
	                                     aspect |
	                                     (source->format->has_stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : 0),
	                             .baseMipLevel = source->view->view.level,
	                             .levelCount = 1,
	                             .baseArrayLayer = source->view->view.layer,
	                             .layerCount = 1},
	};
	VkImageMemoryBarrier after = before;
	after.srcAccessMask = 0;
	after.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
	after.oldLayout = before.newLayout;
	after.newLayout = before.oldLayout;
	VkMemoryBarrier writes = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
	                          .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
	                          .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT};
	VkBufferImageCopy rows[WIRE_LONGEST_THUMBNAIL_SIDE];
	uint32_t count = 0;
	for (uint32_t y = 0; y < copy->height; y += copy->step, count++)
		rows[count] =
			(VkBufferImageCopy){.bufferOffset = count * copy->row_bytes,
		                            .imageSubresource = {.aspectMask = aspect,
		                                                 .mipLevel = source->view->view.level,
		                                                 .baseArrayLayer = source->view->view.layer,
		                                                 .layerCount = 1},
		                            .imageOffset = {.y = (int32_t)y},
		                            .imageExtent = {.width = copy->width, .height = 1, .depth = 1}};
	PFN_vkCmdPipelineBarrier barrier = OF_DEVICE(vkCmdPipelineBarrier);
	barrier(commands, all, all, 0, 1, &writes, 0, NULL, 1, &before);
	OF_DEVICE(vkCmdCopyImageToBuffer)
	(commands, before.image, before.newLayout, copy->readback.buffer, count, rows);
	barrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &after);
}

struct thumbnail_copy *vulkan_thumbnail_record(VkCommandBuffer commands, uint32_t family,
                                               const struct rendering *rendering,
                                               struct thumbnail_copy **list)
{
	const struct device *device = framelab_device_of(commands);
	struct source source = choose_source(commands, rendering);
	struct thumbnail_copy *copy = source.view ? calloc(1, sizeof(*copy)) : NULL;
	if (!copy)
		return NULL;
	copy->format = source.format;
	copy->width = target_side_at(source.image->image.extent.width, source.view->view.level);
	copy->height = target_side_at(source.image->image.extent.height, source.view->view.level);
	copy->step = inspect_thumbnail_step(copy->width, copy->height);
	/* An offset has to be a multiple of 4, and of the texel's size. */
	copy->row_bytes = (size_t)(copy->width + 3) / 4 * 4 * source.format->texel_bytes;
	if (!readback_init(device, &copy->readback, family,
	                   copy->row_bytes * (copy->height / copy->step + 1))) {
		vulkan_thumbnails_destroy(device, copy);
		return NULL;
	}
	record_copy(commands, &source, copy);
	copy->next = *list;
	*list = copy;
	return copy;
}

static void read_pixel(const void *self, uint32_t x, uint32_t y, float color[3])
{
	const struct thumbnail_copy *copy = self;
	const uint8_t *row = (const uint8_t *)copy->readback.bytes + y / copy->step * copy->row_bytes;
	vulkan_format_read(copy->format, row + (size_t)x * copy->format->texel_bytes, color);
}

void vulkan_thumbnail_send(const struct thumbnail_copy *copy, uint32_t pass)
{
	enum wire_thumbnail_kind kind = WIRE_THUMBNAIL_ENCODED;
	if (copy->format->has_depth)
		kind = WIRE_THUMBNAIL_DEPTH;
	else if (copy->format->numeric == NUMERIC_SFLOAT || copy->format->numeric == NUMERIC_UFLOAT)
		kind = WIRE_THUMBNAIL_LINEAR;
	inspect_add_thumbnail(pass, &(struct thumbnail_source){.width = copy->width,
	                                                       .height = copy->height,
	                                                       .kind = kind,
	                                                       .read = read_pixel,
	                                                       .self = copy});
}

void vulkan_thumbnails_destroy(const struct device *device, struct thumbnail_copy *list)
{
	while (list) {
		struct thumbnail_copy *next = list->next;
		readback_finish(device, &list->readback);
		free(list);
		list = next;
	}
}
