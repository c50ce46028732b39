// What the probes count: a row for each subject and frame, as in wire/tallies.h.
/* exported createTallies */

const MAX_SUBJECTS = 4096;

function createTallies(page) {
  const { outbox, config, realNow } = page;
  const subjects = new Map();
  const touched = [];

  /** Passes, shaders and their uses have `facts`, which rows.c reads. Returns nothing where there is no room. */
  function subject(name, role, facts) {
    const key = facts ? `${role} ${facts} ${name}` : name;
    if (!subjects.has(key) && subjects.size < MAX_SUBJECTS)
      subjects.set(key, { name, role, facts, id: -1, count: 0, ms: 0, amount: 0 });
    return subjects.get(key);
  }

  let sentCount = 0;
  function send(one, frame, count, ms, amount, isSlice = 0) {
    if (one.id < 0) {
      one.id = sentCount++;
      outbox.subjects.push([one.name, one.role, ...one.facts ?? []]);
    }
    outbox.rows.push(one.id, frame, count, ms, amount, isSlice);
  }

  function add(one, count, ms, amount) {
    if (one.count === 0) touched.push(one);
    one.count += count;
    one.ms += ms;
    one.amount += amount;
  }

  /** `roleOf` gives a method's role; `after` is told of each call, outside its time. */
  function timeMethods(prototype, prefix, roleOf, after) {
    for (const [name, { value: real }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof real !== "function" || name === "constructor") continue;
      const one = subject(prefix + name, roleOf(name));
      prototype[name] = function () {
        if (page.isOwn) return real.apply(this, arguments);
        const begin = realNow();
        const result = real.apply(this, arguments);
        const ms = realNow() - begin, frame = page.loop.presents + 1;
        add(one, 1, ms, 0);
        if (frame >= config.traced[0] && frame <= config.traced[1]) send(one, frame, 1, ms, begin, 1);
        if (one.role === "waits" && result instanceof Promise)
          result.then(() => add(one, 0, page.loop.stallSince(begin), 0), () => {});
        after?.(this);
        return result;
      };
    }
  }

  return {
    timeMethods,
    subject,
    add,
    /** In a row of its own, so that the order is kept. */
    addNow(one, count, amount) {
      if (one && (count || amount || one.id < 0)) send(one, page.loop.presents + 1, count, 0, amount);
    },
    /** GPU time of an earlier frame. The count is as wire_span_count() gives it for the first queue. */
    addSpan(one, frame, startMs, ms, isSplit) {
      if (one) send(one, frame, isSplit ? 7 : 5, ms, startMs, 1);
    },
    count(name, amount = 0, count = 1) {
      const one = config.calls && !page.isOwn && subject(name, "total");
      if (one) add(one, count, 0, amount);
    },
    countDispatch(size) {
      const one = config.calls && subject(size, "dispatch");
      if (one) add(one, 1, 0, 0);
    },
    /** For an earlier frame. Without a time, that frame has none. */
    addGpuTime(frame, time) {
      // Only one context is timed, which would be a part of the work.
      const ns = page.surfaces.hasRivals ? NaN : time;
      send(subject(ns >= 0 ? "gpu" : "untimed", "total"), frame, 1, 0, ns >= 0 ? ns : 0);
    },
    close(frame) {
      for (const one of touched) {
        if (one.count || one.ms) send(one, frame, one.count, one.ms, one.amount);
        one.count = one.ms = one.amount = 0;
      }
      touched.length = 0;
    },
  };
}
