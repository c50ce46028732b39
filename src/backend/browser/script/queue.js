// Without its frame cap, Chromium lets a page run thousands of frames ahead of the GPU, and the frame rate is then
// that of the JavaScript alone. This holds the page back as a swapchain would.
/* exported createQueue */

const MAX_FRAMES_IN_FLIGHT = 3;
// A busy GPU process reports its fences in bunches, which would show as long and short frames by turns. After a
// long wait, the next frames are spaced by most of the usual frame time, as long as the GPU has other work.
const LONG_WAIT_MS = 4, SPACED_FRAMES = 30, SPACING_SHARE = 0.9, USUAL_WEIGHT = 0.1;

function createQueue(page) {
  const flying = [];
  const postTask = scheduler.postTask.bind(scheduler);
  let helper, wake, isPolling = false;
  let startedAt = 0, fullAt = 0, usualMs = 0, spacedFrames = 0;

  /** A fence's status changes only between tasks, and nested timeouts would take 4 ms. */
  function poll() {
    if (isPolling) return;
    isPolling = true;
    postTask(() => {
      isPolling = false;
      page.own(() => page.surfaces.gl?.flush());
      wake?.();
    }, { delay: 1 });
  }

  /** Returns a function that says whether the work so far is done. */
  function fence(mustFlush) {
    const { device, gl } = page.surfaces;
    if (device) {
      let isDone = false;
      const done = () => { isDone = true; wake?.(); };
      device.queue.onSubmittedWorkDone().then(done, done);
      return () => isDone;
    }
    // WebGL 1 and 2D canvases have no fences, but the GPU process serves all contexts in order.
    const context = gl?.fenceSync ? gl : helper ??= new OffscreenCanvas(1, 1).getContext("webgl2");
    if (context !== gl) gl?.flush();
    const sync = context?.fenceSync(context.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (mustFlush || context !== gl) context?.flush();
    return () => {
      if (sync && context.getSyncParameter(sync, context.SYNC_STATUS) === context.UNSIGNALED) return false;
      context?.deleteSync(sync);
      return true;
    };
  }

  function isBelow(count, retry) {
    while (flying.length >= count && page.own(flying[0])) flying.shift();
    wake = flying.length >= count ? retry : undefined;
    if (wake && !page.surfaces.device) poll();
    return !wake;
  }

  function hasRoom(retry) {
    if (!page.config.limitsQueue) return true;
    const now = page.realNow();
    if (!isBelow(MAX_FRAMES_IN_FLIGHT, retry)) {
      fullAt ||= now;
      return false;
    }
    if (fullAt && now - fullAt > LONG_WAIT_MS && !page.surfaces.device) spacedFrames = SPACED_FRAMES;
    fullAt = 0;
    if (spacedFrames > 0 && now - startedAt < usualMs * SPACING_SHARE && !isBelow(1, retry)) return false;
    if (startedAt) usualMs += (now - startedAt - usualMs) * USUAL_WEIGHT;
    startedAt = now;
    spacedFrames--;
    return true;
  }

  return {
    hasRoom,
    add() { if (page.config.limitsQueue) flying.push(page.own(fence)); },
    drained() {
      startedAt = fullAt = 0;
      flying.push(page.own(() => fence(true)));
      return new Promise(done => {
        const look = () => isBelow(1, look) && done();
        look();
      });
    },
  };
}
