#include "inject/passes/vulkan_bindings.h"

#include <stdlib.h>
#include <string.h>

#include "inject/passes/table.h"
#include "inject/passes/vulkan_recording.h"

enum {
	MAX_DESCRIPTORS = 48, /* of a set; a bindless one has more, and no draw uses them all */
	MAX_SETS = 8,
	MAX_VERTEX_BUFFERS = 16
};

struct descriptor {
	uint32_t binding, element;
	VkObjectType type;
	uint64_t handle;
};

struct set {
	uint32_t count;
	struct descriptor items[MAX_DESCRIPTORS];
};

struct bindings {
	const struct set *sets[BIND_POINTS][MAX_SETS];
	struct set pushed[BIND_POINTS];
	uint64_t vertices[MAX_VERTEX_BUFFERS], indices;
	unsigned state; /* of enum draw_state, where it is dynamic */
	struct fields fields;
};

static struct set *set_of(const void *owner, uint64_t handle)
{
	struct table_key key = {.kind = TABLE_VULKAN_SET, .owner = dispatch_key(owner), .name = handle};
	return handle && inspect_is_on() ? table_get(key, sizeof(struct set)) : NULL;
}

static struct bindings *bindings_of(const void *buffer)
{
	const struct recording *recording = inspect_is_on() ? recording_of(buffer) : NULL;
	return recording && recording->state.is_inspected ? recording->bindings : NULL;
}

static void store(struct set *set, struct descriptor descriptor)
{
	uint32_t index = 0;
	while (index < set->count && (set->items[index].binding != descriptor.binding ||
	                              set->items[index].element != descriptor.element))
		index++;
	if (index == MAX_DESCRIPTORS)
		return;
	set->items[index] = descriptor;
	if (index == set->count)
		set->count++;
}

/* Returns VK_OBJECT_TYPE_UNKNOWN for a descriptor of neither a buffer nor an image. */
static VkObjectType object_type_of(VkDescriptorType type)
{
	switch (type) {
	case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
	case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
	case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
	case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
		return VK_OBJECT_TYPE_IMAGE_VIEW;
	case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
	case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
		return VK_OBJECT_TYPE_BUFFER_VIEW;
	case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
	case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
	case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
	case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
		return VK_OBJECT_TYPE_BUFFER;
	default:
		return VK_OBJECT_TYPE_UNKNOWN;
	}
}

static void write_entry(struct set *set, const VkDescriptorUpdateTemplateEntry *entry, const void *data)
{
	struct descriptor descriptor = {.binding = entry->dstBinding,
	                                .type = object_type_of(entry->descriptorType)};
	size_t offset = entry->offset;
	if (descriptor.type == VK_OBJECT_TYPE_IMAGE_VIEW)
		offset += offsetof(VkDescriptorImageInfo, imageView);
	for (uint32_t i = 0; set && descriptor.type && i < entry->descriptorCount && i < MAX_DESCRIPTORS;
	     i++) {
		descriptor.element = entry->dstArrayElement + i;
		memcpy(&descriptor.handle, (const char *)data + offset + i * entry->stride,
		       sizeof(descriptor.handle));
		store(set, descriptor);
	}
}

static void write_set(struct set *set, const VkWriteDescriptorSet *write)
{
	VkObjectType type = object_type_of(write->descriptorType);
	VkDescriptorUpdateTemplateEntry entry = {.dstBinding = write->dstBinding,
	                                         .dstArrayElement = write->dstArrayElement,
	                                         .descriptorCount = write->descriptorCount,
	                                         .descriptorType = write->descriptorType,
	                                         .stride = sizeof(VkDescriptorBufferInfo)};
	const void *data = write->pBufferInfo;
	if (type == VK_OBJECT_TYPE_IMAGE_VIEW) {
		data = write->pImageInfo;
		entry.stride = sizeof(VkDescriptorImageInfo);
	} else if (type == VK_OBJECT_TYPE_BUFFER_VIEW) {
		data = write->pTexelBufferView;
		entry.stride = sizeof(VkBufferView);
	}
	write_entry(set, &entry, data);
}

static void copy_set(const void *device, const VkCopyDescriptorSet *copy)
{
	const struct set *from = set_of(device, (uint64_t)copy->srcSet);
	struct set *to = set_of(device, (uint64_t)copy->dstSet);
	for (uint32_t i = 0, count = from && to ? from->count : 0; i < count; i++) {
		struct descriptor descriptor = from->items[i];
		uint32_t place = descriptor.element - copy->srcArrayElement;
		if (descriptor.binding != copy->srcBinding || place >= copy->descriptorCount)
			continue;
		descriptor.binding = copy->dstBinding;
		descriptor.element = copy->dstArrayElement + place;
		store(to, descriptor);
	}
}

void vulkan_bindings_allocate_sets(const void *device, const VkDescriptorSetAllocateInfo *info,
                                   const uint64_t *sets)
{
	for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
		struct set *set = set_of(device, sets[i]);
		if (set)
			set->count = 0;
	}
}

void vulkan_bindings_update_sets(const void *device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                                 uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
	if (!inspect_is_on())
		return;
	for (uint32_t i = 0; i < write_count; i++)
		write_set(set_of(device, (uint64_t)writes[i].dstSet), &writes[i]);
	for (uint32_t i = 0; i < copy_count; i++)
		copy_set(device, &copies[i]);
}

void vulkan_objects_add_descriptor_update_template(const void *device,
                                                   const VkDescriptorUpdateTemplateCreateInfo *info,
                                                   const uint64_t *made)
{
	size_t size = info->descriptorUpdateEntryCount * sizeof(*info->pDescriptorUpdateEntries);
	struct vulkan_object *object =
		inspect_is_on()
			? vulkan_object_create(device, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, *made)
			: NULL;
	void *entries = object ? malloc(size) : NULL;
	if (!entries)
		return;
	object->update_template.entries = memcpy(entries, info->pDescriptorUpdateEntries, size);
	object->update_template.count = info->descriptorUpdateEntryCount;
	object->update_template.point = info->pipelineBindPoint;
}

static void write_by_template(struct set *set, const struct vulkan_object *object, const void *data)
{
	for (uint32_t i = 0; object && i < object->update_template.count; i++)
		write_entry(set, &object->update_template.entries[i], data);
}

void vulkan_bindings_update_by_template(const void *device, uint64_t set, uint64_t update_template,
                                        const void *data)
{
	if (inspect_is_on())
		write_by_template(
			set_of(device, set),
			vulkan_object_of(device, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, update_template),
			data);
}

void vulkan_bindings_bind_sets(const void *buffer, int32_t point, uint32_t first, uint32_t count,
                               const uint64_t *sets)
{
	struct bindings *bindings = bindings_of(buffer);
	for (uint32_t i = 0; bindings && i < count && first + i < MAX_SETS; i++)
		bindings->sets[index_of_bind_point(point)][first + i] = set_of(buffer, sets[i]);
}

static struct set *bind_pushed(const void *buffer, int32_t point, uint32_t set)
{
	struct bindings *bindings = bindings_of(buffer);
	size_t index = index_of_bind_point(point);
	if (!bindings || set >= MAX_SETS)
		return NULL;
	bindings->sets[index][set] = &bindings->pushed[index];
	return &bindings->pushed[index];
}

void vulkan_bindings_push_set(const void *buffer, int32_t point, uint32_t set, uint32_t count,
                              const VkWriteDescriptorSet *writes)
{
	struct set *pushed = bind_pushed(buffer, point, set);
	for (uint32_t i = 0; pushed && i < count; i++)
		write_set(pushed, &writes[i]);
}

void vulkan_bindings_push_by_template(const void *buffer, uint64_t update_template, uint32_t set,
                                      const void *data)
{
	const struct vulkan_object *object =
		vulkan_object_of(buffer, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, update_template);
	if (object)
		write_by_template(bind_pushed(buffer, object->update_template.point, set), object, data);
}

void vulkan_bindings_bind_vertices(const void *buffer, uint32_t first, uint32_t count,
                                   const uint64_t *buffers)
{
	struct bindings *bindings = bindings_of(buffer);
	for (uint32_t i = 0; bindings && i < count && first + i < MAX_VERTEX_BUFFERS; i++)
		bindings->vertices[first + i] = buffers[i];
}

void vulkan_bindings_bind_indices(const void *buffer, uint64_t indices)
{
	struct bindings *bindings = bindings_of(buffer);
	if (bindings)
		bindings->indices = indices;
}

void vulkan_bindings_set_state(const void *buffer, enum draw_state state, bool is_on)
{
	struct bindings *bindings = bindings_of(buffer);
	if (bindings)
		bindings->state = is_on ? bindings->state | state : bindings->state & ~state;
}

void vulkan_bindings_begin(struct recording *recording)
{
	if (!recording->bindings)
		recording->bindings = malloc(sizeof(*recording->bindings));
	if (recording->bindings)
		memset(recording->bindings, 0, sizeof(*recording->bindings));
}

static void add_object(const struct recording *recording, VkObjectType type, uint64_t handle)
{
	const char *label = NULL;
	const struct vulkan_object *object = NULL;
	if (type == VK_OBJECT_TYPE_BUFFER)
		object = vulkan_object_of(recording->handle, type, handle);
	else
		object = vulkan_viewed(recording->handle, type, handle, &label);
	if (object)
		fields_add_object(&recording->bindings->fields,
		                  type == VK_OBJECT_TYPE_IMAGE_VIEW ? "texture" : "buffer",
		                  label ? label : object->label, object->number);
}

static void add_draw_state(const struct recording *recording, const struct vulkan_object *pipeline,
                           const char *command)
{
	static const char *const names[] = {"blend", "depth-test", "stencil-test", "rasterizer-discard"};
	struct bindings *bindings = recording->bindings;
	unsigned dynamic = pipeline ? pipeline->pipeline.dynamic_state : ~0U;
	unsigned state = (bindings->state & dynamic) | (pipeline ? pipeline->pipeline.state & ~dynamic : 0);
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (state >> i & 1)
			fields_add(&bindings->fields, "state", names[i]);
	}
	for (size_t i = 0; i < MAX_VERTEX_BUFFERS; i++)
		add_object(recording, VK_OBJECT_TYPE_BUFFER, bindings->vertices[i]);
	if (strstr(command, "Indexed"))
		add_object(recording, VK_OBJECT_TYPE_BUFFER, bindings->indices);
}

struct fields *vulkan_bindings_describe(const struct recording *recording, const char *command, int32_t point)
{
	struct bindings *bindings = recording->bindings;
	size_t index = index_of_bind_point(point);
	const struct vulkan_object *pipeline = recording->state.pipelines[index];
	if (!bindings)
		return NULL;
	bindings->fields.length = 0;
	fields_add(&bindings->fields, "call", command);
	if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
		add_draw_state(recording, pipeline, command);
	for (uint32_t s = 0; s < MAX_SETS && (!pipeline || s < pipeline->pipeline.set_count); s++) {
		const struct set *set = bindings->sets[index][s];
		for (uint32_t i = 0; set && i < set->count; i++)
			add_object(recording, set->items[i].type, set->items[i].handle);
	}
	return &bindings->fields;
}

struct fields *vulkan_bindings_fields(const struct recording *recording)
{
	return &recording->bindings->fields;
}
