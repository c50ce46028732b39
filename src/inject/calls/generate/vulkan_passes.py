"""What each Vulkan command means to the probe of passes."""
import re
from pathlib import Path
from xml.etree import ElementTree

from .registry import Command, Rule, arguments_of

OBJECTS = ("Image|Swapchain|ImageView|Buffer|BufferView|Framebuffer|RenderPass2?|QueryPool|CommandPool|ShaderModule|"
           "PipelineLayout|DescriptorUpdateTemplate")
STATES = {"DepthTest": "TESTS_DEPTH", "StencilTest": "TESTS_STENCIL", "RasterizerDiscard": "IS_DISCARDED"}
# Work on the GPU that is no dispatch's.
ENDING_COMPUTE = ("EndCommandBuffer|Cmd(Copy|Blit|Resolve|Fill|Update|Build|ClearColor|ClearDepth).*|"
                  "Cmd(Begin|End)VideoCoding")
NUMERIC = {"UNORM": "UNORM", "SRGB": "UNORM", "SNORM": "SNORM", "SFLOAT": "SFLOAT", "UFLOAT": "UFLOAT"}


def _work(name: str, command: Command) -> str | None:
    """The arguments for vulkan_passes_work()."""
    sizes = [size for size in command.parameters if size.startswith("groupCount")]
    count = "drawCount" if "drawCount" in command.parameters else 1
    if name in ("CmdDraw", "CmdDrawIndexed"):
        return f"0, (struct gpu_work){{1, {'vertexCount' if name == 'CmdDraw' else 'indexCount'}, instanceCount, true}}"
    if name.startswith("CmdDraw"):
        return f"0, (struct gpu_work){{{count}}}"
    if name.startswith("CmdDispatch") and sizes:
        return f"1, (struct gpu_work){{1, (uint64_t){' * '.join(sizes)}, 1, true}}"
    if re.match("CmdDispatch|CmdTraceRays", name):
        return f"{1 if name.startswith('CmdDispatch') else 2}, (struct gpu_work){{1}}"
    return None


def _before(name: str, command: Command) -> str:
    listed = ", ".join(command.parameters)
    last = next(reversed(command.parameters), "")
    if match := re.fullmatch(f"CmdSet({'|'.join(STATES)})Enable", name):
        return f"vulkan_bindings_set_state(commandBuffer, DRAW_{STATES[match[1]]}, {last});"
    rules = {
        "DestroyDevice": "vulkan_passes_destroy_device(device);",
        "FreeCommandBuffers": "vulkan_passes_free(device, commandBufferCount, pCommandBuffers);",
        "DestroyCommandPool": "vulkan_passes_destroy_pool(device, commandPool);",
        "SetDebugUtilsObjectName": f"vulkan_objects_label({listed});",
        "DebugMarkerSetObjectName": f"vulkan_objects_mark({listed});",
        "CreateImage": "pCreateInfo = vulkan_objects_allow_image(pCreateInfo, &changed);",
        "CreateSwapchain": "pCreateInfo = vulkan_objects_allow_swapchain(device, pCreateInfo, &changed);",
        "CmdBeginRenderPass2?": "vulkan_passes_begin_render_pass(commandBuffer, pRenderPassBegin);",
        "CmdBeginRendering": f"vulkan_passes_begin_rendering({listed});",
        "CmdBeginDebugUtilsLabel":
            "vulkan_passes_push_label(commandBuffer, ((const VkDebugUtilsLabelEXT *)pLabelInfo)->pLabelName);",
        "CmdDebugMarkerBegin":
            "vulkan_passes_push_label(commandBuffer, ((const VkDebugMarkerMarkerInfoEXT *)pMarkerInfo)->pMarkerName);",
        "CmdEndDebugUtilsLabel|CmdDebugMarkerEnd": "vulkan_passes_pop_label(commandBuffer);",
        "QueueBeginDebugUtilsLabel":
            "vulkan_passes_push_queue_label(queue, ((const VkDebugUtilsLabelEXT *)pLabelInfo)->pLabelName);",
        "QueueEndDebugUtilsLabel": "vulkan_passes_pop_queue_label(queue);",
        "CmdBindPipeline": f"vulkan_passes_bind_pipeline({listed});",
        "CmdBindShaders": "for (uint32_t i = 0; i < stageCount; i++) vulkan_passes_bind_pipeline(commandBuffer, "
                          "((const int32_t *)pStages)[i] == VK_SHADER_STAGE_COMPUTE_BIT, 0);",
        "Cmd(Begin|End)Query(Indexed)?":
            f"vulkan_passes_note_query(commandBuffer, queryPool, {int('Begin' in name)});",
        "UpdateDescriptorSets": f"vulkan_bindings_update_sets({listed});",
        "UpdateDescriptorSetWithTemplate": f"vulkan_bindings_update_by_template({listed});",
        "CmdBindDescriptorSets": "vulkan_bindings_bind_sets(commandBuffer, pipelineBindPoint, firstSet, "
                                 "descriptorSetCount, pDescriptorSets);",
        "CmdPushDescriptorSet":
            "vulkan_bindings_push_set(commandBuffer, pipelineBindPoint, set, descriptorWriteCount, pDescriptorWrites);",
        "CmdPushDescriptorSetWithTemplate":
            "vulkan_bindings_push_by_template(commandBuffer, descriptorUpdateTemplate, set, pData);",
        "CmdBindVertexBuffers2?": "vulkan_bindings_bind_vertices(commandBuffer, firstBinding, bindingCount, pBuffers);",
        "CmdBindIndexBuffer2?": "vulkan_bindings_bind_indices(commandBuffer, buffer);",
        "CmdSetColorBlendEnable": "vulkan_bindings_set_state(commandBuffer, DRAW_BLENDS, "
                                  "*(const VkBool32 *)pColorBlendEnables);",
        "QueueSubmit2?": f"vulkan_passes_submit(queue, &submitting, {int(name.endswith('2'))}); "
                         "pSubmits = submitting.submits; submitCount = submitting.count;",
        ENDING_COMPUTE: "vulkan_passes_end_compute(commandBuffer);" if "commandBuffer" in command.parameters else "",
    }
    return next((code for pattern, code in rules.items() if re.fullmatch(pattern, name)), "")


def _after(name: str, command: Command) -> str:
    listed = ", ".join(command.parameters)
    last = next(reversed(command.parameters), "")
    if match := re.fullmatch(f"Create({OBJECTS})", name):
        kind = re.sub("(?<!^)([A-Z])", r"_\1", match[1]).lower()
        return f"if (result == VK_SUCCESS) vulkan_objects_add_{kind}(device, pCreateInfo, {last});"
    pipelines = "(device, createInfoCount, pCreateInfos, pPipelines);"
    rules = {
        "CreateGraphicsPipelines": f"if (result >= 0) vulkan_pipelines_add_graphics{pipelines}",
        "CreateComputePipelines": f"if (result >= 0) vulkan_pipelines_add_compute{pipelines}",
        "CreateRayTracingPipelines":
            f"if (result >= 0) vulkan_pipelines_add_ray_tracing{pipelines}" if command.name.endswith("KHR") else "",
        "GetSwapchainImages": f"if (result >= 0) vulkan_objects_add_swapchain_images({listed});",
        "AllocateCommandBuffers": f"if (result == VK_SUCCESS) vulkan_passes_allocate({listed});",
        "AllocateDescriptorSets": f"if (result == VK_SUCCESS) vulkan_bindings_allocate_sets({listed});",
        "BeginCommandBuffer": f"vulkan_passes_begin({listed});",
        "CmdEndRender(Pass2?|ing2?)": "vulkan_passes_end_pass(commandBuffer);",
        "QueueSubmit2?": "vulkan_passes_end_submit(queue, &submitting, result);",
    }
    return next((code for pattern, code in rules.items() if re.fullmatch(pattern, name)), "")


def deciding(name: str, command: Command) -> str:
    """The code that may skip the call, which comes before the call is counted."""
    code = ""
    if work := _work(name, command):
        code = f"vulkan_passes_work(&call, commandBuffer, {work});"
    elif name == "CmdExecuteCommands":
        code = "vulkan_passes_execute(&call, commandBuffer, commandBufferCount, pCommandBuffers);"
    return f"if (passes_are_followed()) {{ {code} }}\n    " if code else ""


def extend(rule: Rule, name: str, command: Command) -> Rule:
    """`name` has neither the prefix nor a vendor's suffix."""
    declarations = {"CreateImage": "VkImageCreateInfo changed;", "CreateSwapchain": "VkSwapchainCreateInfoKHR changed;",
                    **dict.fromkeys(("QueueSubmit", "QueueSubmit2"),
                                    "struct submitting submitting = {pSubmits, submitCount};")}
    rule.before = f"{declarations.get(name, '')} {rule.before}"
    after = _after(name, command)
    if _work(name, command):
        arguments = arguments_of(command, "vulkan_passes_argument(commandBuffer, ", [])
        after = f"if (call.is_inspected) {{ {arguments} vulkan_passes_end_work(commandBuffer); }}"
    # What the other rules free afterwards is still needed here.
    cleaning, rule.after = rule.after, ""
    rule.with_passes(_before(name, command), after).after += f"\n    {cleaning}"
    return rule


def _format(element: ElementTree.Element) -> str:
    parts = {part.get("name", ""): part for part in element.findall("component")}
    has_depth, has_stencil = "D" in parts, "S" in parts
    parts.pop("S", None)
    sizes = {name: int(bits) if (bits := part.get("bits", "")).isdigit() else 0 for name, part in parts.items()}
    shifts, shift = {}, 0
    for name in reversed(sizes) if element.get("packed") else sizes:
        shifts[name] = shift
        shift += sizes[name]
    numeric = next((NUMERIC.get(part.get("numericFormat", "")) for part in parts.values()), None)
    if not all(0 < size <= 32 and size != 9 for size in sizes.values()):
        numeric = None
    texel_bytes = (2 if sizes["D"] == 16 else 4) if has_depth else element.get("blockSize")
    channels = ", ".join(f"{{{shifts.get(name, 0)}, {sizes.get(name, 0) if numeric else 0}}}"
                         for name in ("DDD" if has_depth else "RGB"))
    name = re.sub(r"^VK_FORMAT_|_PACK\d+$", "", element.get("name", ""))
    return (f'{{"{name}", {int(has_depth)}, {int(has_stencil)}, NUMERIC_{numeric or "OTHER"}, {texel_bytes}, '
            f"{{{channels}}}}}")


def format_table(path: Path) -> str:
    """The C function that describes a format."""
    root = ElementTree.parse(path).getroot()
    values = {element.get("name"): element.get("value") for element in root.findall("enums[@name='VkFormat']/enum")}
    rows = "".join(f"    [{values[element.get('name')]}] = {_format(element)},\n"
                   for element in root.findall("formats/format") if element.get("name") in values)
    return (f"static const struct vulkan_format formats[] = {{\n{rows}}};\n"
            "const struct vulkan_format *vulkan_format_of(int32_t format)\n{\n"
            "    return format > 0 && (size_t)format < sizeof(formats) / sizeof(formats[0]) ? &formats[format] : NULL;"
            "\n}\n")
