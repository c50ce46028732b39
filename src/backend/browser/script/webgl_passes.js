// Divides a WebGL page's work into passes, counts and times them, and skips what an experiment names.
/* exported followWebglPasses */
/* global followWebglObjects, forWebglPrototypes, inspectWebgl, PASS_LIMITS, WEBGL_DRAWS, WEBGL_MULTI_DRAWS */

// Timers cannot nest. So of four frames, one is timed whole, one by shader, and two by pass.
const LOT_OF_WHOLE_FRAME = 0, LOT_OF_SHADERS = 1;

/** Times spans one after another. A pass's span is the sum of its shaders'. */
function timeWebglSpans(page, timer) {
  const { passes, tallies } = page;
  let span, use;

  function close() {
    if (span) timer.end();
    if (span) span.isClosed = true;
    span = undefined;
  }

  function open(pass, isSplit) {
    const own = span ??= { pass, isSplit, frame: page.loop.presents + 1, at: page.realNow(), ms: 0, waiting: 0 };
    const its = use;
    own.waiting++;
    timer.begin(ns => {
      // The GPU's clock cannot be read, so a span is placed after the last one, but not before it was asked for.
      own.start ??= Math.max(own.at, timer.busyUntil);
      if (its && ns >= 0) tallies.addSpan(its, own.frame, own.start + own.ms, ns / 1e6, true);
      own.ms += ns / 1e6;
      if (own.ms >= 0) timer.busyUntil = own.start + own.ms;
      if (--own.waiting === 0 && own.isClosed && own.ms >= 0)
        tallies.addSpan(pass.subject, own.frame, own.start, own.ms, isSplit);
    });
  }

  return {
    close,
    before(gl, pass, shader) {
      const lot = passes.frameLot(), next = lot === LOT_OF_SHADERS && shader ? passes.useOf(pass, shader) : undefined;
      if (span?.pass === pass && next === use) return;
      if (span?.pass !== pass) close();
      if (!timer.canTime(gl)) {
        passes.noteLimit(timer.isPagesOwn ? PASS_LIMITS.ownTimer : PASS_LIMITS.noTimer);
        return;
      }
      if (!span && (lot !== LOT_OF_WHOLE_FRAME || !pass.isExpected)) passes.expectSpan(pass);
      pass.isExpected = true;
      if (lot === LOT_OF_WHOLE_FRAME) return;
      if (span) timer.end();
      if (span) timer.separate();
      use = next;
      open(pass, lot === LOT_OF_SHADERS);
      if (lot === LOT_OF_SHADERS) timer.separate();
    },
  };
}

function followWebglPasses(page) {
  const { passes } = page, { inspector } = passes, timer = passes.isTimed && page.webglTimer;
  const contexts = new WeakMap(), inspection = inspectWebgl(page), spans = timer && timeWebglSpans(page, timer);
  const objects = followWebglObjects(page, leaveTarget);
  let last; // the context that did the last work

  const contextOf = gl => contexts.get(gl) ?? contexts.set(gl, { gl, framebuffer: null }).get(gl);

  function leaveTarget() {
    if (spans) spans.close();
    if (last?.hasDrawn && last.inspected)
      inspection.takeThumbnail(last.gl, last.inspected, last.drawnTo, last.pass.target);
    if (last) last.hasDrawn = false;
  }

  function enter(context, shader, isOfBlits = false) {
    const { gl, framebuffer } = context, attachments = objects.attachmentsOf(framebuffer);
    const isOtherKind = !!context.pass?.target.isOfBlits !== isOfBlits;
    if (last !== context || isOtherKind) leaveTarget();
    last = context;
    if (context.frame !== page.loop.presents || context.drawnTo !== framebuffer || context.seen !== attachments ||
        isOtherKind) {
      const pass = passes.begin({ ...objects.targetOf(framebuffer), isOfBlits });
      const size = framebuffer ? [] : [gl.drawingBufferWidth, gl.drawingBufferHeight];
      Object.assign(context, { pass, frame: page.loop.presents, drawnTo: framebuffer, seen: attachments,
        inspected: inspector.isInFrame() && inspector.addPass(pass, ...size) });
    }
    context.hasDrawn = true;
    if (spans) spans.before(gl, context.pass, shader);
    return context.pass;
  }

  /** `measure` gives the draws, their vertices, and the instances where those are alike. */
  function wrapDraw(prototype, name, measure, empty) {
    page.wrap(prototype, name, real => function (...values) {
      const context = contextOf(this), shader = !page.isOwn && objects.shaderOf(context.program);
      if (!shader) return real.apply(this, values);
      const pass = enter(context, shader);
      // An empty draw still marks the canvas as changed.
      if (pass.isSkipped() | shader.isSkipped()) return real.apply(this, empty(values));
      const [draws, vertices, instances] = measure(values);
      passes.count(pass, shader, draws, vertices * instances);
      const end = context.inspected && inspection.beginDraw(context.gl, context.inspected, context.program, name,
        values, [`shader=${shader.name}`, `elements=${vertices}`, `instances=${instances}`]);
      real.apply(this, values);
      if (end) end();
    });
  }

  function wrapBefore(prototype, names, note) {
    for (const name of names) {
      page.wrap(prototype, name, real => function () {
        if (page.isOwn || note(contextOf(this), ...arguments) !== "skipped") return real.apply(this, arguments);
      });
    }
  }

  forWebglPrototypes(page, (prototype, isContext) => {
    for (const [name, [vertices, instances]] of Object.entries(WEBGL_DRAWS)) {
      wrapDraw(prototype, name, values => [1, values[vertices], instances ? values[instances] : 1],
        values => values.with(vertices, 0));
    }
    for (const [name, [vertices, instances]] of Object.entries(WEBGL_MULTI_DRAWS)) {
      wrapDraw(prototype, name, values => {
        const at = (place, i) => place ? values[place][values[place + 1] + i] : 1;
        const each = Array.from({ length: values.at(-1) }, (_, i) => at(vertices, i) * at(instances, i));
        return [each.length, each.reduce((a, b) => a + b, 0), 1];
      }, values => values.with(-1, 0));
    }
    if (!isContext) return;
    wrapBefore(prototype, ["clear", "clearBufferfv", "clearBufferiv", "clearBufferuiv", "clearBufferfi"],
      context => enter(context));
    wrapBefore(prototype, ["blitFramebuffer"], context => enter(context, undefined, true).isSkipped() && "skipped");
    wrapBefore(prototype, ["useProgram"], (context, program) => { context.program = program; });
    wrapBefore(prototype, ["invalidateFramebuffer", "invalidateSubFramebuffer", "deleteFramebuffer"], leaveTarget);
    wrapBefore(prototype, ["flush", "finish", "readPixels", "getBufferSubData", "generateMipmap", "copyTexImage2D",
      "copyTexSubImage2D"], () => spans && spans.close());
    wrapBefore(prototype, ["bindFramebuffer"], (context, target, framebuffer) => {
      if (target === context.gl.READ_FRAMEBUFFER || (framebuffer ?? null) === context.framebuffer) return;
      leaveTarget();
      context.framebuffer = framebuffer ?? null;
    });
    page.wrap(prototype, "getExtension", real => function () {
      const extension = real.apply(this, arguments);
      if (extension) contexts.set(extension, contextOf(this));
      return extension;
    });
  });
  if (timer) Object.assign(timer, { timesFrame: () => passes.frameLot() === LOT_OF_WHOLE_FRAME, onYield: spans.close });
  page.afterFrame.unshift(leaveTarget);
}
