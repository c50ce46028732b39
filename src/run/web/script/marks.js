// performance.mark() and measure(), phases, and the numbers of --stats-js.
/* exported watchMarks */

const PHASE_PREFIX = "phase:";
const MOST_STATS = 256, MOST_VISITS = 256;

/** Returns the function that reads the statistics. */
function watchMarks(page) {
  const { outbox, config, clock } = page;
  let visits = 0;

  page.wrap(Performance.prototype, "mark", real => function mark(name, options) {
    const entry = real.apply(this, arguments);
    const isPhase = entry.name.startsWith(PHASE_PREFIX);
    const title = isPhase ? entry.name.slice(PHASE_PREFIX.length) : entry.name;
    const isVisit = config.checkpoints.includes(title) && visits++ < MOST_VISITS;
    outbox.marks.push([isPhase ? "phase" : "instant", title,
      options?.startTime === undefined ? entry.startTime : clock.toReal(entry.startTime)]);
    if (isVisit) {
      page.loop.askForPicture();
      outbox.flush({ visit: true });
    }
    return entry;
  });

  // Times that the page gives are by its own clock. Those of marks and the default end are real.
  page.wrap(Performance.prototype, "measure", real => function measure(name, options) {
    const entry = real.apply(this, arguments);
    const move = (given, time) => typeof given === "number" ? clock.toReal(time) : time;
    const hasDuration = options?.duration !== undefined;
    const from = move(options?.start ?? (hasDuration ? options.end : undefined), entry.startTime);
    const to = move(options?.end ?? (hasDuration ? options.start : undefined), entry.startTime + entry.duration);
    outbox.marks.push(["scope", entry.name, from, to]);
    return entry;
  });

  function addStats(name, value, time, room) {
    if (typeof value === "number") outbox.marks.push(["counter", name || "stats", time, value]);
    if (typeof value !== "object" || !value || name.split(".").length > 3) return;
    for (const [key, member] of Object.entries(value)) {
      if (outbox.marks.length < room) addStats(name ? `${name}.${key}` : key, member, time, room);
    }
  }

  return () => {
    const time = page.realNow();
    const add = value => addStats("", value, time, outbox.marks.length + MOST_STATS);
    const value = page.attempt("stats", page.scripts.stats, page.loop.presents);
    if (value instanceof Promise) value.then(add);
    else add(value);
  };
}
