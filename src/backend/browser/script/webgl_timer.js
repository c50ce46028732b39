// The timer queries of the page's main WebGL context. They time each frame, unless the probe of passes needs them.
/* exported createWebglTimer */
/* global describeWebgl */

const TIME_ELAPSED = 0x88bf, GPU_DISJOINT = 0x8fbb, QUERY_RESULT = 0x8866, QUERY_RESULT_AVAILABLE = 0x8867;

function findWebglQueries(gl) {
  const old = !gl.beginQuery && gl.getExtension("EXT_disjoint_timer_query");
  if (old) {
    return { gl, create: () => old.createQueryEXT(), remove: query => old.deleteQueryEXT(query),
      begin: query => old.beginQueryEXT(TIME_ELAPSED, query), end: () => old.endQueryEXT(TIME_ELAPSED),
      get: (query, what) => old.getQueryObjectEXT(query, what) };
  }
  return !gl.getExtension("EXT_disjoint_timer_query_webgl2") ? { gl } : {
    gl, create: () => gl.createQuery(), remove: query => gl.deleteQuery(query),
    begin: query => gl.beginQuery(TIME_ELAPSED, query), end: () => gl.endQuery(TIME_ELAPSED),
    get: (query, what) => gl.getQueryParameter(query, what) };
}

function createWebglTimer(page) {
  const pending = [];
  let queries, open, isInFrame = false;

  function collect() {
    let isDisjoint;
    while (pending[0]?.queries.get(pending[0].query, QUERY_RESULT_AVAILABLE)) {
      const { queries: its, query, take } = pending.shift();
      isDisjoint ??= its.gl.getParameter(GPU_DISJOINT);
      take(isDisjoint ? NaN : its.get(query, QUERY_RESULT));
      its.remove(query);
    }
  }

  const timer = {
    isPagesOwn: false,
    busyUntil: 0,
    timesFrame: () => true,
    onYield() {},
    canTime: gl => isInFrame && !timer.isPagesOwn && queries?.gl === gl && !!queries.create,
    /** `take` gets the nanoseconds later, or NaN. */
    begin: take => page.own(() => {
      open = { queries, query: queries.create(), take };
      queries.begin(open.query);
    }),
    end: () => page.own(() => {
      open?.queries.end();
      if (open && !timer.isPagesOwn) pending.push(open);
      open = undefined;
    }),
    /** llvmpipe runs the draws to one target tile by tile, unless a flush comes between them. */
    separate: () => page.own(() => {
      queries.isTiled ??= /llvmpipe/.test(describeWebgl(queries.gl).renderer);
      if (queries.isTiled) queries.gl.flush();
    }),
    /** Wraps beginQuery. Such queries cannot nest, so a page that has its own keeps them. */
    yielding: real => function (target) {
      if (target === TIME_ELAPSED && !page.isOwn) {
        timer.isPagesOwn = true;
        timer.onYield();
        timer.end();
      }
      return real.apply(this, arguments);
    },
  };

  page.beforeFrame.push(() => page.own(() => {
    const { gl } = page.surfaces, frame = page.loop.presents + 1;
    isInFrame = true;
    if (!gl || timer.isPagesOwn) return;
    if (queries?.gl !== gl) queries = findWebglQueries(gl);
    collect();
    if (timer.canTime(gl) && timer.timesFrame()) timer.begin(ns => page.tallies.addGpuTime(frame, ns));
  }));
  page.afterFrame.push(() => {
    isInFrame = false;
    timer.end();
  });
  return timer;
}
