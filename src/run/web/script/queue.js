// Without its frame cap, Chromium lets a page run thousands of frames ahead of the GPU, and the frame rate is then
// that of the JavaScript alone. This holds the page back as a swapchain would.
/* exported createQueue */

const MOST_FRAMES_IN_FLIGHT = 3;

function createQueue(page) {
  const flying = [];
  const postTask = scheduler.postTask.bind(scheduler);
  let helper, wake, isPolling = false;

  /** A fence's status changes only between tasks, and nested timeouts would take 4 ms. */
  function poll() {
    if (isPolling || page.surfaces.device) return;
    isPolling = true;
    postTask(() => { isPolling = false; wake?.(); }, { delay: 1 });
  }

  /** Returns a function that says whether the work so far is done. */
  function fence() {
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
    context?.flush();
    return () => {
      if (sync && context.getSyncParameter(sync, context.SYNC_STATUS) === context.UNSIGNALED) return false;
      context?.deleteSync(sync);
      return true;
    };
  }

  function isBelow(count, retry) {
    while (flying.length >= count && page.own(flying[0])) flying.shift();
    wake = flying.length >= count ? retry : undefined;
    if (wake) poll();
    return !wake;
  }

  return {
    add() { if (page.config.limitsQueue) flying.push(page.own(fence)); },
    hasRoom: retry => isBelow(MOST_FRAMES_IN_FLIGHT, retry),
    drained() {
      flying.push(page.own(fence));
      return new Promise(done => {
        const look = () => isBelow(1, look) && done();
        look();
      });
    },
  };
}
