// Asks a WebGL context about each draw of the inspected frame, and reads its targets back.
/* exported inspectWebgl */
/* global labelOfWebgl */

const WEBGL_MODES = ["POINTS", "LINES", "LINE_LOOP", "LINE_STRIP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN"];
const WEBGL_INDEX_TYPES = { 0x1401: "UNSIGNED_BYTE", 0x1403: "UNSIGNED_SHORT", 0x1405: "UNSIGNED_INT" };
const WEBGL_ARGUMENTS = {
  drawArrays: ["mode", "first", "count", "instanceCount"],
  drawElements: ["mode", "count", "type", "offset", "instanceCount"],
  drawRangeElements: ["mode", "start", "end", "count", "type", "offset"],
};

function describeWebglArguments(name, values) {
  const names = WEBGL_ARGUMENTS[name.replace(/Instanced.*/, "")] ?? ["mode"];
  const words = { mode: WEBGL_MODES, type: WEBGL_INDEX_TYPES };
  return names.slice(0, values.length).map((key, i) => `.${key}=${words[key]?.[values[i]] ?? values[i]}`);
}

/** What a program reads: each sampler with the binding that it means, its attributes, and its uniform blocks. */
function findWebglInputs(gl, program) {
  const kinds = { "2D": gl.TEXTURE_BINDING_2D, "3D": gl.TEXTURE_BINDING_3D, "CUBE": gl.TEXTURE_BINDING_CUBE_MAP,
    "2D_ARRAY": gl.TEXTURE_BINDING_2D_ARRAY };
  const bindingOf = type => Object.entries(kinds).find(([kind]) => ["", "INT_", "UNSIGNED_INT_"].some(
    prefix => gl[`${prefix}SAMPLER_${kind}`] === type) || gl[`SAMPLER_${kind}_SHADOW`] === type)?.[1];
  const each = (count, get) => Array.from({ length: gl.getProgramParameter(program, count) }, (_, i) => get(i));
  const elements = ({ name, size }) => Array.from({ length: size }, (_, i) => name.replace(/\[0\]$/, `[${i}]`));
  return {
    samplers: each(gl.ACTIVE_UNIFORMS, i => gl.getActiveUniform(program, i)).filter(({ type }) => bindingOf(type))
      .flatMap(one => elements(one).map(name => [gl.getUniformLocation(program, name), bindingOf(one.type)])),
    attributes: each(gl.ACTIVE_ATTRIBUTES, i => gl.getAttribLocation(program, gl.getActiveAttrib(program, i).name)),
    blocks: !gl.getActiveUniformBlockParameter ? [] :
      each(gl.ACTIVE_UNIFORM_BLOCKS, i => gl.getActiveUniformBlockParameter(program, i, gl.UNIFORM_BLOCK_BINDING)),
  };
}

function readWebglTarget(gl, framebuffer, { place, type }, width, height) {
  const isVersion2 = !!gl.fenceSync;
  let component = [undefined, gl.UNSIGNED_BYTE].includes(type) ? "bytes" : "other";
  const undo = [];
  const change = (parameter, value, set) => {
    const old = gl.getParameter(parameter);
    undo.unshift(() => set(old));
    set(value);
  };
  if (isVersion2) {
    change(gl.READ_FRAMEBUFFER_BINDING, framebuffer, one => gl.bindFramebuffer(gl.READ_FRAMEBUFFER, one));
    change(gl.READ_BUFFER, framebuffer ? place : gl.BACK, one => gl.readBuffer(one));
    change(gl.PIXEL_PACK_BUFFER_BINDING, null, one => gl.bindBuffer(gl.PIXEL_PACK_BUFFER, one));
    for (const name of [gl.PACK_ROW_LENGTH, gl.PACK_SKIP_ROWS, gl.PACK_SKIP_PIXELS])
      change(name, 0, one => gl.pixelStorei(name, one));
    const kind = framebuffer &&
      gl.getFramebufferAttachmentParameter(gl.READ_FRAMEBUFFER, place, gl.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
    component = { null: "bytes", [gl.UNSIGNED_NORMALIZED]: "bytes", [gl.FLOAT]: "floats" }[kind];
  }
  change(gl.PACK_ALIGNMENT, 4, one => gl.pixelStorei(gl.PACK_ALIGNMENT, one));
  const Pixels = { bytes: Uint8Array, floats: Float32Array }[component];
  const pixels = Pixels && new Pixels(width * height * 4);
  if (pixels) gl.readPixels(0, 0, width, height, gl.RGBA, component === "bytes" ? gl.UNSIGNED_BYTE : gl.FLOAT, pixels);
  for (const restore of undo) restore();
  return pixels;
}

function inspectWebgl(page) {
  const { inspector } = page.passes, inputs = new WeakMap(), units = new WeakMap(), counted = [];
  const name = (key, object) => object ? [inspector.nameObject(key, object, labelOfWebgl(object))] : [];

  function describeBindings(gl, program, isIndexed) {
    if (!inputs.has(program)) inputs.set(program, findWebglInputs(gl, program));
    const { samplers, attributes, blocks } = inputs.get(program), active = gl.getParameter(gl.ACTIVE_TEXTURE);
    const textures = samplers.filter(([location]) => location).flatMap(([location, binding]) => {
      // Asking for a uniform is a round trip.
      if (!units.has(location)) units.set(location, gl.getUniform(program, location));
      gl.activeTexture(gl.TEXTURE0 + units.get(location));
      return name("texture", gl.getParameter(binding));
    });
    gl.activeTexture(active);
    const buffers = [
      ...attributes.filter(one => one >= 0).map(one => gl.getVertexAttrib(one, gl.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING)),
      isIndexed && gl.getParameter(gl.ELEMENT_ARRAY_BUFFER_BINDING),
      ...blocks.map(one => gl.getIndexedParameter(gl.UNIFORM_BUFFER_BINDING, one))];
    const states = { "blend": gl.BLEND, "depth-test": gl.DEPTH_TEST, "stencil-test": gl.STENCIL_TEST,
      "rasterizer-discard": gl.RASTERIZER_DISCARD };
    return [...buffers.flatMap(buffer => name("buffer", buffer)), ...textures,
      ...Object.keys(states).filter(key => states[key] && gl.isEnabled(states[key])).map(key => `state=${key}`)];
  }

  // A result comes only after the page's thread has been idle.
  inspector.await(async () => {
    for (const { gl, query, work } of counted) {
      while (!page.own(() => gl.getQueryParameter(query, gl.QUERY_RESULT_AVAILABLE)) && !gl.isContextLost())
        await new Promise(done => page.realTimeout(done, 5));
      work.hasSamples = !!page.own(() => gl.getQueryParameter(query, gl.QUERY_RESULT));
      page.own(() => gl.deleteQuery(query));
    }
  });

  return {
    /** Returns what to call after the draw. */
    beginDraw: (gl, pass, program, call, values, fields) => page.own(() => {
      const work = inspector.addWork(pass, false, [`call=${call}`, ...fields, ...describeWebglArguments(call, values),
        ...describeBindings(gl, program, call.includes("Elements"))]);
      const isTaken = kind => gl.getQuery(kind, gl.CURRENT_QUERY);
      if (!gl.getQuery || isTaken(gl.ANY_SAMPLES_PASSED) || isTaken(gl.ANY_SAMPLES_PASSED_CONSERVATIVE)) return;
      counted.push({ gl, query: gl.createQuery(), work });
      gl.beginQuery(gl.ANY_SAMPLES_PASSED, counted.at(-1).query);
      return () => page.own(() => gl.endQuery(gl.ANY_SAMPLES_PASSED));
    }),

    /** WebGL cannot read depth, or several samples a pixel. */
    takeThumbnail(gl, pass, framebuffer, target) {
      const { width = gl.drawingBufferWidth, height = gl.drawingBufferHeight } = target;
      const isReadable = target.kind === "window" || (target.kind === "color" && target.width && !target.samples);
      const pixels = isReadable && inspector.wantsThumbnail() &&
        page.own(() => readWebglTarget(gl, framebuffer, target, width, height));
      const isFloat = pixels instanceof Float32Array;
      if (!pixels) return;
      inspector.addThumbnail(pass, width, height, isFloat ? "linear" : "encoded", (x, y) =>
        [0, 1, 2].map(channel => pixels[((height - 1 - y) * width + x) * 4 + channel] / (isFloat ? 1 : 255)));
    },
  };
}
