"""Commands from a registry, with C types that need none of its headers."""
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

SCALARS = {
    "void": "void",
    "float": "float GLfloat GLclampf",
    "double": "double GLdouble GLclampd",
    "int8_t": "GLbyte",
    "uint8_t": "GLubyte GLboolean uint8_t",
    "int16_t": "GLshort",
    "uint16_t": "GLushort GLhalfNV uint16_t",
    "int32_t": "int int32_t GLint GLsizei GLfixed GLclampx Bool",
    "uint32_t": "uint32_t GLuint GLenum GLbitfield GLhandleARB",
    "int64_t": "int64_t GLint64 GLint64EXT",
    "uint64_t": "uint64_t GLuint64 GLuint64EXT",
    "intptr_t": "GLintptr GLintptrARB GLsizeiptr GLsizeiptrARB GLvdpauSurfaceNV",
    "size_t": "size_t GLXDrawable VisualID xcb_visualid_t RROutput",
    "void *": "GLsync GLeglImageOES GLeglClientBufferEXT GLDEBUGPROC GLDEBUGPROCARB GLDEBUGPROCKHR GLDEBUGPROCAMD "
              "GLVULKANPROCNV GLXContext GLXFBConfig",
}
TYPES = {name: plain for plain, names in SCALARS.items() for name in names.split()}


@dataclass
class Command:
    name: str
    result: str
    parameters: dict[str, str]
    first_type: str  # as the registry has it


@dataclass
class Rule:
    """What a wrapper does beside calling on."""
    before: str = ""
    after: str = ""
    role: str = "PLAIN"
    kind: str = ""  # of the objects that it creates or destroys

    def with_passes(self, before: str, after: str) -> "Rule":
        """Adds code that runs only while passes are followed."""
        self.before += f"\n    if (passes_are_followed()) {{ {before} }}" if before else ""
        self.after += f"\n    if (passes_are_followed()) {{ {after} }}" if after else ""
        return self


def _vulkan_types(root: ElementTree.Element) -> dict[str, str]:
    known = {"VkFlags": "uint32_t", "VkFlags64": "uint64_t", "VK_DEFINE_HANDLE": "void *",
             "VK_DEFINE_NON_DISPATCHABLE_HANDLE": "uint64_t", **TYPES}
    wide = {enums.get("name") for enums in root.findall("enums") if enums.get("bitwidth") == "64"}
    types = root.findall("types/type")
    for element in types:
        name = element.get("name") or element.findtext("name") or ""
        if element.get("category") == "enum" and not element.get("alias"):
            known[name] = "uint64_t" if name in wide else "int32_t"
        elif element.get("category") in ("handle", "bitmask", "basetype") and element.findtext("type") in known:
            known[name] = "void *" if "*" in "".join(element.itertext()) else known[element.findtext("type", "")]
    known.update({element.get("name", ""): known[element.get("alias", "")] for element in types
                  if element.get("alias") in known})
    return known


def _type_of(element: ElementTree.Element, known: dict[str, str]) -> str | None:
    text = "".join(element.itertext())
    if "*" in text or "[" in text:
        return "const void *"
    return known.get(element.findtext("ptype") or element.findtext("type") or text.split()[0])


def read(path: Path) -> list[Command]:
    """Leaves out the few commands that pass a type of another platform."""
    root = ElementTree.parse(path).getroot()
    known = _vulkan_types(root)
    commands: dict[str, Command] = {}
    elements = [element for element in root.findall("commands/command") if element.get("api", "vulkan") == "vulkan"]
    for element in elements:
        prototype = element.find("proto")
        if prototype is None:
            continue
        listed = [parameter for parameter in element.findall("param") if parameter.get("api", "vulkan") == "vulkan"]
        result = _type_of(prototype, known)
        types = {parameter.findtext("name", ""): _type_of(parameter, known) or "" for parameter in listed}
        name = prototype.findtext("name", "")
        if result and all(types.values()):
            commands[name] = Command(name, result, types, listed[0].findtext("type", "") if listed else "")
    for element in elements:
        if original := commands.get(element.get("alias", "")):
            name = element.get("name", "")
            commands[name] = Command(name, original.result, original.parameters, original.first_type)
    return list(commands.values())


def hash_of(seed: str, names: list[str], command: Command) -> str:
    """A C expression for a hash of these arguments."""
    for name in names:
        is_real = command.parameters[name] in ("float", "double")
        number = "uintptr_t" if "*" in command.parameters[name] else "uint64_t"
        seed = f"HASH_OF({seed}, {name})" if is_real else f"tally_mix({seed}, ({number}){name})"
    return seed


def arguments_of(command: Command, call: str, offsets: list[str]) -> str:
    """C statements that pass each whole number on with its name. `offsets` are pointers that count as numbers."""
    names = [name for name, kind in command.parameters.items() if re.fullmatch("u?int.*_t", kind) or name in offsets]
    return " ".join(f'{call}".{name}", (int64_t){"(intptr_t)" * (name in offsets)}{name});' for name in names)
