/* global app, canvas, knobs */
"use strict";

(async () => {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("There is no WebGPU adapter.");
  const device = await adapter.requestDevice();
  const context = canvas.getContext("webgpu");
  const format = navigator.gpu.getPreferredCanvasFormat();
  context.configure({ device, format });

  const module = device.createShaderModule({ code: `
    @group(0) @binding(0) var<uniform> settings: vec4f;
    struct Corner { @builtin(position) position: vec4f, @location(0) place: vec2f }

    @vertex fn corner(@builtin(vertex_index) index: u32) -> Corner {
      let place = vec2f(f32(index & 1), f32(index >> 1)) * 4 - 1;
      return Corner(vec4f(place, 0, 1), place);
    }

    @fragment fn paint(@location(0) place: vec2f) -> @location(0) vec4f {
      var p = place * 3;
      for (var i = 0.; i < settings.z; i += 1) { p += sin(p.yx * 1.3 + settings.x + i) * .3; }
      return vec4f(sin(p) * .5 + .5, settings.y, 1);
    }

    @compute @workgroup_size(1) fn idle() {}` });
  const painting = device.createRenderPipeline({
    layout: "auto", vertex: { module }, fragment: { module, targets: [{ format }] },
  });
  const computing = device.createComputePipeline({ layout: "auto", compute: { module } });
  const settings = device.createBuffer({ size: 16, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
  const results = device.createBuffer({ size: 16, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const group = device.createBindGroup({
    layout: painting.getBindGroupLayout(0), entries: [{ binding: 0, resource: { buffer: settings } }],
  });

  app.run(async (angle, blue) => {
    device.queue.writeBuffer(settings, 0, new Float32Array([angle, blue, knobs.cost, 0]));
    const encoder = device.createCommandEncoder();
    const compute = encoder.beginComputePass();
    compute.setPipeline(computing);
    compute.dispatchWorkgroups(4, 2);
    compute.end();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: context.getCurrentTexture().createView(), loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(painting);
    pass.setBindGroup(0, group);
    for (let i = 0; i < knobs.draws; i++) pass.draw(3);
    pass.end();
    device.queue.submit([encoder.finish()]);
    for (let i = 0; i < knobs.errors; i++) device.createBuffer({ size: 4, usage: 0 });
    for (let i = 0; i < knobs.readbacks; i++) {
      device.queue.writeBuffer(results, 0, new Uint32Array([i]));
      await results.mapAsync(GPUMapMode.READ);
      results.unmap();
    }
  }, () => device.destroy());
})();
