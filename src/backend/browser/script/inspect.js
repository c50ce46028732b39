// Describes the passes, draws and dispatches of the inspected frame, in the notes of wire/notes.h.
/* exported createInspector */
/* global NOTE_TYPES */

const THUMBNAIL_KINDS = { encoded: 0, linear: 1, depth: 2 };
const LONGEST_THUMBNAIL_SIDE = 256, MAX_THUMBNAILS = 200, SOME_SAMPLES = "ffffffffffffffff";
const NOTES_A_REPORT = 5000, INSPECTION_TIMEOUT_MS = 8000;

function createInspector(page) {
  const { config, outbox } = page;
  const numbers = new WeakMap(), counts = { buffer: 0, texture: 0 };
  const works = [], awaited = [];
  let passCount = 0, thumbnailCount = 0, sending;

  async function send() {
    const timeout = new Promise(done => page.realTimeout(done, INSPECTION_TIMEOUT_MS));
    await Promise.race([Promise.allSettled(awaited.map(start => start())), timeout]);
    for (const { type, pass, fields, hasSamples } of works) {
      const samples = { true: SOME_SAMPLES, false: "1" }[hasSamples] ?? "0";
      if (outbox.notes.push([type, pass.toString(16), samples, fields]) >= NOTES_A_REPORT) outbox.flush();
    }
    outbox.flush();
  }

  const inspector = {
    isOn: config.inspected > 0,
    isInFrame: () => config.inspected === page.loop.presents + 1,
    wantsThumbnail: () => thumbnailCount++ < MAX_THUMBNAILS,

    /** The field for a buffer or a texture. One without a label is numbered in the order of use. */
    nameObject(key, object, label) {
      if (!label && !numbers.has(object)) numbers.set(object, ++counts[key]);
      return `${key}=${label || `${key} ${numbers.get(object)}`}`;
    },

    /** Returns the pass's number. */
    addPass({ name, isCompute, target }, width = target.width, height = target.height) {
      const fields = { name, kind: isCompute ? "compute" : "render", formats: target.formats?.join(" ") ?? "",
        width: width ?? 0, height: height ?? 0, samples: target.samples ?? 0 };
      outbox.notes.push([NOTE_TYPES.pass, (++passCount).toString(16), "0",
        Object.entries(fields).map(field => field.join("="))]);
      return passCount;
    },

    /** Returns the work, whose `hasSamples` can be set later. */
    addWork(pass, isDispatch, fields) {
      works.push({ type: isDispatch ? NOTE_TYPES.dispatch : NOTE_TYPES.draw, pass, fields: [...new Set(fields)] });
      return works.at(-1);
    },

    /** `read` gives a pixel's three channels, by its place from the top left. */
    addThumbnail(pass, width, height, kind, read) {
      const step = Math.ceil(Math.max(width, height) / LONGEST_THUMBNAIL_SIDE), pixels = [];
      for (let y = 0; y < height; y += step) {
        for (let x = 0; x < width; x += step) pixels.push(...read(x, y).map(one => Math.round(one * 1e6) / 1e6 || 0));
      }
      const size = [Math.ceil(width / step), Math.ceil(height / step), THUMBNAIL_KINDS[kind]];
      outbox.notes.push([NOTE_TYPES.thumbnail, pass.toString(16), "0", size.concat(pixels)]);
    },

    /** `start` is called once the frame is over, and returns a promise of the results that it reads. */
    await(start) { awaited.push(start); },
    finish() {
      if (inspector.isOn && page.loop.presents >= config.inspected) sending ??= send();
      return sending;
    },
  };
  page.beforeFrame.push(inspector.finish);
  return inspector;
}
