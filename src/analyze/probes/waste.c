#include "analyze/probes/waste.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"

#define MIN_OVERDRAW 3.0
/* The scene has changed if its vertices have, by this factor. */
#define MIN_SCENE_CHANGE 1.2
#define MIN_SAVED_SHARE 0.25

enum {
	MIN_FIXED_WORKGROUPS = 16,
	MIN_FIXED_FRAMES = 5,
	MIN_SAVED_BINDS = 4,
	MAX_NAMED_DRAWS = 3
};

/* The works of one pass, which follow one another. */
struct work_range {
	uint32_t pass;
	size_t first, end;
};

static struct waste *add_waste(struct inspection *inspection, enum waste_kind kind, struct work_range range,
                               uint64_t count, char *message)
{
	struct waste *waste = ARRAY_APPEND(inspection->wastes, inspection->waste_count);
	*waste = (struct waste){.kind = kind,
	                        .pass = range.pass,
	                        .message = message,
	                        .first = range.first + 1,
	                        .last = range.end,
	                        .count = count,
	                        .binds_saved = NAN};
	return waste;
}

/* A draw that fails its tests may still write stencil, and one that is not rasterised is there for its
 * vertices. */
static bool reaches_no_pixel(const struct inspection *inspection, const struct inspected_work *work)
{
	return work->sampled == SAMPLED_NONE &&
	       !inspection_list_has(inspection, work->state, "stencil-test") &&
	       !inspection_list_has(inspection, work->state, "rasterizer-discard");
}

static void find_lost_draws(struct inspection *inspection, struct work_range range)
{
	struct work_range lost = {.pass = range.pass};
	struct text named = {0};
	uint64_t count = 0;
	double vertices = 0;
	for (size_t i = range.first; i < range.end; i++) {
		const struct inspected_work *work = &inspection->works[i];
		if (!reaches_no_pixel(inspection, work))
			continue;
		if (count++ == 0)
			lost.first = i;
		lost.end = i + 1;
		vertices += work->elements * work->instances;
		if (count <= MAX_NAMED_DRAWS)
			text_printf(&named, "%s%zu (%s%sshader %s)", count > 1 ? ", " : "", i + 1,
			            inspection_text(inspection, work->label), work->label ? ", " : "",
			            inspection_text(inspection, work->shader));
	}
	AUTO_FREE char *size =
		isnan(vertices) ? string_copy("") : string_format(", with %.0f vertices,", vertices);
	if (count > 0)
		add_waste(inspection, WASTE_NO_PIXEL, lost, count,
		          string_format("%s%s %s no pixel, being off the screen, hidden or culled: %s%s.",
		                        format_count(count, "draw").text, size,
		                        count == 1 ? "reaches" : "reach", text_string(&named),
		                        count > MAX_NAMED_DRAWS ? " and others" : ""));
	text_finish(&named);
}

static void find_overdraw(struct inspection *inspection, struct work_range range)
{
	const struct inspected_pass *pass = &inspection->passes[range.pass];
	size_t largest = range.first;
	if (!(pass->overdraw >= MIN_OVERDRAW))
		return;
	for (size_t i = range.first; i < range.end; i++) {
		if (inspection->works[i].samples > inspection->works[largest].samples)
			largest = i;
	}
	add_waste(
		inspection, WASTE_OVERDRAW, range, pass->draws,
		string_format(
			"Each pixel is written %.1f times on average. Draw %zu (shader %s) writes most: %s.",
			pass->overdraw, largest + 1,
			inspection_text(inspection, inspection->works[largest].shader),
			format_percent(inspection->works[largest].samples / pass->samples).text));
}

/* A grid of two dimensions is sized by an image, and has no reason to follow the scene. */
static bool has_rows(const struct inspection *inspection, const struct inspected_work *work)
{
	static const char *const names[] = {"\nnum_groups_y=", "\ngroupCountY=", "\nworkgroupCountY="};
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		const char *found = strstr(inspection_text(inspection, work->arguments), names[i]);
		if (found)
			return strtod(found + strlen(names[i]), NULL) > 1;
	}
	return false;
}

static void find_fixed_dispatch(struct inspection *inspection, const struct dispatch_history *history)
{
	bool is_fixed = history->frames >= MIN_FIXED_FRAMES &&
	                history->min_workgroups == history->max_workgroups &&
	                history->min_workgroups >= MIN_FIXED_WORKGROUPS;
	if (!is_fixed || !(history->max_vertices > history->min_vertices * MIN_SCENE_CHANGE))
		return;
	for (size_t i = 0; i < inspection->work_count; i++) {
		const struct inspected_work *work = &inspection->works[i];
		if (!work->is_dispatch ||
		    !string_equal(inspection_text(inspection, work->shader), history->shader))
			continue;
		if (!string_starts_with(history->pass, inspection->passes[work->pass].name) ||
		    has_rows(inspection, work))
			continue;
		add_waste(inspection, WASTE_FIXED_DISPATCH,
		          (struct work_range){.pass = work->pass, .first = i, .end = i + 1}, 1,
		          string_format(
				  "The shader %s is dispatched with %.0f workgroups in each of %" PRIu64
				  " frames, while the scene went from %.0f to %.0f vertices. If it works on "
				  "the scene, size it by that.",
				  history->shader, history->min_workgroups, history->frames,
				  history->min_vertices, history->max_vertices));
		return;
	}
}

struct state {
	uint32_t shader, textures, buffers;
};

static int compare_states(const void *a, const void *b)
{
	const struct state *left = a;
	const struct state *right = b;
	if (left->shader != right->shader)
		return left->shader < right->shader ? -1 : 1;
	if (left->textures != right->textures)
		return left->textures < right->textures ? -1 : 1;
	return (left->buffers > right->buffers) - (left->buffers < right->buffers);
}

/* The items of a list that the earlier list does not have in the same place. */
static uint64_t count_new_items(const struct inspection *inspection, uint32_t earlier, uint32_t list)
{
	const char *old = inspection_text(inspection, earlier);
	uint64_t count = 0;
	for (const char *line = inspection_text(inspection, list); list != earlier && *line;) {
		size_t length = strcspn(line, "\n");
		size_t old_length = strcspn(old, "\n");
		count += length != old_length || strncmp(line, old, length) != 0;
		line += length + (line[length] == '\n');
		old += old_length + (old[old_length] == '\n');
	}
	return count;
}

struct binding_cost {
	uint64_t binds, batches;
};

static struct binding_cost count_binds(const struct inspection *inspection, const struct state *states,
                                       size_t count)
{
	struct binding_cost cost = {0};
	for (size_t i = 0; i < count; i++) {
		struct state last = i > 0 ? states[i - 1] : (struct state){0};
		cost.batches += i == 0 || compare_states(&last, &states[i]) != 0;
		cost.binds += last.shader != states[i].shader;
		cost.binds += count_new_items(inspection, last.textures, states[i].textures);
		cost.binds += count_new_items(inspection, last.buffers, states[i].buffers);
	}
	return cost;
}

static bool depends_on_order(const struct inspection *inspection, const struct inspected_work *work)
{
	return inspection_list_has(inspection, work->state, "blend") ||
	       inspection_list_has(inspection, work->state, "stencil-test") ||
	       !inspection_list_has(inspection, work->state, "depth-test");
}

static void judge_run(struct inspection *inspection, struct work_range run)
{
	size_t count = run.end - run.first;
	AUTO_FREE struct state *states = memory_zeroed(count, sizeof(*states));
	for (size_t i = 0; i < count; i++) {
		const struct inspected_work *work = &inspection->works[run.first + i];
		states[i] = (struct state){
			.shader = work->shader, .textures = work->textures, .buffers = work->buffers};
	}
	struct binding_cost now = count_binds(inspection, states, count);
	qsort(states, count, sizeof(*states), compare_states);
	struct binding_cost sorted = count_binds(inspection, states, count);
	double saved = (double)now.binds - (double)sorted.binds;
	if (saved < MIN_SAVED_BINDS || saved < (double)now.binds * MIN_SAVED_SHARE)
		return;
	char *message = string_format("Draws %zu to %zu change their shader, textures or buffers %" PRIu64
	                              " times. Sorted by those, they would "
	                              "form %" PRIu64 " %s, and save %.0f of %" PRIu64 " binds.%s",
	                              run.first + 1, run.end, now.batches - 1, sorted.batches,
	                              sorted.batches == 1 ? "batch" : "batches", saved, now.binds,
	                              depends_on_order(inspection, &inspection->works[run.first])
	                                      ? " They blend, use stencil or have no depth test, so those "
	                                        "that overlap must keep their order."
	                                      : "");
	add_waste(inspection, WASTE_UNSORTED, run, count, message)->binds_saved = saved;
}

/* Only draws of one kind are sorted among each other: those whose order matters, and those whose order does
 * not. */
static void find_unsorted_runs(struct inspection *inspection, struct work_range range)
{
	struct work_range run = {.pass = range.pass, .first = range.first};
	for (run.end = range.first + 1; run.end <= range.end; run.end++) {
		if (run.end < range.end &&
		    depends_on_order(inspection, &inspection->works[run.end]) ==
		            depends_on_order(inspection, &inspection->works[run.first]))
			continue;
		judge_run(inspection, run);
		run.first = run.end;
	}
}

void waste_find(struct inspection *inspection, const struct dispatch_history *histories, size_t history_count)
{
	for (size_t i = 0; i < history_count; i++)
		find_fixed_dispatch(inspection, &histories[i]);
	for (struct work_range range = {0}; range.first < inspection->work_count; range.first = range.end) {
		range.pass = inspection->works[range.first].pass;
		while (range.end < inspection->work_count && inspection->works[range.end].pass == range.pass)
			range.end++;
		if (inspection->passes[range.pass].is_compute)
			continue;
		find_lost_draws(inspection, range);
		find_overdraw(inspection, range);
		find_unsorted_runs(inspection, range);
	}
}
