// Probes and experiments for WebGL.
/* exported probeWebgl */

// Where a draw's arguments have its vertices and its instances.
const WEBGL_DRAWS = {
  drawArrays: [2], drawElements: [1], drawRangeElements: [3],
  drawArraysInstanced: [2, 3], drawElementsInstanced: [1, 4],
  drawArraysInstancedANGLE: [2, 3], drawElementsInstancedANGLE: [1, 4],
};
// The same for lists, each followed by an offset. The number of draws comes last.
const WEBGL_MULTI_DRAWS = {
  multiDrawArraysWEBGL: [3], multiDrawElementsWEBGL: [1],
  multiDrawArraysInstancedWEBGL: [3, 5], multiDrawElementsInstancedWEBGL: [1, 6],
};
const WEBGL_WAITS = /^(readPixels|getBufferSubData|getError|clientWaitSync|checkFramebufferStatus)$/;
const WEBGL_COMPILES = /^(compileShader|linkProgram)$/;
const TIME_ELAPSED = 0x88bf, GPU_DISJOINT = 0x8fbb, QUERY_RESULT = 0x8866, QUERY_RESULT_AVAILABLE = 0x8867;

function wrapWebglDraws(page, holder, noteDraw) {
  const { noDraws, oneTriangle } = page.config.experiments;
  // An empty draw still marks the canvas as changed, without which Chromium would fall back to 60 frames a second.
  const most = noDraws ? 0 : oneTriangle ? 3 : Infinity;
  for (const [name, [vertices, instances]] of Object.entries(WEBGL_DRAWS)) {
    page.wrap(holder, name, real => function (...values) {
      noteDraw(values[vertices], instances ? values[instances] : 1);
      values[vertices] = Math.min(values[vertices], most);
      if (instances && oneTriangle) values[instances] = Math.min(values[instances], 1);
      return real.apply(this, values);
    });
  }
  for (const [name, [vertices, instances]] of Object.entries(WEBGL_MULTI_DRAWS)) {
    page.wrap(holder, name, real => function (...values) {
      const at = (place, i) => values[place][values[place + 1] + i];
      for (let i = 0; i < values.at(-1); i++) noteDraw(at(vertices, i), instances ? at(instances, i) : 1);
      if (most < Infinity) values[vertices] = Int32Array.from(values[vertices], count => Math.min(count, most));
      if (instances && oneTriangle) values[instances] = Int32Array.from(values[instances], n => Math.min(n, 1));
      return real.apply(this, values);
    });
  }
}

function pinScissor(page, prototype) {
  const isScissor = (gl, what) => what === gl.SCISSOR_TEST;
  page.wrap(prototype, "scissor", real => function () { real.call(this, 0, 0, 1, 1); });
  page.wrap(prototype, "disable", real => function (what) { if (!isScissor(this, what)) real.call(this, what); });
}

/** getError() is a round trip, so it is called only once the browser has logged an error. The page still gets them. */
function countErrors(page, prototype) {
  const getError = prototype.getError, kept = new WeakMap();
  prototype.getError = function () {
    const [first] = kept.get(this) ?? [];
    return kept.get(this)?.delete(first) ? first : getError.call(this);
  };
  return gl => {
    for (let error; page.hasInvalidCalls && (error = getError.call(gl));) {
      kept.set(gl, (kept.get(gl) ?? new Set()).add(error));
      page.tallies.count("errors");
    }
  };
}

function timeWebglFrames(page) {
  const pending = [];
  let timers, open, isPagesOwn = false;

  function timersOf(gl) {
    const old = !gl.beginQuery && gl.getExtension("EXT_disjoint_timer_query");
    if (old) {
      return { gl, create: () => old.createQueryEXT(), remove: query => old.deleteQueryEXT(query),
        begin: query => old.beginQueryEXT(TIME_ELAPSED, query), end: () => old.endQueryEXT(TIME_ELAPSED),
        get: (query, what) => old.getQueryObjectEXT(query, what) };
    }
    return !gl.getExtension("EXT_disjoint_timer_query_webgl2") ? { gl } : {
      gl, create: () => gl.createQuery(), remove: query => gl.deleteQuery(query),
      begin: query => gl.beginQuery(TIME_ELAPSED, query), end: () => gl.endQuery(TIME_ELAPSED),
      get: (query, what) => gl.getQueryParameter(query, what) };
  }

  function close() {
    open?.timers.end();
    if (open && !isPagesOwn) pending.push(open);
    open = undefined;
  }

  page.beforeFrame.push(() => page.own(() => {
    const { gl } = page.surfaces;
    if (!gl || isPagesOwn) return;
    if (timers?.gl !== gl) timers = timersOf(gl);
    while (pending[0]?.timers.get(pending[0].query, QUERY_RESULT_AVAILABLE)) {
      const { timers: its, query, frame } = pending.shift();
      page.tallies.addGpuTime(frame, its.gl.getParameter(GPU_DISJOINT) ? NaN : its.get(query, QUERY_RESULT));
      its.remove(query);
    }
    open = timers.create && { timers, query: timers.create(), frame: page.loop.presents + 1 };
    timers.begin?.(open.query);
  }));
  page.afterFrame.push(() => page.own(close));

  // Such queries cannot nest, so a page that has its own keeps them.
  return real => function (target) {
    if (target === TIME_ELAPSED && !page.isOwn) {
      isPagesOwn = true;
      page.own(close);
    }
    return real.apply(this, arguments);
  };
}

function probeWebgl(page) {
  const { config, tallies } = page;
  const roleOf = name => WEBGL_WAITS.test(name) ? "waits" : WEBGL_COMPILES.test(name) ? "compiles" : "plain";
  const yieldTimer = config.gpu ? timeWebglFrames(page) : real => real;
  const wrapped = new WeakSet();
  let isInPass = false;

  function noteDraw(vertices, instances) {
    if (!isInPass) tallies.count("passes");
    isInPass = true;
    tallies.count("draws", vertices * instances);
    tallies.count("instances", instances);
  }

  function instrument(prototype, afterCall) {
    wrapped.add(prototype);
    if (config.calls) tallies.timeMethods(prototype, "", roleOf, afterCall);
    wrapWebglDraws(page, prototype, noteDraw);
    page.wrap(prototype, "beginQuery", yieldTimer);
    page.wrap(prototype, "beginQueryEXT", yieldTimer);
  }

  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
    const bound = new WeakMap();
    if (config.experiments.noFragments) pinScissor(page, prototype);
    instrument(prototype, config.countsErrors ? countErrors(page, prototype) : undefined);
    page.wrap(prototype, "getExtension", real => function () {
      const extension = real.apply(this, arguments);
      if (extension && !wrapped.has(Object.getPrototypeOf(extension))) instrument(Object.getPrototypeOf(extension));
      return extension;
    });
    page.wrap(prototype, "bindFramebuffer", real => function (target, framebuffer) {
      if (target !== this.READ_FRAMEBUFFER && (bound.get(this) ?? null) !== framebuffer) {
        bound.set(this, framebuffer);
        isInPass = false;
      }
      return real.apply(this, arguments);
    });
    for (const name of ["readPixels", "getBufferSubData"]) {
      page.wrap(prototype, name, real => function () {
        // With an offset in place of an array, the pixels go to a buffer and stay on the GPU.
        if (typeof arguments[6] !== "number") tallies.count("readbacks");
        return real.apply(this, arguments);
      });
    }
  }
  page.beforeFrame.push(() => { isInPass = false; });
  page.surfaces.onContext = gl => config.experiments.noFragments && page.own(() => {
    gl.enable(gl.SCISSOR_TEST);
    gl.scissor();
  });
}
