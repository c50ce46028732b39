#include "inject/passes/spans.h"

/* A narrow counter wraps, and a step of more than half its range is one backwards. */
static int64_t advance(struct spans *spans, uint64_t ticks)
{
	uint64_t mask = spans->clock.tick_mask;
	uint64_t step = (ticks - spans->last_ticks) & mask;
	spans->last_ticks = ticks;
	spans->elapsed_ticks += (int64_t)(step > mask / 2 ? step | ~mask : step);
	return (int64_t)((double)spans->elapsed_ticks * spans->clock.tick_ns);
}

static void close_span(const struct spans *spans, struct open_span *span, uint32_t subject, int64_t end_ns)
{
	int64_t busy_ns = end_ns - span->begin_ns - span->idle_ns;
	if (!subject)
		return;
	struct wire_tally *row = tally_new_row(subject | WIRE_IS_SLICE, span->mark.epoch);
	row->ticks = busy_ns > 0 ? (uint64_t)busy_ns : 0;
	row->amount = (uint64_t)(span->begin_ns + span->idle_ns + spans->offset_ns);
	row->count = wire_span_count(spans->queue, span->mark.is_split);
}

void spans_add(struct spans *spans, struct mark mark, struct timestamp timestamp)
{
	static _Atomic uint32_t queue_count;
	if (!spans->queue) {
		spans->queue = ++queue_count;
		spans->last_ticks = timestamp.ticks;
	}
	int64_t now_ns = advance(spans, timestamp.ticks);
	spans->pass.idle_ns += timestamp.idle_ns;
	spans->use.idle_ns += timestamp.idle_ns;
	close_span(spans, &spans->use, spans->use.mark.use, now_ns);
	spans->use = (struct open_span){.mark = mark, .begin_ns = now_ns};
	if (mark.is_inside)
		return;
	close_span(spans, &spans->pass, spans->pass.mark.pass, now_ns);
	spans->pass = spans->use;
	/* The GPU does nothing before it is asked to. That bounds the offset, and an idle GPU meets the
	 * bound. */
	if (timestamp.asked_ns - now_ns > spans->offset_ns)
		spans->offset_ns = timestamp.asked_ns - now_ns;
}

void spans_break(struct spans *spans)
{
	spans->pass = spans->use = (struct open_span){0};
}
