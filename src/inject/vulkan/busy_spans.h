/* Keeps the latest times at which a device was busy, so that queues which work at once count once. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
	MAX_BUSY_SPANS = 256
};

struct busy_span {
	uint64_t begin, end;
};

/* They do not overlap, and are in the order in which they were last added to. */
struct busy_spans {
	struct busy_span items[MAX_BUSY_SPANS];
	size_t count;
};

/* Returns how much of the span was not known as busy before. */
static inline uint64_t busy_spans_add(struct busy_spans *spans, struct busy_span span)
{
	uint64_t known = 0;
	size_t kept = 0;
	for (size_t i = 0; i < spans->count; i++) {
		struct busy_span other = spans->items[i];
		if (other.end <= span.begin || other.begin >= span.end) {
			spans->items[kept++] = other;
			continue;
		}
		known += other.end - other.begin;
		if (other.begin < span.begin)
			span.begin = other.begin;
		if (other.end > span.end)
			span.end = other.end;
	}
	if (kept == MAX_BUSY_SPANS)
		memmove(spans->items, spans->items + 1, --kept * sizeof(*spans->items));
	spans->items[kept] = span;
	spans->count = kept + 1;
	return span.end - span.begin - known;
}
