// Probes and experiments for WebGL.
/* exported probeWebgl */
/* global createWebglTimer, forWebglPrototypes, WEBGL_DRAWS, WEBGL_MULTI_DRAWS */

const WEBGL_WAITS = /^(readPixels|getBufferSubData|getError|clientWaitSync|checkFramebufferStatus)$/;
const WEBGL_COMPILES = /^(compileShader|linkProgram)$/;

function shrinkWebglDraws(page, holder) {
  const { noDraws, oneTriangle } = page.config.experiments;
  if (!noDraws && !oneTriangle) return;
  // An empty draw still marks the canvas as changed, without which Chromium would fall back to 60 frames a second.
  const { trying } = page.switcher;
  const most = () => trying.noDraws ? 0 : 3;
  const shrinks = () => trying.noDraws || trying.oneTriangle;
  for (const [name, [vertices, instances]] of Object.entries(WEBGL_DRAWS)) {
    page.wrap(holder, name, real => function (...values) {
      if (shrinks()) values[vertices] = Math.min(values[vertices], most());
      if (instances && trying.oneTriangle) values[instances] = Math.min(values[instances], 1);
      return real.apply(this, values);
    });
  }
  for (const [name, [vertices, instances]] of Object.entries(WEBGL_MULTI_DRAWS)) {
    page.wrap(holder, name, real => function (...values) {
      if (shrinks()) values[vertices] = Int32Array.from(values[vertices], count => Math.min(count, most()));
      if (instances && trying.oneTriangle) values[instances] = Int32Array.from(values[instances], n => Math.min(n, 1));
      return real.apply(this, values);
    });
  }
}

/** Returns what pins a context's scissor, or gives it back. While it is pinned, the page sets and reads a copy. */
function pinScissor(page, prototype) {
  const { scissor, enable, disable, getParameter, isEnabled } = prototype, copies = new WeakMap();
  const copyOf = (gl, what) => what === gl.SCISSOR_TEST && copies.get(gl);
  page.wrap(prototype, "scissor", real => function (...box) {
    if (copies.has(this)) copies.get(this).box = Int32Array.from(box);
    else real.apply(this, box);
  });
  for (const name of ["enable", "disable"]) {
    page.wrap(prototype, name, real => function (what) {
      if (copyOf(this, what)) copies.get(this).isOn = name === "enable";
      else real.call(this, what);
    });
  }
  for (const name of ["isEnabled", "getParameter"]) {
    page.wrap(prototype, name, real => function (what) {
      if (what === this.SCISSOR_BOX && copies.has(this)) return copies.get(this).box.slice();
      return copyOf(this, what) ? copies.get(this).isOn : real.call(this, what);
    });
  }
  return gl => {
    const copy = copies.get(gl);
    if (page.switcher.trying.noFragments && !copy && !gl.isContextLost()) {
      copies.set(gl, { box: getParameter.call(gl, gl.SCISSOR_BOX), isOn: isEnabled.call(gl, gl.SCISSOR_TEST) });
      enable.call(gl, gl.SCISSOR_TEST);
      scissor.call(gl, 0, 0, 1, 1);
    } else if (!page.switcher.trying.noFragments && copy) {
      copies.delete(gl);
      scissor.apply(gl, copy.box);
      if (!copy.isOn) disable.call(gl, gl.SCISSOR_TEST);
    }
  };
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

function probeWebgl(page) {
  const { config, tallies } = page;
  const roleOf = name => WEBGL_WAITS.test(name) ? "waits" : WEBGL_COMPILES.test(name) ? "compiles" : "plain";
  page.webglTimer = config.gpu && createWebglTimer(page);
  const yieldTimer = config.gpu ? page.webglTimer.yielding : real => real;
  const pins = new Map();
  let isInPass = false;

  page.onWebglDraw = () => {
    if (!isInPass) tallies.count("passes");
    isInPass = true;
  };

  forWebglPrototypes(page, (prototype, isContext) => {
    if (isContext && config.experiments.noFragments) pins.set(prototype, pinScissor(page, prototype));
    const afterCall = isContext && config.countsErrors ? countErrors(page, prototype) : undefined;
    if (config.calls) tallies.timeMethods(prototype, "", roleOf, afterCall);
    shrinkWebglDraws(page, prototype);
    page.wrap(prototype, "beginQuery", yieldTimer);
    page.wrap(prototype, "beginQueryEXT", yieldTimer);
  });

  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
    const bound = new WeakMap();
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
  page.surfaces.onContext = gl => {
    const follow = () => pins.get(Object.getPrototypeOf(gl))?.(gl);
    follow();
    if (config.switching) page.switcher.afterSwitch.push(follow);
  };
}
