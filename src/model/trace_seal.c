/* Turns events in file order into sorted, nested slices. */
#include <stdlib.h>

#include "base/long_array.h"
#include "base/memory.h"
#include "base/order.h"
#include "model/trace.h"

struct open_slice {
	uint32_t index;
	uint32_t namesake; /* the place, from 1, of the next open one below with this name */
};

struct sealer {
	struct trace *trace;
	struct open_slice *stack;
	size_t depth, capacity;
	uint32_t *top_by_name; /* places from 1, so that a named end never searches */
};

static uint32_t group_in(const uint32_t *groups, size_t index)
{
	return groups ? groups[index] : 0;
}

static bool starts_earlier(const void *data, uint32_t a, uint32_t b)
{
	const struct track *track = data;
	if (group_in(track->parents, a) != group_in(track->parents, b))
		return track->parents[a] < track->parents[b];
	return track->start_ns[a] < track->start_ns[b];
}

static bool ends_earlier(const void *data, uint32_t a, uint32_t b)
{
	const struct track *track = data;
	if (group_in(track->end_groups, a) != group_in(track->end_groups, b))
		return track->end_groups[a] < track->end_groups[b];
	return track->ends[a].time_ns < track->ends[b].time_ns;
}

static bool is_further_out(const void *data, uint32_t a, uint32_t b)
{
	const struct track *track = data;
	if (track->start_ns[a] != track->start_ns[b] ||
	    group_in(track->parents, a) != group_in(track->parents, b))
		return starts_earlier(data, a, b);
	return slice_end_ns(track, a) > slice_end_ns(track, b);
}

static void push(struct sealer *sealer, struct open_slice slice)
{
	if (sealer->depth == sealer->capacity) {
		sealer->capacity = MAX(sealer->capacity * 2, 64);
		sealer->stack = memory_resize(sealer->stack, sealer->capacity, sizeof(*sealer->stack));
	}
	sealer->stack[sealer->depth++] = slice;
}

static void forget_open(struct sealer *sealer, const struct track *track)
{
	for (; sealer->depth > 0; sealer->depth--)
		sealer->top_by_name[track->names[sealer->stack[sealer->depth - 1].index]] = 0;
}

static void add_end_detail(struct trace *trace, struct track *track, uint32_t slice, size_t end)
{
	struct detail later = trace_detail(trace, &(struct track){.details = track->end_details}, end);
	struct detail detail = trace_detail(trace, track, slice);
	if (later.arguments_length == 0)
		return;
	AUTO_FREE char *both = string_format("%s%s%s", detail.arguments, detail.arguments_length ? "," : "",
	                                     later.arguments);
	detail.arguments = both;
	detail.arguments_length += later.arguments_length + (detail.arguments_length > 0);
	if (!track->details)
		track->details = long_array_create(track->count, sizeof(*track->details));
	track->details[slice] = trace_add_detail(trace, &detail);
}

/* As Perfetto has it: an end closes the innermost open slice of its name, or if it has none, of any. */
static void close_one(struct sealer *sealer, struct track *track, size_t end)
{
	uint32_t name = track->ends[end].name;
	size_t place = name ? sealer->top_by_name[name] : sealer->depth;
	if (place == 0 && sealer->depth > 0 && track->names[sealer->stack[sealer->depth - 1].index] == 0)
		place = sealer->depth;
	if (place == 0) {
		sealer->trace->omissions[OMITTED_UNMATCHED_END]++;
		return;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a place is on the stack */
	struct open_slice open = sealer->stack[place - 1];
	track->duration_ns[open.index] =
		MIN(track->ends[end].time_ns - track->start_ns[open.index], TRACE_LONGEST_NS);
	sealer->top_by_name[track->names[open.index]] = open.namesake;
	while (sealer->depth > 0 &&
	       track->duration_ns[sealer->stack[sealer->depth - 1].index] != SLICE_UNCLOSED)
		sealer->depth--;
	if (track->end_details)
		add_end_detail(sealer->trace, track, open.index, end);
}

static void pair_ends(struct sealer *sealer, struct track *track)
{
	AUTO_ORDER struct order begins = order_find(track->count, starts_earlier, track);
	AUTO_ORDER struct order ends = order_find(track->end_count, ends_earlier, track);
	uint32_t group = 0;
	size_t next = 0;
	for (size_t e = 0; e < track->end_count; e++) {
		uint32_t end = order_at(ends, e);
		if (group_in(track->end_groups, end) != group)
			forget_open(sealer, track);
		group = group_in(track->end_groups, end);
		for (; next < track->count; next++) {
			uint32_t index = order_at(begins, next);
			int64_t lead_ns = track->ends[end].time_ns - track->start_ns[index];
			if (group_in(track->parents, index) < group)
				continue;
			if (group_in(track->parents, index) > group || lead_ns < 0 ||
			    (lead_ns == 0 && index >= track->ends[end].position))
				break;
			if (track->duration_ns[index] != SLICE_UNCLOSED)
				continue;
			push(sealer,
			     (struct open_slice){.index = index,
			                         .namesake = sealer->top_by_name[track->names[index]]});
			sealer->top_by_name[track->names[index]] = (uint32_t)sealer->depth;
		}
		close_one(sealer, track, end);
	}
	forget_open(sealer, track);
}

/* While nesting, `namesake` is the slice whose end bounds this one: itself, unless it is unclosed. */
static int64_t top_end_ns(const struct sealer *sealer, const struct track *track)
{
	return slice_end_ns(track, sealer->stack[sealer->depth - 1].namesake);
}

/* Rounding makes slices overlap a little, so one that sticks out is a child if most of it is inside. */
static void nest(struct sealer *sealer, struct track *track)
{
	uint32_t group = 0;
	if (!track->parents)
		track->parents = long_array_create(track->count, sizeof(*track->parents));
	for (uint32_t i = 0; i < track->count; i++) {
		int64_t start_ns = track->start_ns[i];
		int64_t duration_ns = MAX(track->duration_ns[i], 0);
		bool is_first = i == 0 || track->parents[i] != group;
		bool overlaps = false;
		group = track->parents[i];
		for (sealer->depth = is_first ? 0 : sealer->depth; sealer->depth > 0; sealer->depth--) {
			int64_t end_ns = top_end_ns(sealer, track);
			overlaps = overlaps || (end_ns > start_ns && end_ns < start_ns + duration_ns);
			if (end_ns > start_ns + duration_ns / 2)
				break;
		}
		sealer->trace->omissions[DOUBTED_OVERLAP] += overlaps;
		const struct open_slice *top = sealer->depth ? &sealer->stack[sealer->depth - 1] : NULL;
		if (is_first)
			track->parents[i] = SLICE_FIRST;
		else if (top)
			track->parents[i] = top->index;
		else
			track->parents[i] = SLICE_ROOT;
		if (track->duration_ns[i] == SLICE_UNCLOSED)
			push(sealer, (struct open_slice){.index = i, .namesake = top ? top->namesake : i});
		else if (duration_ns > 0)
			push(sealer, (struct open_slice){.index = i, .namesake = i});
	}
	sealer->depth = 0;
}

static void seal_track(struct sealer *sealer, struct track *track)
{
	if (track->end_count > 0)
		pair_ends(sealer, track);
	long_array_destroy(track->ends);
	long_array_destroy(track->end_groups);
	long_array_destroy(track->end_details);
	track->ends = NULL;
	track->end_groups = track->end_details = NULL;
	track->end_count = 0;
	AUTO_ORDER struct order order = order_find(
		track->count, track->kind == TRACK_COUNTER ? starts_earlier : is_further_out, track);
	order_apply(order, track->count, track->start_ns, sizeof(int64_t));
	order_apply(order, track->count, track->values, sizeof(double));
	order_apply(order, track->count, track->duration_ns, sizeof(int64_t));
	order_apply(order, track->count, track->names, sizeof(uint32_t));
	order_apply(order, track->count, track->parents, sizeof(uint32_t));
	order_apply(order, track->count, track->details, sizeof(uint32_t));
	if (track->kind != TRACK_COUNTER)
		nest(sealer, track);
	track->is_sealed = true;
}

void trace_seal(struct trace *trace)
{
	struct sealer sealer = {.trace = trace,
	                        .top_by_name = memory_zeroed(names_count(&trace->names), sizeof(uint32_t))};
	int64_t first_ns = INT64_MAX;
	int64_t last_ns = INT64_MIN;
	for (size_t t = 0; t < trace->track_count; t++) {
		struct track *track = &trace->tracks[t];
		if (!track->is_sealed)
			seal_track(&sealer, track);
		for (size_t i = 0; i < track->count; i++) {
			first_ns = MIN(first_ns, track->start_ns[i]);
			last_ns = MAX(last_ns, track->start_ns[i] +
			                               (track->values ? 0 : MAX(track->duration_ns[i], 0)));
		}
	}
	trace->start_ns = first_ns <= last_ns ? first_ns : 0;
	trace->end_ns = first_ns <= last_ns ? last_ns : 0;
	free(sealer.stack);
	free(sealer.top_by_name);
}
