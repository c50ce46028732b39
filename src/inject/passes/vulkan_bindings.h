/*
 * For an inspection, follows which buffers and images a command buffer has bound. The generated wrappers call
 * these while passes are followed, and outside an inspection they do nothing.
 */
#pragma once

#include "inject/passes/inspect.h"
#include "inject/passes/vulkan_objects.h"

struct recording;

void vulkan_bindings_allocate_sets(const void *device, const VkDescriptorSetAllocateInfo *info,
                                   const uint64_t *sets);
void vulkan_bindings_update_sets(const void *device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                                 uint32_t copy_count, const VkCopyDescriptorSet *copies);
void vulkan_objects_add_descriptor_update_template(const void *device,
                                                   const VkDescriptorUpdateTemplateCreateInfo *info,
                                                   const uint64_t *made);
void vulkan_bindings_update_by_template(const void *device, uint64_t set, uint64_t update_template,
                                        const void *data);

void vulkan_bindings_bind_sets(const void *buffer, int32_t point, uint32_t first, uint32_t count,
                               const uint64_t *sets);
void vulkan_bindings_push_set(const void *buffer, int32_t point, uint32_t set, uint32_t count,
                              const VkWriteDescriptorSet *writes);
void vulkan_bindings_push_by_template(const void *buffer, uint64_t update_template, uint32_t set,
                                      const void *data);
void vulkan_bindings_bind_vertices(const void *buffer, uint32_t first, uint32_t count,
                                   const uint64_t *buffers);
void vulkan_bindings_bind_indices(const void *buffer, uint64_t indices);
void vulkan_bindings_set_state(const void *buffer, enum draw_state state, bool is_on);

void vulkan_bindings_begin(struct recording *recording);
/* Begins the fields of a draw or a dispatch. Returns NULL without memory. */
struct fields *vulkan_bindings_describe(const struct recording *recording, const char *command,
                                        int32_t point);
struct fields *vulkan_bindings_fields(const struct recording *recording);
