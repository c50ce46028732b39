/* global app, canvas, knobs */
"use strict";

{
  const gl = canvas.getContext("webgl2", { antialias: false });
  const program = gl.createProgram();

  const attach = (type, source) => {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  };
  attach(gl.VERTEX_SHADER, `
    out vec2 place;
    void main() {
      place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1.;
      gl_Position = vec4(place, 0, 1);
    }`);
  attach(gl.FRAGMENT_SHADER, `
    uniform vec3 settings;
    in vec2 place;
    out vec4 colour;
    void main() {
      vec2 p = place * 3.;
      for (float i = 0.; i < settings.z; i++) p += sin(p.yx * 1.3 + settings.x + i) * .3;
      colour = vec4(sin(p) * .5 + .5, settings.y, 1);
    }`);
  gl.linkProgram(program);
  gl.useProgram(program);
  const settings = gl.getUniformLocation(program, "settings");
  const pixel = new Uint8Array(4);

  app.run((angle, blue) => {
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniform3f(settings, angle, blue, knobs.cost);
    for (let i = 0; i < knobs.draws; i++) gl.drawArraysInstanced(gl.TRIANGLES, 0, 3, 1);
    for (let i = 0; i < knobs.readbacks; i++) gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    for (let i = 0; i < knobs.errors; i++) gl.lineWidth(-1);
  }, () => gl.getExtension("WEBGL_lose_context")?.loseContext());
}
