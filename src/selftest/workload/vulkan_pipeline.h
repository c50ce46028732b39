/* Makes the Vulkan renderer's render pass and pipeline. */
#pragma once

#include <vulkan/vulkan.h>

#include "selftest/workload/workload.h"

#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : workload_fail(#call " failed"))

VkRenderPass pipeline_make_pass(VkDevice device, VkFormat format);
/* Its scissor is dynamic. */
VkPipeline pipeline_make(VkDevice device, VkRenderPass pass);
