/* Sums a trace's slices by their stacks of names. */
#pragma once

#include "analyze/trace/trace_view.h"

enum {
	/* What is deeper counts as self time of the slice at this depth. */
	CALL_TREE_DEEPEST = 256
};

struct call_node {
	uint32_t parent; /* TRACE_NONE at the top */
	uint32_t depth;  /* from 0 */
	const char *name;
	uint64_t count;
	int64_t total_ns, self_ns, total_in_frames_ns;
};

struct call_tree {
	struct call_node *nodes; /* each followed by its children, the largest first */
	size_t count;
	struct names labels;
};

/*
 * With a filter by name, stacks begin at the outermost slice that matches. `by_thread` puts the thread or
 * track above them. The names are borrowed from the trace.
 */
struct call_tree call_tree_of(const struct trace_view *view, size_t max_depth, bool by_thread);
void call_tree_finish(struct call_tree *tree);
