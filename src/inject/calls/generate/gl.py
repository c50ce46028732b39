"""What each GL command means to the probe and to the experiments."""
import re
import zlib

from . import gl_passes
from .registry import Command, Rule, hash_of

# Of the window systems, only these matter. Each gives the place of its context among the arguments.
SWITCHING = {"glXMakeCurrent": 2, "glXMakeContextCurrent": 3, "glXMakeCurrentReadSGI": 3, "eglMakeCurrent": 3}
DESTROYING = {"glXDestroyContext": 1, "eglDestroyContext": 1}
# And these, of the context that the new one shares objects with.
CREATING = {"glXCreateContext": 2, "glXCreateNewContext": 3, "glXCreateContextAttribsARB": 2, "eglCreateContext": 2}
# Debian has no registry for EGL.
OF_EGL = [Command(name, result, dict.fromkeys(parameters, "void *"), "") for name, result, parameters in (
    ("eglMakeCurrent", "uint32_t", ["display", "draw", "read", "context"]),
    ("eglDestroyContext", "uint32_t", ["display", "context"]),
    ("eglCreateContext", "void *", ["display", "config", "shared", "attributes"]))]

# Each pattern's commands set one piece of state, wholly or in part.
SETTINGS = [
    "BlendFunc(Separate)?i?", "BlendEquation(Separate)?i?", "BlendColor", "DepthFunc", "DepthMask", "DepthRangef?",
    "ColorMaski?", "CullFace", "FrontFace", "Viewport", "Scissor", "ClearColor", "ClearDepthf?", "ClearStencil",
    "LineWidth", "PointSize", "PolygonMode", "PolygonOffset(Clamp)?", "StencilFunc(Separate)?", "StencilOp(Separate)?",
    "StencilMask(Separate)?", "MatrixMode", "ShadeModel", "AlphaFunc",
]
SELECTORS = {"ActiveTexture": "UNIT", "ClientActiveTexture": "CLIENT_UNIT", "UseProgram": "PROGRAM",
             "UseProgramObject": "PROGRAM", "BindVertexArray": "VERTEX_ARRAY"}
OLD_ARRAYS = {"VertexPointer": 0x8074, "NormalPointer": 0x8075, "ColorPointer": 0x8076, "TexCoordPointer": 0x8078}

# Commands that no rule follows, and what they may change.
FORGETTING = [
    ("GROUP_ALL", "Enable|Disable|ClientAttrib|^Bind(?!Attrib|FragData)|ActiveTexture|ActiveStencil|^UseShader|"
                  "DrawCommands|CallCommandList|^Interleaved"),
    ("GROUP_UNIFORMS", "Uniform(?!BlockBinding)|Link|ProgramBinary|Active(Shader)?Program|^Delete(Program|Object)"),
    ("GROUP_ARRAYS | GROUP_BINDINGS", "^Delete(Buffers|VertexArrays)"),
    ("GROUP_ARRAYS", "Pointer|^VertexArray|Format|Divisor|VertexAttribBinding|ArrayObject"),
    ("GROUP_BINDINGS", "^Delete(?!Sync|Quer|Shader|Lists)|EGLImage|^TransformFeedbackBuffer"),
    ("GROUP_FIXED", "Blend|Depth|ColorMask|Viewport|Scissor|Stencil(?!.*Path)|Polygon(Mode|Offset)|ClearColor|"
                    "LineWidth|PointSize|AlphaFunc"),
]
WAITING = ("Finish(Fence|Object)?|ClientWaitSync|Readn?Pixels|Getn?(Compressed)?(Tex|Texture|MultiTex)(Sub)?Image|"
           "Get(Named)?BufferSubData|GetQueryObject.*|Map(Named)?Buffer(Range)?")
COMPILING = "CompileShader|LinkProgram|ProgramBinary|CreateShaderProgramv?|SpecializeShader|ProgramString"
OBJECTS = "Texture|Buffer|Framebuffer|Renderbuffer|VertexArray|Sampler|Querie|TransformFeedback|ProgramPipeline"
ELEMENT_BYTES = {"f": 4, "i": 4, "ui": 4, "d": 8}


def _seed(text: str) -> str:
    return f"{zlib.crc32(text.encode())}U"


def _first(command: Command, *names: str) -> str | None:
    return next((name for name in names if name in command.parameters), None)


def _draw(name: str, command: Command) -> str | None:
    if re.fullmatch("Multi(Mode)?Draw.*", name):
        draws = _first(command, "drawcount", "primcount", "drawCount")
        draws = draws if draws and "Count" not in name and command.parameters[draws] == "int32_t" else "1"
        is_listed = command.parameters.get("count") == "const void *"
        vertices = f"gl_work_sum(count, {draws})" if is_listed else -1
        return f"UNSHRINKABLE(); gl_work_draw(&call, {draws}, {vertices}, 1);"
    if re.fullmatch("Draw(Arrays|(Range)?Elements).*", name) and "count" in command.parameters:
        copies = _first(command, "instancecount", "primcount")
        shrink = "SHRINK(count, FEWEST_VERTICES); " + (f"SHRINK({copies}, 1); " if copies else "")
        return f"{shrink}gl_work_draw(&call, 1, count, {copies or 1});"
    if re.fullmatch("Draw(Arrays|Elements|TransformFeedback|MeshTasks).*", name):
        return "UNSHRINKABLE(); gl_work_draw(&call, 1, -1, 1);"
    if re.fullmatch("Generate(Texture|MultiTex)?Mipmap", name):
        return "UNSHRINKABLE();"
    if re.fullmatch("DrawPixels|DrawTex.*|Rect[dfis]v?", name):
        return f"gl_work_draw(&call, 1, {4 if name.startswith('Rect') else -1}, 1);"
    if name == "DispatchCompute":
        shrink = "".join(f"SHRINK({size}, 1); " for size in command.parameters)
        return f"{shrink}gl_work_dispatch(&call, (int64_t)((uint64_t){' * '.join(command.parameters)}));"
    return "UNSHRINKABLE(); gl_work_dispatch(&call, -1);" if name.startswith("DispatchCompute") else None


def _work(name: str, command: Command) -> str | None:
    first = next(iter(command.parameters), "")
    rules = {
        "Begin": "gl_work_begin(&call);", "End": "gl_work_end(&call);",
        "Vertex[234].*|ArrayElement|EvalCoord.*": "gl_work_vertex(&call);",
        "Clear|Clear(Buffer|NamedFramebuffer)(f|i|ui)[vi]|Blit(Named)?Framebuffer": "gl_work_fill();",
        "NewList": f"gl_work_new_list({first}, mode);", "EndList": "gl_work_end_list();",
        "CallList": f"gl_work_call_list(&call, {first});", "CallLists": "gl_work_call_lists(&call, n, type, lists);",
        "ListBase": "gl_work_list_base(base);",
        "PushAttrib": "gl_scissor_release();",
        "Get(Boolean|Double|Float|Integer|Integer64)(v|i_v)|IsEnabledi?": f"gl_scissor_before_query({first});",
        "PopAttrib|(Enable|Disable)(i|Indexed)|Scissor(Array|Indexed)v?": "gl_work_restore_state();",
    }
    return next((code for pattern, code in rules.items() if re.fullmatch(pattern, name)), _draw(name, command))


def _upload(name: str, command: Command) -> str | None:
    data = list(command.parameters)[-1:]
    if re.fullmatch("(Named)?Buffer(SubData|Data|Storage)", name):
        return "gl_work_upload(data, size);"
    if not re.fullmatch("(Compressed)?(Tex|Texture|MultiTex)(Sub)?Image[123]D", name):
        return None
    # Part of an image from nowhere comes from the start of a buffer.
    source = "&call" if "Sub" in name else data[0]
    sides = " * ".join(side for side in ("width", "height", "depth") if side in command.parameters)
    size = "imageSize" if "imageSize" in command.parameters else f"gl_work_pixel_bytes(format, type) * {sides}"
    return f"gl_work_upload({source}, {size});"


def _uniform(name: str, command: Command) -> str | None:
    match = re.fullmatch("(Program)?Uniform(Matrix)?([1-4])(?:x([2-4]))?(f|d|i|ui)(v?)", name)
    if not match:
        return None
    names = list(command.parameters)
    program = names.pop(0) if match[1] else "-1"
    seed = _seed(f"{match[2]}{match[3]}{match[4]}{match[5]}")
    if not match[6]:
        return f"gl_state_uniform(&call, {program}, location, 1, {hash_of(seed, names[1:], command)});"
    size = int(match[3]) * int(match[4] or (match[3] if match[2] else 1)) * ELEMENT_BYTES[match[5]]
    seed = hash_of(seed, names[2:-1], command)
    return (f"gl_state_uniform(&call, {program}, location, count, calls_hash({seed}, {names[-1]}, "
            f"{names[-1]} && location >= 0 && count > 0 ? (size_t)count * {size} : 0));")


def _state(name: str, command: Command) -> str | None:
    names = list(command.parameters)
    listed = ", ".join(names)
    everything = hash_of(_seed(name), names, command)
    is_on = str(name.startswith("Enable")).lower()
    for key, pattern in enumerate(SETTINGS, 1):
        if re.fullmatch(pattern, name):
            scissor = "gl_scissor_set_box(&call, x, y, width, height); " if name == "Scissor" else ""
            return f"{scissor}gl_state_set(&call, GROUP_FIXED, {key}, {everything});"
    if name in SELECTORS:
        return f"gl_state_select(&call, SELECTED_{SELECTORS[name]}, {listed});"
    if name in OLD_ARRAYS or re.fullmatch("VertexAttrib[IL]?Pointer|BindVertexBuffer", name):
        return (f"gl_state_point_array(&call, {OLD_ARRAYS.get(name) or names[0]}, {everything}, "
                f"{str(name.endswith('Pointer')).lower()});")
    rules = {
        "Enable|Disable": f"gl_work_enable(&call, {listed}, {is_on});",
        "(Enable|Disable)(ClientState|VertexAttribArray)": f"gl_state_enable_array(&call, {listed}, {is_on});",
        "BindTexture": f"gl_state_bind_texture(&call, {listed});",
        "BindBuffer": f"gl_state_bind_buffer(&call, {listed});",
        "BindBuffer(Base|Range)": f"gl_state_bind_indexed(&call, target, index, buffer, {everything});",
        "BindFramebuffer": f"gl_work_bind_framebuffer(&call, {listed});",
        "BindRenderbuffer": f"gl_state_set(&call, GROUP_BINDINGS, 1, {everything});",
        "BindSampler": f"gl_state_set(&call, GROUP_BINDINGS, 2 + (uint64_t)unit, {everything});",
    }
    return next((code for pattern, code in rules.items() if re.fullmatch(pattern, name)), _uniform(name, command))


def _objects(name: str, command: Command, rule: Rule) -> None:
    names = list(command.parameters)
    if match := re.fullmatch(f"(Gen|Create|Delete)({OBJECTS})s", name):
        rule.kind = match[2].replace("Querie", "Query")
        amount = f"gl_work_count_names({names[-1]}, {names[-2]})" if match[1] == "Delete" else f"(uint32_t){names[-2]}"
    elif match := re.fullmatch("(Create|Delete|Fence)(Shader|Program|Sync)", name):
        rule.kind = match[2]
        amount = f"{names[0]} != 0" if match[1] == "Delete" else "1"
    else:
        return
    rule.role = "DESTROYS" if match[1] == "Delete" else "CREATES"
    rule.before += f" call.amount = {amount};"


def rule_of(command: Command) -> Rule:
    names = list(command.parameters)
    if command.name in SWITCHING:
        context = names[SWITCHING[command.name]]
        rule = Rule(after=f"if (result) gl_work_switch_context({context});")
        return rule.with_passes(f"gl_passes_leave_context({context});",
                                f"if (result) gl_objects_switch_context({context});")
    if command.name in CREATING:
        shared = names[CREATING[command.name]]
        return Rule().with_passes("", f"if (result) gl_objects_create_context(result, {shared});")
    if command.name in DESTROYING:
        return Rule(f"gl_timer_forget_context({names[DESTROYING[command.name]]});")
    # An extension's command counts as the one that it became.
    name = re.sub("(ARB|EXT|OES|KHR)$", "", command.name[2:])
    vendorless = re.sub("(NV|APPLE|ANGLE|AMD|IBM|ATI)$", "", name)
    rule = Rule(_work(vendorless, command) or _state(name, command) or _upload(name, command) or "")
    if not rule.before and not re.match("Get|Is[A-Z]", name):
        groups = [group for group, pattern in FORGETTING if re.search(pattern, name)]
        rule.before = f"gl_state_forget({' | '.join(groups)});" if groups else ""
    if re.fullmatch(WAITING, vendorless):
        rule.role = "WAITS"
    elif re.fullmatch(COMPILING, name):
        rule.role = "COMPILES"
    _objects(name, command, rule)
    return gl_passes.extend(rule, vendorless, command)
