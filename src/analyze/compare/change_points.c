#include "analyze/compare/change_points.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "stats/random.h"
#include "stats/summary.h"

/* Scores are clamped to this many median absolute deviations (about 3 sigma), to limit a hitch's weight. */
#define LARGEST_SCORE 4.5

enum {
	/* A cut is kept if at most one of the shifts scores as well, which means p <= 0.01. */
	SHIFTS = 199,
	MAX_RIVALS = 1,
	MIN_COLUMNS = 4,
	MAX_LENGTHS = 64,
};

/* Some columns of the table, with each row centred and scaled. */
struct part {
	size_t rows, columns;
	double *scores;  /* 0 where missing */
	double *weights; /* summed over the rows, and over the columns before each */
	double *sums;    /* room for twice the columns, and one more */
	size_t lengths[MAX_LENGTHS];
	double variances[MAX_LENGTHS]; /* of the sum of a stretch of that length, whatever the shifts */
	size_t length_count;
};

struct stretch {
	size_t first, end;
};

static void score_row(const double *values, size_t count, double *scores)
{
	AUTO_FREE double *known = memory_zeroed(count, sizeof(*known));
	size_t used = 0;
	double total = 0;
	for (size_t i = 0; i < count; i++) {
		if (!isnan(values[i]))
			known[used++] = values[i];
	}
	if (used == 0)
		return;
	double median = summary_select(known, used, 500);
	for (size_t i = 0; i < used; i++)
		known[i] = fabs(known[i] - median);
	double scale = fmax(summary_select(known, used, 500), 1e-9);
	for (size_t i = 0; i < count; i++) {
		scores[i] = isnan(values[i])
		                    ? 0
		                    : fmax(fmin((values[i] - median) / scale, LARGEST_SCORE), -LARGEST_SCORE);
		total += scores[i];
	}
	for (size_t i = 0; i < count; i++)
		scores[i] -= isnan(values[i]) ? 0 : total / (double)used;
}

/*
 * Makes running sums of some rows, twice round so that a stretch may wrap. `random` shifts each row, unless
 * it is NULL.
 */
static void sum_rows(struct part *part, size_t first_row, size_t end_row, struct random *random)
{
	size_t count = part->columns;
	memset(part->sums, 0, (count + 1) * sizeof(*part->sums));
	for (size_t row = first_row; row < end_row; row++) {
		const double *scores = part->scores + row * count;
		size_t shift = random ? random_below(random, count) : 0;
		for (size_t i = 0; i < count; i++)
			part->sums[1 + i] += scores[i + shift < count ? i + shift : i + shift - count];
	}
	memcpy(part->sums + 1 + count, part->sums + 1, count * sizeof(*part->sums));
	for (size_t i = 1; i <= 2 * count; i++)
		part->sums[i] += part->sums[i - 1];
}

static void part_init(struct part *part, const struct series_table *table, struct stretch stretch)
{
	size_t count = stretch.end - stretch.first;
	*part = (struct part){
		.rows = table->rows,
		.columns = count,
		.scores = memory_zeroed(table->rows * count, sizeof(double)),
		.weights = memory_zeroed(count + 1, sizeof(double)),
		.sums = memory_zeroed(2 * count + 1, sizeof(double)),
	};
	for (size_t length = 1; length <= count / 2 && part->length_count < MAX_LENGTHS;
	     length += MAX(length / 3, 1))
		part->lengths[part->length_count++] = length;
	for (size_t row = 0; row < table->rows; row++) {
		const double *values = table->values + row * table->columns + stretch.first;
		score_row(values, count, part->scores + row * count);
		sum_rows(part, row, row + 1, NULL);
		for (size_t i = 0; i < count; i++) {
			part->weights[i + 1] += !isnan(values[i]);
			for (size_t l = 0; l < part->length_count; l++)
				part->variances[l] +=
					pow(part->sums[i + part->lengths[l]] - part->sums[i], 2) /
					(double)count;
		}
	}
	for (size_t i = 1; i <= count; i++)
		part->weights[i] += part->weights[i - 1];
}

/* Each length is judged against its own noise, so that slow drift cannot drown a single frame. */
static double best_score(const struct part *part, size_t *middle)
{
	double best = 0;
	for (size_t l = 0; l < part->length_count; l++) {
		for (size_t i = 0; part->variances[l] > 1e-9 && i < part->columns; i++) {
			double sum = part->sums[i + part->lengths[l]] - part->sums[i];
			if (sum * sum > best * part->variances[l]) {
				best = sum * sum / part->variances[l];
				*middle = (i + part->lengths[l] / 2) % part->columns;
			}
		}
	}
	return best;
}

/* The stretch around that column which, given a level of its own, leaves the least squared error. */
static struct stretch fit_stretch(const struct part *part, size_t middle)
{
	struct stretch best = {.first = 0, .end = part->columns};
	double total = part->weights[part->columns];
	double best_gain = 0;
	for (size_t first = 0; first <= middle; first++) {
		for (size_t end = middle + 1; end <= part->columns; end++) {
			double sum = part->sums[end] - part->sums[first];
			double inside = part->weights[end] - part->weights[first];
			if (inside > 0 && inside < total &&
			    sum * sum > best_gain * inside * (total - inside)) {
				best_gain = sum * sum / (inside * (total - inside));
				best = (struct stretch){.first = first, .end = end};
			}
		}
	}
	return best;
}

/* The stretch that stands out of `whole`, or all of it. */
static struct stretch find_inner(const struct series_table *table, struct stretch whole,
                                 struct random *random)
{
	struct part part;
	size_t middle = 0;
	size_t unused = 0;
	size_t rivals = 0;
	part_init(&part, table, whole);
	sum_rows(&part, 0, part.rows, NULL);
	double found = best_score(&part, &middle);
	struct stretch inner = fit_stretch(&part, middle);
	for (size_t i = 0; i < SHIFTS && rivals <= MAX_RIVALS; i++) {
		sum_rows(&part, 0, part.rows, random);
		if (best_score(&part, &unused) >= found * (1 - 1e-9))
			rivals++;
	}
	free(part.scores);
	free(part.weights);
	free(part.sums);
	if (rivals > MAX_RIVALS)
		return whole;
	return (struct stretch){.first = whole.first + inner.first, .end = whole.first + inner.end};
}

static void insert(size_t *cuts, size_t *count, size_t cut)
{
	size_t place = (*count)++;
	for (; place > 0 && cuts[place - 1] > cut; place--)
		cuts[place] = cuts[place - 1];
	cuts[place] = cut;
}

size_t change_points_find(const struct series_table *table, size_t cuts[CHANGE_POINTS_MAX])
{
	struct stretch waiting[2 * CHANGE_POINTS_MAX + 1] = {{.first = 0, .end = table->columns}};
	struct random random = {.state = 1};
	size_t count = 0;
	for (size_t next = 0, end = 1; next < end && count + 2 <= CHANGE_POINTS_MAX; next++) {
		struct stretch whole = waiting[next];
		if (whole.end - whole.first < MIN_COLUMNS)
			continue;
		struct stretch inner = find_inner(table, whole, &random);
		if (inner.first > whole.first) {
			insert(cuts, &count, inner.first);
			waiting[end++] = (struct stretch){.first = whole.first, .end = inner.first};
		}
		if (inner.end < whole.end) {
			insert(cuts, &count, inner.end);
			waiting[end++] = (struct stretch){.first = inner.end, .end = whole.end};
		}
		if (inner.first > whole.first || inner.end < whole.end)
			waiting[end++] = inner;
	}
	return count;
}
