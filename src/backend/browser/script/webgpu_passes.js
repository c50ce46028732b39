// Names and counts a WebGPU page's passes and shaders, and skips what an experiment names.
/* exported followWebgpuPasses */
/* global inspectWebgpu, PASS_LIMITS */

// The names of each call's arguments.
const WEBGPU_WORK = {
  draw: ["vertexCount", "instanceCount", "firstVertex", "firstInstance"],
  drawIndexed: ["indexCount", "instanceCount", "firstIndex", "baseVertex", "firstInstance"],
  drawIndirect: ["indirectBuffer", "indirectOffset"],
  drawIndexedIndirect: ["indirectBuffer", "indirectOffset"],
  dispatchWorkgroups: ["workgroupCountX", "workgroupCountY", "workgroupCountZ"],
  dispatchWorkgroupsIndirect: ["indirectBuffer", "indirectOffset"],
};

/** Keeps what each view, module and pipeline was made from. */
function followWebgpuObjects(page) {
  const { passes } = page, origins = new WeakMap(), shaders = new WeakMap(), windows = new WeakSet();

  function keep(prototype, name, describe) {
    page.wrap(prototype, name, real => function (wishes) {
      const made = real.apply(this, arguments), origin = describe(wishes ?? {}, this);
      if (made instanceof Promise) made.then(object => origins.set(object, origin), () => {});
      else origins.set(made, origin);
      return made;
    });
  }

  function describePipeline(wishes) {
    const stages = {};
    let label = "";
    for (const [key, ending] of Object.entries({ vertex: "vert", fragment: "frag", compute: "comp" })) {
      const { module, entryPoint } = wishes[key] ?? {};
      if (!module) continue;
      // One module often holds several shaders.
      stages[`${ending}.wgsl`] = (entryPoint ? `// Entry point: ${entryPoint}\n` : "") + origins.get(module);
      label = module.label && entryPoint ? `${module.label} ${entryPoint}` : module.label;
    }
    const { depthCompare = "always", stencilFront, stencilBack } = wishes.depthStencil ?? {};
    const state = { "blend": [...wishes.fragment?.targets ?? []].some(one => one?.blend),
      "depth-test": depthCompare !== "always", "stencil-test": stencilFront || stencilBack };
    return { stages, label, state: Object.keys(state).filter(key => state[key]) };
  }

  keep(GPUTexture.prototype, "createView", ({ baseMipLevel = 0, baseArrayLayer = 0, format }, texture) =>
    ({ texture, level: baseMipLevel, layer: baseArrayLayer, format: format ?? texture.format }));
  keep(GPUDevice.prototype, "createShaderModule", ({ code }) => code);
  for (const kind of ["Render", "Compute"]) {
    for (const manner of ["", "Async"]) keep(GPUDevice.prototype, `create${kind}Pipeline${manner}`, describePipeline);
  }
  page.wrap(GPUCanvasContext.prototype, "getCurrentTexture", real => function () {
    const texture = real.call(this);
    windows.add(texture);
    return texture;
  });

  const viewOf = one => one instanceof GPUTexture ? { texture: one, level: 0, layer: 0, format: one.format } :
    origins.get(one);

  return {
    viewOf,
    stateOf: pipeline => origins.get(pipeline)?.state ?? [],
    shaderOf(pipeline) {
      const { stages, label } = origins.get(pipeline) ?? {};
      if (stages && !shaders.has(pipeline)) shaders.set(pipeline, passes.shaderOf(stages, pipeline.label || label));
      return shaders.get(pipeline);
    },
    targetOf({ colorAttachments = [], depthStencilAttachment }) {
      const colors = Array.isArray(colorAttachments) ? colorAttachments.filter(Boolean) : [];
      const all = [...colors, depthStencilAttachment].filter(one => viewOf(one?.view));
      const { texture, level } = viewOf(all[0]?.view) ?? {};
      const isWindow = colors.some(({ view, resolveTarget }) => windows.has(viewOf(resolveTarget ?? view)?.texture));
      return {
        kind: isWindow ? "window" : colors.length > 0 ? "color" : "depth",
        formats: all.map(({ view }) => viewOf(view).format),
        label: isWindow ? "" : passes.shorten(all[0]?.view.label || texture?.label),
        width: texture && Math.max(texture.width >> level, 1), height: texture && Math.max(texture.height >> level, 1),
        samples: texture?.sampleCount > 1 ? texture.sampleCount : 0, attachments: all,
      };
    },
  };
}

function sizeOfWebgpuWork(call, [first, second = 1, third = 1]) {
  if (call.endsWith("Indirect")) return {};
  if (call === "dispatchWorkgroups") return { elements: first * second * third };
  return { elements: first, instances: second };
}

function followWebgpuPasses(page) {
  const { passes } = page, objects = followWebgpuObjects(page), inspection = inspectWebgpu(page, objects);
  // By encoder of any kind, and by bundle.
  const states = new WeakMap(), bundles = new WeakMap();
  // Groups that have been seen around several passes name none of them.
  const wrappers = new Set();
  const stateOf = encoder => states.get(encoder) ?? states.set(encoder, { groups: [], works: [] }).get(encoder);
  const isSkipped = ({ pass, groups }) => groups.reduce((any, group) => any | group.isSkipped(), pass?.isSkipped());

  function beginPass(encoder, wishes, isCompute) {
    const { groups } = stateOf(encoder);
    for (const group of isCompute ? [] : groups) if (group.renderPasses++ > 0) wrappers.add(group.text);
    const inner = groups.slice(groups.findLastIndex(({ text }) => wrappers.has(text)) + 1);
    return passes.begin(isCompute ? { kind: "compute" } : objects.targetOf(wishes),
      passes.shorten(wishes.label) || inner[0]?.text, groups.at(-1 - inner.length)?.text);
  }

  function addWork(state, { shader, size, fields }) {
    passes.count(state.pass, shader, 1, size.elements * (size.instances ?? 1));
    if (state.shader && state.shader !== shader && passes.isTimed) passes.noteLimit(PASS_LIMITS.webgpu);
    state.shader = shader;
    return state.inspected && fields && passes.inspector.addWork(state.inspected, state.pass.isCompute, fields);
  }

  function wrapWork(prototype, call) {
    page.wrap(prototype, call, real => function (...values) {
      const state = stateOf(this), shader = objects.shaderOf(state.pipeline);
      if (!shader) return real.apply(this, values);
      if (isSkipped(state) | shader.isSkipped()) return;
      const work = { shader, size: sizeOfWebgpuWork(call, values) };
      if (state.inspected || (!state.pass && passes.inspector.isOn))
        work.fields = inspection.describe(state, call, WEBGPU_WORK[call], values, work);
      if (!state.pass) state.works.push(work);
      const inspected = state.pass && addWork(state, work);
      if (inspected) inspection.countSamples(this, state, inspected, () => real.apply(this, values));
      else real.apply(this, values);
    });
  }

  function after(prototype, name, note) {
    page.wrap(prototype, name, real => function () {
      const result = real.apply(this, arguments);
      if (!page.isOwn) note(stateOf(this), ...arguments, result);
      return result;
    });
  }

  for (const name of ["beginRenderPass", "beginComputePass"]) {
    page.wrap(GPUCommandEncoder.prototype, name, real => function (wishes = {}) {
      const pass = beginPass(this, wishes, name === "beginComputePass");
      const state = { pass, encoder: this, groups: [...stateOf(this).groups] };
      page.timedPass = passes.isTimed && pass;
      const encoder = real.call(this, inspection.beginPass(state, wishes));
      states.set(encoder, state);
      return encoder;
    });
  }
  const encoders = [GPUCommandEncoder, GPURenderPassEncoder, GPUComputePassEncoder, GPURenderBundleEncoder];
  for (const { prototype } of encoders) {
    for (const call of Object.keys(WEBGPU_WORK)) wrapWork(prototype, call);
    after(prototype, "setPipeline", (state, pipeline) => { state.pipeline = pipeline; });
    after(prototype, "popDebugGroup", state => state.groups.pop());
    after(prototype, "pushDebugGroup", (state, label) => {
      const text = passes.shorten(label);
      state.groups.push({ text, renderPasses: 0, isSkipped: passes.makeSkip("skipPass", [text]) });
    });
    if (passes.inspector.isOn) inspection.followBindings(prototype, after);
  }
  after(GPURenderPassEncoder.prototype, "end", inspection.endPass);
  page.wrap(GPURenderBundleEncoder.prototype, "finish", real => function () {
    const bundle = real.apply(this, arguments);
    bundles.set(bundle, stateOf(this).works);
    return bundle;
  });
  page.wrap(GPURenderPassEncoder.prototype, "executeBundles", real => function (given) {
    const state = stateOf(this), kept = isSkipped(state) ? [] : [...given];
    for (const work of kept.flatMap(bundle => bundles.get(bundle) ?? [])) addWork(state, work);
    real.call(this, kept);
  });
}
