/* Keeps a set of stretches of time, and says quickly how much of another stretch they cover. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct time_span {
	int64_t from_ns, to_ns;
	int64_t earlier_ns; /* the length of all before it */
};

struct spans {
	struct time_span *items;
	size_t count;
};

/* Spans must be added in order of `from_ns`. Those that touch become one. */
void spans_add(struct spans *spans, int64_t from_ns, int64_t to_ns);
/* A span includes its start, but not its end. */
bool spans_contain(const struct spans *spans, int64_t time_ns);
int64_t spans_overlap_ns(const struct spans *spans, int64_t from_ns, int64_t to_ns);
/* Returns the overlap. If the stretch `is_whole`, it counts in full or not at all, by where it starts. */
int64_t spans_share_ns(const struct spans *spans, int64_t from_ns, int64_t to_ns, bool is_whole);
void spans_finish(struct spans *spans);
