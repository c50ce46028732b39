// Describes each WebGPU draw of the inspected frame, and reads its samples and its targets back.
/* exported inspectWebgpu */

const MAX_OCCLUSION_QUERIES = 4096, ROW_ALIGNMENT = 256;

/** Returns how to read a texel of that format, or nothing. WebGPU cannot copy depth24plus. */
function findWebgpuDecoder(format) {
  const [, order, bits, type] = /^(r|rg|rgba|bgra|depth)(8|16|32)(unorm|float)(-srgb|-stencil8)?$/.exec(format) ?? [];
  const getters = { unorm8: "getUint8", unorm16: "getUint16", float16: "getFloat16", float32: "getFloat32" };
  const getter = getters[type + bits];
  if (!DataView.prototype[getter]) return undefined;
  const isDepth = order === "depth", bytes = bits / 8, max = type === "unorm" ? 2 ** bits - 1 : 1;
  const places = [..."rgb"].map(channel => isDepth ? 0 : order.indexOf(channel));
  return {
    isDepth, texelBytes: bytes * (isDepth ? 1 : order.length),
    kind: isDepth ? "depth" : type === "float" ? "linear" : "encoded",
    read: (data, at) => places.map(place => place < 0 ? 0 : data[getter](at + place * bytes, true) / max),
  };
}

function inspectWebgpu(page, objects) {
  const { inspector } = page.passes, devices = new WeakMap(), resources = new WeakMap();
  const withUsage = (wishes, usage) => Object.create(wishes, { usage: { value: usage | GPUTextureUsage.COPY_SRC } });

  function name(resource) {
    const buffer = resource.buffer ?? resource, { texture } = objects.viewOf(resource) ?? {};
    if (buffer instanceof GPUBuffer) return [inspector.nameObject("buffer", buffer, buffer.label)];
    return texture ? [inspector.nameObject("texture", texture, resource.label || texture.label)] : [];
  }

  /** Returns a buffer for the encoder to copy to. `take` gets its bytes after the frame. */
  function readLater(device, size, take) {
    const buffer = device.createBuffer({ size, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
    inspector.await(async () => {
      await page.own(() => buffer.mapAsync(GPUMapMode.READ));
      take(new DataView(buffer.getMappedRange()));
      buffer.destroy();
    });
    return buffer;
  }

  function readSamples({ encoder, querySet, counted }) {
    const device = devices.get(encoder), size = counted.length * 8;
    const resolved = device.createBuffer({ size, usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC });
    encoder.resolveQuerySet(querySet, 0, counted.length, resolved, 0);
    encoder.copyBufferToBuffer(resolved, 0, readLater(device, size, data => {
      counted.forEach((work, i) => { work.hasSamples = data.getBigUint64(i * 8, true) > 0; });
    }), 0, size);
  }

  function readTarget({ encoder, inspected, pass: { target } }) {
    const isReadable = ({ texture, format }) => texture.sampleCount === 1 && findWebgpuDecoder(format) &&
      texture.usage & GPUTextureUsage.COPY_SRC;
    const view = target.attachments.filter(one => one.resolveTarget || (one.storeOp ?? one.depthStoreOp) === "store")
      .map(one => objects.viewOf(one.resolveTarget ?? one.view)).find(isReadable);
    if (!view || !inspector.wantsThumbnail()) return;
    const { width, height } = target, { isDepth, texelBytes, kind, read } = findWebgpuDecoder(view.format);
    const bytesPerRow = Math.ceil(width * texelBytes / ROW_ALIGNMENT) * ROW_ALIGNMENT;
    const buffer = readLater(devices.get(encoder), bytesPerRow * height, data =>
      inspector.addThumbnail(inspected, width, height, kind, (x, y) => read(data, y * bytesPerRow + x * texelBytes)));
    encoder.copyTextureToBuffer({ texture: view.texture, mipLevel: view.level, origin: [0, 0, view.layer],
      aspect: isDepth ? "depth-only" : "all" }, { buffer, bytesPerRow }, [width, height]);
  }

  if (inspector.isOn) {
    page.wrap(GPUDevice.prototype, "createTexture", real => function (wishes) {
      const isAttachment = wishes.usage & GPUTextureUsage.RENDER_ATTACHMENT && !(wishes.sampleCount > 1) &&
        !(wishes.usage & GPUTextureUsage.TRANSIENT_ATTACHMENT);
      return real.call(this, isAttachment ? withUsage(wishes, wishes.usage) : wishes);
    });
    page.wrap(GPUCanvasContext.prototype, "configure", real => function (wishes) {
      real.call(this, withUsage(wishes, wishes.usage ?? GPUTextureUsage.RENDER_ATTACHMENT));
    });
    page.wrap(GPUDevice.prototype, "createCommandEncoder", real => function () {
      const encoder = real.apply(this, arguments);
      devices.set(encoder, this);
      return encoder;
    });
    page.wrap(GPUDevice.prototype, "createBindGroup", real => function (wishes) {
      const group = real.call(this, wishes);
      resources.set(group, Array.from(wishes.entries, entry => entry.resource));
      return group;
    });
  }

  return {
    followBindings(prototype, after) {
      const bind = (state, key, bound) => { (state.bound ??= new Map()).set(key, bound); };
      after(prototype, "setBindGroup", (state, index, group) => bind(state, `group ${index}`, resources.get(group)));
      after(prototype, "setVertexBuffer", (state, slot, buffer) => bind(state, `vertices ${slot}`, buffer && [buffer]));
      after(prototype, "setIndexBuffer", (state, buffer) => bind(state, "indices", [buffer]));
    },

    /** Returns the wishes to begin the pass with. */
    beginPass(state, wishes) {
      state.inspected = inspector.isInFrame() && inspector.addPass(state.pass);
      if (!state.inspected || state.pass.isCompute || wishes.occlusionQuerySet) return wishes;
      state.counted = [];
      state.querySet = page.own(() =>
        devices.get(state.encoder).createQuerySet({ type: "occlusion", count: MAX_OCCLUSION_QUERIES }));
      return Object.create(wishes, { occlusionQuerySet: { value: state.querySet } });
    },

    describe(state, call, names, values, { shader, size }) {
      const bound = [...state.bound ?? []].filter(([key]) => key !== "indices" || call.includes("Indexed"));
      return [`call=${call}`, `shader=${shader.name}`, `label=${state.groups.at(-1)?.text ?? ""}`,
        ...Object.entries(size).map(field => field.join("=")),
        ...values.flatMap((value, i) => value instanceof GPUBuffer ? name(value) : [`.${names[i]}=${value}`]),
        ...bound.flatMap(([, objects]) => objects ?? []).flatMap(name),
        ...objects.stateOf(state.pipeline).map(one => `state=${one}`)];
    },

    countSamples(encoder, { counted }, work, draw) {
      if (!counted || counted.length === MAX_OCCLUSION_QUERIES) return draw();
      page.own(() => encoder.beginOcclusionQuery(counted.push(work) - 1));
      draw();
      page.own(() => encoder.endOcclusionQuery());
    },

    endPass: state => state.inspected && page.own(() => {
      if (state.counted?.length) readSamples(state);
      readTarget(state);
    }),
  };
}
