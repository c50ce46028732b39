#include "analyze/trace/spans.h"

#include <stdlib.h>

#include "base/long_array.h"
#include "base/memory.h"
#include "base/search.h"

void spans_add(struct spans *spans, int64_t from_ns, int64_t to_ns)
{
	struct time_span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
	if (last && from_ns <= last->to_ns) {
		last->to_ns = MAX(last->to_ns, to_ns);
		return;
	}
	int64_t earlier_ns = last ? last->earlier_ns + (last->to_ns - last->from_ns) : 0;
	*LONG_ARRAY_APPEND(spans->items, spans->count) =
		(struct time_span){.from_ns = from_ns, .to_ns = to_ns, .earlier_ns = earlier_ns};
}

/* The last that has begun by then, or NULL. */
static const struct time_span *span_at(const struct spans *spans, int64_t time_ns)
{
	size_t begun = COUNT_UP_TO(spans->items, spans->count, from_ns, time_ns);
	return begun ? &spans->items[begun - 1] : NULL;
}

bool spans_contain(const struct spans *spans, int64_t time_ns)
{
	const struct time_span *span = span_at(spans, time_ns);
	return span && time_ns < span->to_ns;
}

static int64_t covered_before(const struct time_span *span, int64_t time_ns)
{
	return span ? span->earlier_ns + (MIN(time_ns, span->to_ns) - span->from_ns) : 0;
}

int64_t spans_overlap_ns(const struct spans *spans, int64_t from_ns, int64_t to_ns)
{
	const struct time_span *first = span_at(spans, from_ns);
	if (first && to_ns <= first->to_ns)
		return to_ns - from_ns;
	return covered_before(span_at(spans, to_ns), to_ns) - covered_before(first, from_ns);
}

int64_t spans_share_ns(const struct spans *spans, int64_t from_ns, int64_t to_ns, bool is_whole)
{
	if (!is_whole)
		return spans_overlap_ns(spans, from_ns, to_ns);
	return spans_contain(spans, from_ns) ? to_ns - from_ns : 0;
}

void spans_finish(struct spans *spans)
{
	long_array_destroy(spans->items);
	*spans = (struct spans){0};
}
