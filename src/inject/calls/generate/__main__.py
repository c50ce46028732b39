"""Usage: python3 -m generate GL_REGISTRY_FOLDER VK_XML OUTPUT..., where the last output gets Vulkan."""
import sys
from pathlib import Path

from . import gl, gl_passes, registry, vulkan, vulkan_passes
from .registry import Command, Rule

HEAD = """/* Generated from the Khronos registries. */
#include <stdlib.h>

#include "inject/calls/{api}_work.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wshadow"
"""


def _symbol(api: str, command: Command) -> str:
    """GL's wrappers are exported under the commands' names, for programs that link them."""
    return command.name if api == "gl" else f"wrap_{command.name}"


def _signature(api: str, command: Command) -> str:
    parameters = ", ".join(f"{kind} {name}" for name, kind in command.parameters.items()) or "void"
    return f"{'EXPORT ' if api == 'gl' else ''}{command.result} {_symbol(api, command)}({parameters})"


def _wrapper(api: str, index: int, command: Command, rule: Rule) -> str:
    has_result = command.result != "void"
    source = "CALLER" if api == "gl" else next(iter(command.parameters))
    return f"""
{_signature(api, command)}
{{
    struct call call = {{&{api}_commands[{index}]}};
    {f"{command.result} result = 0;" if has_result else ""}
    {rule.before}
    if (call_begin_{api}(&call, {source})) {{
        {"result = " if has_result else ""}((__typeof__(&{_symbol(api, command)}))call.real)({
            ", ".join(command.parameters)});
        call_end(&call);
    }}
    {rule.after}
    {"return result;" if has_result else ""}
}}
"""


def _entry(api: str, command: Command, rule: Rule) -> str:
    kind = f'"{rule.kind}"' if rule.kind else "NULL"
    return (f'    {{"{command.name}", {_symbol(api, command)}, WIRE_ROLE_{rule.role}, {kind}, '
            f'.is_of_device = {int(command.first_type in vulkan.DEVICE_TYPES)}}},\n')


def _write(api: str, commands: list[Command], rules: list[Rule], paths: list[str], formats: str) -> None:
    """Several files, which compile side by side. The first also has the tables of commands and of formats."""
    for part, path in enumerate(paths):
        pieces = [HEAD.format(api=api)]
        pieces += [_wrapper(api, index, commands[index], rules[index])
                   for index in range(part, len(commands), len(paths))]
        if part == 0:
            pieces += [f"{_signature(api, command)};\n" for command in commands]
            pieces += [f"struct command {api}_commands[] = {{\n",
                       *(_entry(api, command, rule) for command, rule in zip(commands, rules)),
                       f"}};\nconst size_t {api}_command_count = {len(commands)};\n", formats]
        Path(path).write_text("".join(pieces))


def main(gl_folder: str, vulkan_path: str, *outputs: str) -> None:
    of_gl = registry.read(Path(gl_folder, "gl.xml")) + gl.OF_EGL + [
        command for command in registry.read(Path(gl_folder, "glx.xml"))
        if command.name in {**gl.SWITCHING, **gl.DESTROYING, **gl.CREATING}]
    of_vulkan = [command for command in registry.read(Path(vulkan_path)) if vulkan.is_wrapped(command)]
    for commands in (of_gl, of_vulkan):
        commands.sort(key=lambda command: command.name)
    _write("gl", of_gl, [gl.rule_of(command) for command in of_gl], list(outputs[:-1]),
           gl_passes.format_names(Path(gl_folder, "gl.xml")))
    _write("vulkan", of_vulkan, [vulkan.rule_of(command) for command in of_vulkan], list(outputs[-1:]),
           vulkan_passes.format_table(Path(vulkan_path)))


main(*sys.argv[1:])
