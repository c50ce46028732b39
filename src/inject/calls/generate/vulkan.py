"""What each Vulkan command means to the probe and to the experiments."""
import re

from . import vulkan_passes
from .registry import Command, Rule, hash_of

DEVICE_TYPES = ("VkDevice", "VkQueue", "VkCommandBuffer")
# The layer's own business. A present's time comes with its frame.
UNWRAPPED = ("vkGetInstanceProcAddr", "vkGetDeviceProcAddr", "vkCreateDevice", "vkQueuePresentKHR")
WAITING = ("WaitFor(Fences|Present2?)|WaitSemaphores|(Queue|Device)WaitIdle|AcquireNextImage2?|GetQueryPoolResults|"
           "LatencySleep")
COMPILING = "Create(Graphics|Compute|RayTracing)Pipelines|CreateShaders"
# For each: its state, the arguments that count by value, and the arrays with their sizes in bytes.
SETTERS: dict[str, tuple[str, list[str], dict[str, str]]] = {
    "CmdBindIndexBuffer": ("INDEX_BUFFER", ["buffer", "offset", "indexType"], {}),
    "CmdBindVertexBuffers": ("VERTEX_BUFFERS", ["firstBinding"],
                             {"pBuffers": "bindingCount * 8", "pOffsets": "bindingCount * 8"}),
    "CmdBindDescriptorSets": ("DESCRIPTORS", ["pipelineBindPoint", "layout", "firstSet"],
                              {"pDescriptorSets": "descriptorSetCount * 8",
                               "pDynamicOffsets": "dynamicOffsetCount * 4"}),
    "CmdPushConstants": ("CONSTANTS", ["layout", "stageFlags", "offset"], {"pValues": "size"}),
    "CmdSetViewport": ("VIEWPORT", ["firstViewport"], {"pViewports": "viewportCount * sizeof(VkViewport)"}),
    "CmdSetScissor": ("SCISSOR", ["firstScissor"], {"pScissors": "scissorCount * sizeof(VkRect2D)"}),
}
FORGETTING = "Cmd(Bind|Push|SetViewport|SetScissor|Execute|SetDescriptor).*"


def is_wrapped(command: Command) -> bool:
    return command.first_type in (*DEVICE_TYPES, "VkInstance", "VkPhysicalDevice") and command.name not in UNWRAPPED


def _draw(name: str, command: Command) -> str | None:
    deciding = vulkan_passes.deciding(name, command)
    if name in ("CmdDraw", "CmdDrawIndexed"):
        count = "vertexCount" if name == "CmdDraw" else "indexCount"
        return (f"SHRINK({count}, FEWEST_VERTICES); SHRINK(instanceCount, 1); "
                f"{deciding}vulkan_work_draw(&call, commandBuffer, 1, (uint64_t){count} * instanceCount);")
    if name == "CmdExecuteGeneratedCommands":
        return "UNSHRINKABLE(); vulkan_work_draw(&call, commandBuffer, 1, 0); vulkan_state_forget(commandBuffer);"
    if name.startswith("CmdDraw"):
        draws = "drawCount" if "drawCount" in command.parameters else 1
        return f"UNSHRINKABLE(); {deciding}vulkan_work_draw(&call, commandBuffer, {draws}, 0);"
    if re.match("CmdDispatch|CmdTraceRays", name):
        shrink = "".join(f"SHRINK({size}, 1); " for size in command.parameters if size.startswith("groupCount"))
        return f"{shrink or 'UNSHRINKABLE(); '}{deciding}vulkan_work_dispatch(&call, commandBuffer);"
    return None


def _before(name: str, command: Command) -> str:
    if name in SETTERS:
        state, names, arrays = SETTERS[name]
        value = hash_of("0", names, command)
        for array, size in arrays.items():
            value = f"calls_hash({value}, {array}, (size_t){size})"
        return f"vulkan_state_set(&call, commandBuffer, STATE_{state}, {value});"
    rules = {
        "BeginCommandBuffer": "vulkan_work_begin(commandBuffer);",
        "CmdBindPipeline": "vulkan_state_bind_pipeline(&call, commandBuffer, (uint32_t)pipelineBindPoint, pipeline);",
        "CmdBeginRender(Pass2?|ing)": "vulkan_work_pass(commandBuffer);",
        "CmdUpdateBuffer": "vulkan_work_upload(commandBuffer, dataSize);",
        "CmdCopyBuffer": "vulkan_work_copy(commandBuffer, regionCount, pRegions);",
        "CmdCopyBuffer2": "vulkan_work_copy2(commandBuffer, pCopyBufferInfo);",
        "CmdExecuteCommands": f"{vulkan_passes.deciding(name, command)}vulkan_work_execute(commandBuffer, "
                              "call.is_skipped ? 0 : commandBufferCount, pCommandBuffers);",
        "QueueSubmit": "vulkan_work_submit(submitCount, pSubmits);",
        "QueueSubmit2": "vulkan_work_submit2(submitCount, pSubmits);",
        FORGETTING: "vulkan_state_forget(commandBuffer);",
    }
    by_rule = next((code for pattern, code in rules.items() if re.fullmatch(pattern, name)), "")
    return _draw(name, command) or by_rule


def rule_of(command: Command) -> Rule:
    name = re.sub("(KHR|EXT|NV|AMD)$", "", command.name[2:])
    rule = Rule(_before(name, command))
    if re.fullmatch("CmdSetScissor(WithCount)?", name):
        rule.before += " pScissors = vulkan_scissors(pScissors, scissorCount);"
    if name == "CreateGraphicsPipelines":
        rule.before = "void *copy = NULL; pCreateInfos = vulkan_pipelines(pCreateInfos, createInfoCount, &copy);"
        rule.after = "free(copy);"
    match = re.fullmatch("(Create|Destroy)(.*?)2?|(Allocate|Free)(Memory)", name)
    if re.fullmatch(WAITING, name):
        rule.role = "WAITS"
    elif re.fullmatch(COMPILING, name):
        rule.role, rule.kind = "COMPILES", "Pipeline" if name.endswith("Pipelines") else "Shader"
        rule.before += " call.amount = createInfoCount;"
    elif match and command.first_type == "VkDevice" and name != "DestroyDevice":
        creates = (match[1] or match[3]) in ("Create", "Allocate")
        rule.role, rule.kind = "CREATES" if creates else "DESTROYS", match[2] or match[4]
        rule.before += f" call.amount = {1 if creates else list(command.parameters)[1] + ' != 0'};"
    return vulkan_passes.extend(rule, name, command)
