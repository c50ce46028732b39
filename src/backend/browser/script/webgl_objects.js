// Follows a WebGL page's textures, framebuffers and programs, to name its passes and shaders.
/* exported followWebglObjects, labelOfWebgl */

const WEBGL_FORMATS = /^(S?R(G|GB|GBA)?(\d\w*)?|DEPTH(_COMPONENT\w*|_STENCIL|\d+F?_STENCIL8)|STENCIL_INDEX8)$/;

/** WebGL has no labels. Spector.js reads this one, and some engines set the other. */
function labelOfWebgl(object) {
  return object?.__SPECTOR_Metadata?.name ?? object?.label ?? "";
}

/** `beforeAttaching` is called with a context whose framebuffer is about to change. */
function followWebglObjects(page, beforeAttaching) {
  const { passes } = page, GL = WebGL2RenderingContext;
  const images = new WeakMap(), attachments = new WeakMap(), sources = new WeakMap(), programs = new WeakMap();
  const formatNames = new Map(Object.entries(GL).filter(([name]) => WEBGL_FORMATS.test(name))
    .map(([name, value]) => [value, name.replace("DEPTH_COMPONENT", "DEPTH")]));
  const bindings = { [GL.TEXTURE_2D]: GL.TEXTURE_BINDING_2D, [GL.TEXTURE_3D]: GL.TEXTURE_BINDING_3D,
    [GL.TEXTURE_2D_ARRAY]: GL.TEXTURE_BINDING_2D_ARRAY, [GL.RENDERBUFFER]: GL.RENDERBUFFER_BINDING,
    [GL.READ_FRAMEBUFFER]: GL.READ_FRAMEBUFFER_BINDING, [GL.FRAMEBUFFER]: GL.FRAMEBUFFER_BINDING,
    [GL.DRAW_FRAMEBUFFER]: GL.FRAMEBUFFER_BINDING };
  // The browser answers this itself, without a round trip.
  const boundTo = (gl, target) => page.own(() => gl.getParameter(bindings[target] ?? GL.TEXTURE_BINDING_CUBE_MAP));

  function store(gl, target, level, format, width, height, more) {
    const object = level === 0 && boundTo(gl, target);
    if (object) images.set(object, { format: formatNames.get(format), width, height, ...more });
  }

  function attach(gl, target, place, object, level, layer) {
    const framebuffer = boundTo(gl, target);
    if (!framebuffer) return;
    beforeAttaching(gl);
    const all = new Map(attachments.get(framebuffer));
    const old = all.get(place);
    if (old?.object === object && old.level === level && old.layer === layer) return;
    if (object) all.set(place, { object, level, layer });
    else all.delete(place);
    attachments.set(framebuffer, all);
  }

  function link(gl, program) {
    const stages = {};
    for (const shader of page.own(() => gl.getAttachedShaders(program)) ?? []) {
      const { ending, code } = sources.get(shader) ?? {};
      if (code) stages[ending] = code;
    }
    programs.set(program, { stages });
  }

  const notes = {
    texImage2D(gl, target, level, format, ...rest) {
      const [width, height] = rest.length > 3 ? rest : [rest[2]?.width, rest[2]?.height];
      store(gl, target, level, format, width, height, { type: rest.length > 3 ? rest[4] : rest[1] });
    },
    texImage3D: (gl, target, level, format, width, height) => store(gl, target, level, format, width, height),
    texStorage2D: (gl, target, levels, format, width, height) => store(gl, target, 0, format, width, height),
    texStorage3D: (gl, target, levels, format, width, height) => store(gl, target, 0, format, width, height),
    renderbufferStorage: (gl, target, format, width, height) => store(gl, target, 0, format, width, height),
    renderbufferStorageMultisample: (gl, target, samples, format, width, height) =>
      store(gl, target, 0, format, width, height, { samples }),
    framebufferTexture2D: (gl, target, place, face, texture, level) => attach(gl, target, place, texture, level, face),
    framebufferTextureLayer: attach,
    framebufferRenderbuffer: (gl, target, place, kind, object) => attach(gl, target, place, object, 0, 0),
    shaderSource(gl, shader, code) {
      if (sources.has(shader)) sources.get(shader).code = String(code);
    },
    linkProgram: link,
  };
  for (const { prototype } of [WebGLRenderingContext, GL]) {
    for (const [name, note] of Object.entries(notes)) {
      page.wrap(prototype, name, real => function () {
        // What the page got wrong is for the browser to complain of.
        try { note(this, ...arguments); } catch { /* nothing is noted */ }
        return real.apply(this, arguments);
      });
    }
    page.wrap(prototype, "createShader", real => function (type) {
      const shader = real.apply(this, arguments);
      if (shader) sources.set(shader, { ending: type === GL.VERTEX_SHADER ? "vert" : "frag" });
      return shader;
    });
  }

  return {
    /** Is replaced whenever they change. */
    attachmentsOf: framebuffer => attachments.get(framebuffer),

    targetOf(framebuffer) {
      if (!framebuffer) return { kind: "window", formats: ["window"] };
      const all = [...attachments.get(framebuffer) ?? []].sort(([a], [b]) => a - b);
      const isColor = ([place]) => place >= GL.COLOR_ATTACHMENT0 && place <= GL.COLOR_ATTACHMENT15;
      const ordered = [...all.filter(isColor), ...all.filter(one => !isColor(one))];
      const [place, first] = ordered[0] ?? [], { width, height, samples, type } = images.get(first?.object) ?? {};
      const side = whole => whole && Math.max(whole >> first.level, 1);
      return {
        kind: all.length > 0 && !all.some(isColor) ? "depth" : "color",
        formats: ordered.map(([, { object }]) => images.get(object)?.format).filter(Boolean),
        label: passes.shorten(labelOfWebgl(framebuffer) || labelOfWebgl(first?.object)),
        width: side(width), height: side(height), samples, place, type,
      };
    },

    shaderOf(program) {
      const known = programs.get(program);
      if (!known) return undefined;
      // three.js, Babylon.js and luma.gl name their shaders so.
      const defined = () => /^#define SHADER_NAME +(\S.*)/m.exec(known.stages.frag ?? "")?.[1].trim();
      return known.shader ??= passes.shaderOf(known.stages, labelOfWebgl(program) || defined());
    },
  };
}
