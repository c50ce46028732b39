#include "analyze/trace/call_tree.h"

#include "analyze/trace/slice_stats.h"
#include "base/order.h"
#include "model/trace_walk.h"

/* Tells a thread's label from a slice's name among the children of the top. */
#define LABEL_PARENT (TRACE_NONE - 1)

struct growing {
	const struct trace_view *view;
	struct call_tree *tree;
	struct map children;
	const struct track *track;
	uint32_t *node_of; /* by slice; TRACE_NONE where the filter leaves it out */
};

static uint32_t child_of(struct growing *growing, uint32_t parent, uint32_t name, const char *text)
{
	struct call_tree *tree = growing->tree;
	uint32_t index = map_number(&growing->children, (uint64_t)parent << 32 | name);
	if (index == tree->count) {
		bool is_top = parent >= LABEL_PARENT;
		struct call_node node = {.parent = is_top ? TRACE_NONE : parent,
		                         .depth = is_top ? 0 : tree->nodes[parent].depth + 1,
		                         .name = text};
		*ARRAY_APPEND(tree->nodes, tree->count) = node;
	}
	return index;
}

static inline void add_self(void *self, uint32_t slice, int64_t from_ns, int64_t to_ns)
{
	const struct growing *growing = self;
	if (slice != TRACE_NONE && growing->node_of[slice] != TRACE_NONE &&
	    trace_view_has_time(growing->view, growing->track->start_ns[slice]))
		sum_ns(&growing->tree->nodes[growing->node_of[slice]].self_ns, to_ns - from_ns);
}

static void add_track(struct growing *growing, const struct track *track, uint32_t top, size_t max_depth)
{
	const struct trace_view *view = growing->view;
	AUTO_FREE uint32_t *node_of = memory_resize(NULL, track->count, sizeof(*node_of));
	for (size_t i = 0; i < track->count; i++) {
		uint32_t parent = slice_is_root(track, i) ? TRACE_NONE : node_of[track->parents[i]];
		int64_t duration_ns = track->duration_ns[i];
		node_of[i] = parent;
		if (duration_ns == SLICE_INSTANT)
			continue;
		if (parent == TRACE_NONE && !trace_view_has_name(view, track->names[i]))
			continue;
		size_t depth_limit = max_depth + (top != TRACE_NONE);
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a parent is a node */
		if (parent != TRACE_NONE && growing->tree->nodes[parent].depth + 1 >= depth_limit)
			continue;
		node_of[i] = child_of(growing, parent == TRACE_NONE ? top : parent, track->names[i],
		                      trace_name(view->trace, track->names[i]));
		if (duration_ns < 0)
			continue;
		struct call_node *node = &growing->tree->nodes[node_of[i]];
		sum_ns(&node->total_in_frames_ns,
		       spans_overlap_ns(&view->in_frames, track->start_ns[i], slice_end_ns(track, i)));
		if (trace_view_has_time(view, track->start_ns[i])) {
			node->count++;
			sum_ns(&node->total_ns, duration_ns);
		}
	}
	growing->track = track;
	growing->node_of = node_of;
	track_walk_self(track, add_self, growing);
}

struct weighed {
	const struct call_node *nodes;
	int64_t *weights_ns; /* a node's total, or its children's if that is more, as for a thread */
};

static bool is_heavier(const void *data, uint32_t a, uint32_t b)
{
	const struct weighed *weighed = data;
	if (weighed->nodes[a].depth != weighed->nodes[b].depth)
		return weighed->nodes[a].depth < weighed->nodes[b].depth;
	return weighed->weights_ns[a] > weighed->weights_ns[b];
}

/* Drops the branches in which nothing counts. Parents were added before their children. */
static void put_in_order(struct call_tree *tree)
{
	AUTO_FREE int64_t *weights_ns = memory_zeroed(tree->count, sizeof(*weights_ns));
	AUTO_FREE uint32_t *sizes = memory_zeroed(tree->count, sizeof(*sizes));
	AUTO_FREE uint32_t *places = memory_zeroed(tree->count, sizeof(*places));
	AUTO_FREE uint32_t *next_child = memory_zeroed(tree->count, sizeof(*next_child));
	for (size_t i = tree->count; i-- > 0;) {
		const struct call_node *node = &tree->nodes[i];
		weights_ns[i] = MAX(weights_ns[i], node->total_ns);
		sizes[i] += sizes[i] > 0 || node->count > 0;
		if (node->parent != TRACE_NONE) {
			sum_ns(&weights_ns[node->parent], weights_ns[i]);
			sizes[node->parent] += sizes[i];
		}
	}
	struct weighed weighed = {.nodes = tree->nodes, .weights_ns = weights_ns};
	AUTO_ORDER struct order order = order_find(tree->count, is_heavier, &weighed);
	struct call_node *ordered = memory_zeroed(tree->count, sizeof(*ordered));
	uint32_t next_top = 0;
	for (size_t place = 0; place < tree->count; place++) {
		uint32_t i = order_at(order, place);
		struct call_node node = tree->nodes[i];
		uint32_t *next = node.parent == TRACE_NONE ? &next_top : &next_child[node.parent];
		if (sizes[i] == 0)
			continue;
		places[i] = *next;
		*next += sizes[i];
		next_child[i] = places[i] + 1;
		node.parent = node.parent == TRACE_NONE ? TRACE_NONE : places[node.parent];
		ordered[places[i]] = node;
	}
	free(tree->nodes);
	tree->nodes = ordered;
	tree->count = next_top;
}

struct call_tree call_tree_of(const struct trace_view *view, size_t max_depth, bool by_thread)
{
	struct call_tree tree = {0};
	struct growing growing = {.view = view, .tree = &tree};
	for (size_t t = 0; t < view->trace->track_count; t++) {
		const struct track *track = &view->trace->tracks[t];
		uint32_t top = TRACE_NONE;
		if (!view->has_track[t] || !track->names)
			continue;
		if (by_thread) {
			AUTO_FREE char *text = track_label(view->trace, track);
			uint32_t label = names_add_string(&tree.labels, text);
			top = child_of(&growing, LABEL_PARENT, label, names_text(&tree.labels, label));
		}
		add_track(&growing, track, top, max_depth);
	}
	map_finish(&growing.children);
	put_in_order(&tree);
	return tree;
}

void call_tree_finish(struct call_tree *tree)
{
	free(tree->nodes);
	names_finish(&tree->labels);
	*tree = (struct call_tree){0};
}
