#include "analyze/compare/pass_matching.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* Two shaders with less in common are different ones, and likewise two passes by their shaders. */
#define MIN_CODE_LIKENESS 0.5
#define MIN_PASS_LIKENESS 0.3
/* Equal code says more than code that is only alike. */
#define EDITED_WEIGHT 0.8

enum {
	SHINGLE_BYTES = 8,
	/* Every so many shingles are kept, chosen by their hash, so that an insertion moves none. */
	SHINGLE_SAMPLING = 4
};

struct candidate {
	size_t left, right;
	double score;
};

struct candidates {
	struct candidate *items;
	size_t count;
};

struct gpu_item *gpu_items_find(const struct gpu_items *items, const char *name)
{
	for (size_t i = 0; i < items->count; i++) {
		if (string_equal(items->items[i].name, name))
			return &items->items[i];
	}
	return NULL;
}

static struct gpu_item *add_row(struct gpu_items *items, const struct table *table, size_t row, size_t run)
{
	struct gpu_item *item = gpu_items_find(items, ranking_name(table, row));
	if (!item) {
		item = ARRAY_APPEND(items->items, items->count);
		item->name = string_copy(ranking_name(table, row));
	}
	item->ns[run] = ranking_figure(table, row, "gpu_per_frame_ns");
	item->calls += fmax(ranking_figure(table, row, "draws_per_frame"), 0) +
	               fmax(ranking_figure(table, row, "dispatches_per_frame"), 0);
	return item;
}

static void add_paths(struct gpu_item *shader, const char *files, const char *folder)
{
	for (const char *rest = files; rest && *rest; rest += strspn(rest, " ")) {
		AUTO_FREE char *file = string_copy_part(rest, strcspn(rest, " "));
		rest += strlen(file);
		/* An agent's tables are not trusted to lead out of the folder. */
		if (!strstr(file, ".."))
			strings_add_owned(&shader->paths, path_join(folder, file));
	}
}

void gpu_side_add_run(struct gpu_side *side, const struct rankings *rankings, const char *folder)
{
	const struct table *passes = &rankings->tables[RANKING_PASSES];
	const struct table *shaders = &rankings->tables[RANKING_SHADERS];
	const struct table *uses = &rankings->tables[RANKING_PASS_SHADERS];
	for (size_t row = 0; row < table_row_count(passes); row++) {
		struct gpu_item *pass = add_row(&side->passes, passes, row, side->runs);
		pass->is_compute = string_equal(ranking_text(passes, row, "kind"), "compute");
		pass->order = ranking_figure(passes, row, "order");
		string_replace(&pass->target, ranking_text(passes, row, "target"));
	}
	for (size_t row = 0; row < table_row_count(shaders); row++) {
		struct gpu_item *shader = add_row(&side->shaders, shaders, row, side->runs);
		if (shader->pass)
			continue;
		shader->pass = string_copy(ranking_text(shaders, row, "pass"));
		shader->hashes = string_copy(ranking_text(shaders, row, "hash"));
		add_paths(shader, ranking_text(shaders, row, "files"), folder);
	}
	for (size_t row = 0; row < table_row_count(uses); row++) {
		struct gpu_item *pass = gpu_items_find(&side->passes, ranking_text(uses, row, "pass"));
		if (pass && !strings_contain(&pass->shaders, ranking_name(uses, row)))
			strings_add(&pass->shaders, ranking_name(uses, row));
	}
	side->runs++;
}

void gpu_item_add_code(struct gpu_item *shader, const char *bytes, size_t length)
{
	for (size_t i = 0; i + SHINGLE_BYTES <= length; i++) {
		uint64_t hash = hash_bytes(bytes + i, SHINGLE_BYTES);
		if (hash_mix(hash) % SHINGLE_SAMPLING == 0)
			map_number(&shader->shingles, hash);
	}
}

/* The share of their shingles that both have. */
static double likeness_of_code(const struct gpu_item *left, const struct gpu_item *right)
{
	size_t shared = 0;
	for (size_t i = 0; i < left->shingles.capacity; i++) {
		const struct map_entry *entry = &left->shingles.entries[i];
		shared += entry->is_used && map_get(&right->shingles, entry->key) != MAP_ABSENT;
	}
	return shared ? (double)shared / (double)(left->shingles.count + right->shingles.count - shared) : 0;
}

static int compare_candidates(const void *a, const void *b)
{
	double left = ((const struct candidate *)a)->score;
	double right = ((const struct candidate *)b)->score;
	return (left < right) - (left > right);
}

/* Takes the best first. Empties the candidates. */
static void match_best(struct candidates *candidates, struct gpu_items *left, struct gpu_items *right)
{
	if (candidates->count > 0)
		qsort(candidates->items, candidates->count, sizeof(*candidates->items), compare_candidates);
	for (size_t i = 0; i < candidates->count; i++) {
		const struct candidate *candidate = &candidates->items[i];
		if (left->items[candidate->left].match != UNMATCHED ||
		    right->items[candidate->right].match != UNMATCHED)
			continue;
		left->items[candidate->left].match = candidate->right;
		right->items[candidate->right].match = candidate->left;
	}
	free(candidates->items);
	*candidates = (struct candidates){0};
}

static void propose(struct candidates *candidates, size_t left, size_t right, double score)
{
	*ARRAY_APPEND(candidates->items, candidates->count) =
		(struct candidate){.left = left, .right = right, .score = score};
}

/* By label, or by code that is the same under another label. */
static void match_same_shaders(struct gpu_items *left, struct gpu_items *right)
{
	struct candidates candidates = {0};
	for (size_t l = 0; l < left->count; l++) {
		for (size_t r = 0; r < right->count; r++) {
			if (string_equal(left->items[l].name, right->items[r].name))
				propose(&candidates, l, r, 2);
			else if (left->items[l].hashes &&
			         string_equal(left->items[l].hashes, right->items[r].hashes))
				propose(&candidates, l, r, 1);
		}
	}
	match_best(&candidates, left, right);
}

struct matching {
	struct gpu_side *left, *right;
	double *likeness; /* of each left shader to each right one */
};

static double *likeness_at(const struct matching *matching, const struct gpu_item *left,
                           const struct gpu_item *right)
{
	size_t row = (size_t)(left - matching->left->shaders.items);
	return &matching->likeness[row * matching->right->shaders.count +
	                           (size_t)(right - matching->right->shaders.items)];
}

static bool is_named_by_hash(const struct gpu_item *shader)
{
	return string_equal(shader->name, shader->hashes);
}

static void compare_shaders(struct matching *matching)
{
	const struct gpu_items *lefts = &matching->left->shaders;
	const struct gpu_items *rights = &matching->right->shaders;
	matching->likeness = memory_zeroed(lefts->count * rights->count, sizeof(*matching->likeness));
	for (size_t l = 0; l < lefts->count; l++) {
		const struct gpu_item *left = &lefts->items[l];
		for (size_t r = 0; r < rights->count; r++) {
			const struct gpu_item *right = &rights->items[r];
			bool are_open = left->match == UNMATCHED && right->match == UNMATCHED;
			if (left->match == r)
				*likeness_at(matching, left, right) = 1;
			else if (are_open && is_named_by_hash(left) && is_named_by_hash(right))
				*likeness_at(matching, left, right) =
					likeness_of_code(left, right) * EDITED_WEIGHT;
		}
	}
}

static double likeness_of_passes(const struct matching *matching, const struct gpu_item *left,
                                 const struct gpu_item *right)
{
	double sum = 0;
	for (size_t l = 0; l < left->shaders.count; l++) {
		const struct gpu_item *shader =
			gpu_items_find(&matching->left->shaders, left->shaders.items[l]);
		double best = 0;
		for (size_t r = 0; shader && r < right->shaders.count; r++) {
			const struct gpu_item *other =
				gpu_items_find(&matching->right->shaders, right->shaders.items[r]);
			if (other)
				best = fmax(best, *likeness_at(matching, shader, other));
		}
		sum += best >= MIN_CODE_LIKENESS * EDITED_WEIGHT ? best : 0;
	}
	return sum > 0 ? sum / (double)MAX(left->shaders.count, right->shaders.count) : 0;
}

static bool is_numbered(const struct gpu_item *pass)
{
	const char *sign = strrchr(pass->name, '#');
	return sign && isdigit((unsigned char)sign[1]);
}

/* A label counts most, then the shaders, then the target, the number and the place in the frame. */
static void match_passes(const struct matching *matching)
{
	struct gpu_items *lefts = &matching->left->passes;
	struct gpu_items *rights = &matching->right->passes;
	struct candidates candidates = {0};
	for (size_t l = 0; l < lefts->count; l++) {
		for (size_t r = 0; r < rights->count; r++) {
			const struct gpu_item *left = &lefts->items[l];
			const struct gpu_item *right = &rights->items[r];
			bool has_same_name = string_equal(left->name, right->name);
			bool are_labelled = !is_numbered(left) && !is_numbered(right);
			double likeness = likeness_of_passes(matching, left, right);
			if (left->is_compute != right->is_compute)
				continue;
			if (!has_same_name && likeness < (are_labelled ? 1 : MIN_PASS_LIKENESS))
				continue;
			double score = 4 * likeness + string_equal(left->target, right->target);
			if (has_same_name)
				score += are_labelled ? 8 : 0.02;
			propose(&candidates, l, r, score - 1e-4 * fmax(fabs(left->order - right->order), 0));
		}
	}
	match_best(&candidates, lefts, rights);
}

static size_t count_unmatched(const struct gpu_item *pass, const struct gpu_items *shaders)
{
	size_t count = 0;
	for (size_t i = 0; i < pass->shaders.count; i++) {
		const struct gpu_item *shader = gpu_items_find(shaders, pass->shaders.items[i]);
		count += shader && shader->match == UNMATCHED;
	}
	return count;
}

/* In one pass, a shader that took another's place is an edit of it if it is alike, or if there is no other.
 */
static void propose_edits(const struct matching *matching, const struct gpu_item *before,
                          const struct gpu_item *after, struct candidates *candidates)
{
	const struct gpu_items *lefts = &matching->left->shaders;
	const struct gpu_items *rights = &matching->right->shaders;
	bool is_only_one = count_unmatched(before, lefts) == 1 && count_unmatched(after, rights) == 1;
	for (size_t l = 0; l < before->shaders.count; l++) {
		for (size_t r = 0; r < after->shaders.count; r++) {
			const struct gpu_item *left = gpu_items_find(lefts, before->shaders.items[l]);
			const struct gpu_item *right = gpu_items_find(rights, after->shaders.items[r]);
			if (!left || !right || !is_named_by_hash(left) || !is_named_by_hash(right))
				continue;
			double likeness = *likeness_at(matching, left, right);
			if (is_only_one || likeness >= MIN_CODE_LIKENESS * EDITED_WEIGHT)
				propose(candidates, (size_t)(left - lefts->items),
				        (size_t)(right - rights->items), likeness);
		}
	}
}

static void forget_matches(struct gpu_side *side)
{
	for (size_t i = 0; i < side->passes.count; i++)
		side->passes.items[i].match = UNMATCHED;
	for (size_t i = 0; i < side->shaders.count; i++)
		side->shaders.items[i].match = UNMATCHED;
}

void gpu_sides_match(struct gpu_side *baseline, struct gpu_side *other)
{
	struct matching matching = {.left = baseline, .right = other};
	struct candidates edits = {0};
	forget_matches(baseline);
	forget_matches(other);
	match_same_shaders(&baseline->shaders, &other->shaders);
	compare_shaders(&matching);
	match_passes(&matching);
	for (size_t i = 0; i < baseline->passes.count; i++) {
		const struct gpu_item *pass = &baseline->passes.items[i];
		if (pass->match != UNMATCHED)
			propose_edits(&matching, pass, &other->passes.items[pass->match], &edits);
	}
	match_best(&edits, &baseline->shaders, &other->shaders);
	free(matching.likeness);
}

static void finish_items(struct gpu_items *items)
{
	for (size_t i = 0; i < items->count; i++) {
		struct gpu_item *item = &items->items[i];
		free(item->name);
		free(item->target);
		free(item->hashes);
		free(item->pass);
		strings_finish(&item->shaders);
		strings_finish(&item->paths);
		map_finish(&item->shingles);
	}
	free(items->items);
}

void gpu_side_finish(struct gpu_side *side)
{
	finish_items(&side->passes);
	finish_items(&side->shaders);
}
