// What both example pages share: knobs from the URL or from a script, and the frame loop.
/* exported app */
"use strict";

const knobs = {
  cost: 8, // iterations of the fragment shader
  scale: 1, // of the canvas's resolution
  draws: 1,
  busy: 0, // milliseconds of JavaScript a frame
  readbacks: 0,
  errors: 0, // invalid calls a frame
  loseAt: 0, // the frame at which the context is lost
};
for (const [name, value] of new URLSearchParams(location.search)) knobs[name] = Number(value);

const canvas = document.querySelector("canvas");
const tint = Math.random();

const app = {
  build: "example-1",
  ready: false,
  frames: 0,
  angle: undefined, // follows the clock unless it is set

  set(changes) {
    Object.assign(knobs, changes);
    canvas.width = Math.round(480 * knobs.scale);
    canvas.height = Math.round(270 * knobs.scale);
  },

  setScale(scale) {
    app.set({ scale });
  },

  stats: () => ({ draws: knobs.draws, pixels: canvas.width * canvas.height }),

  run(draw, lose) {
    async function frame(time) {
      const start = performance.now();
      if (++app.frames === 5) performance.mark("phase:flight");
      while (knobs.busy && performance.now() < start + knobs.busy);
      performance.measure("simulate", { start });
      if (app.frames === knobs.loseAt) lose();
      await draw(app.angle ?? time / 1000, tint);
      requestAnimationFrame(frame);
    }
    app.set({});
    app.ready = true;
    requestAnimationFrame(frame);
  },
};
