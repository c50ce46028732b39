#include "analyze/compare/history_changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "stats/summary.h"

/* The smallest nine tenths of a normal variable have this root mean square. */
#define TRIMMED_SHARE 0.9
#define TRIMMED_SCALE 0.7893
/* Exact counts have no noise, and still need a scale. */
#define MIN_NOISE 5e-4
/* A value that is this many times the noise away from most of its neighbours is an outlier. */
#define OUTLIER 3.5
/*
 * A slope or a cut must reduce the squared error by this much, in units of the squared noise. A cut's penalty
 * grows with the logarithm of the number of places for it.
 */
#define SLOPE_PENALTY 13.0
#define CUT_PENALTY 11.0
#define CUT_PENALTY_PER_LOG 2.5
/* A jump between two pieces that is smaller than this many standard errors is a bend. */
#define CLEAR_JUMP 4.0
/* A jump must explain this much more than a bend at the place where the two lines cross. */
#define BEND_PENALTY 45.0
/* This multiple of the median square is nearly four standard deviations. */
#define WILD_SQUARE 30

enum {
	SHORTEST_LEVEL = 3,
	SHORTEST_SLOPE = 8,
	NEIGHBOURS = 2,
	SMALLEST_STRETCH = 16,
	MAX_CANDIDATES = 256
};

/* Sums of the scaled values before each place: of themselves, and of each times its place. */
struct sums {
	double *plain, *weighted;
	size_t count;
	double cut_penalty;
};

/* A level, or a line where that explains enough more. */
struct piece {
	double gain; /* in the sum of squares, less the penalty */
	double start, end, slope;
	double end_variance;
};

static double gain_of(const struct sums *sums, size_t from, size_t to, double *slope)
{
	double n = (double)(to - from);
	double sum = sums->plain[to] - sums->plain[from];
	double moment = sums->weighted[to] - sums->weighted[from] - sum * (double)(from + to - 1) / 2;
	double steepness = to - from < SHORTEST_SLOPE ? 0 : 12 * moment / (n * (n * n - 1));
	double excess = steepness * moment - SLOPE_PENALTY;
	*slope = excess > 0 ? steepness : 0;
	return sum * sum / n + MAX(excess, 0);
}

static struct piece piece_of(const struct sums *sums, size_t from, size_t to)
{
	struct piece piece = {0};
	double n = (double)(to - from);
	piece.gain = gain_of(sums, from, to, &piece.slope);
	piece.start = (sums->plain[to] - sums->plain[from]) / n - piece.slope * (n - 1) / 2;
	piece.end = piece.start + piece.slope * (n - 1);
	piece.end_variance = (piece.slope != 0 ? 4 : 1) / n;
	return piece;
}

/* Returns where the second piece would best begin, and sets *gain to what that cut explains. */
static size_t best_cut(const struct sums *sums, size_t from, size_t to, double *gain)
{
	double slope = 0;
	size_t best = from;
	*gain = -INFINITY;
	for (size_t cut = from + SHORTEST_LEVEL; cut + SHORTEST_LEVEL <= to; cut++) {
		double both = gain_of(sums, from, cut, &slope) + gain_of(sums, cut, to, &slope);
		best = both > *gain ? cut : best;
		*gain = MAX(*gain, both);
	}
	*gain -= gain_of(sums, from, to, &slope);
	return best;
}

/*
 * Finds the best cut in stretches of several sizes, so that a short episode shows in a long series too.
 * Returns the number of places, which include both ends.
 */
static size_t find_candidates(const struct sums *sums, size_t *places)
{
	AUTO_FREE bool *is_candidate = memory_zeroed(sums->count, sizeof(*is_candidate));
	size_t found = 0;
	for (size_t size = sums->count, previous = SIZE_MAX; previous > SMALLEST_STRETCH;
	     previous = size, size = MAX(size / 3, SMALLEST_STRETCH)) {
		for (size_t from = 0, to = 0; to < sums->count && found < MAX_CANDIDATES;
		     from += size * 2 / 3) {
			double gain = 0;
			to = MIN(from + size, sums->count);
			size_t cut = best_cut(sums, to - size, to, &gain);
			if (gain > CUT_PENALTY && !is_candidate[cut]) {
				is_candidate[cut] = true;
				found++;
			}
		}
	}
	size_t count = 0;
	for (size_t place = 0; place <= sums->count; place++) {
		if (place == 0 || place == sums->count || is_candidate[place])
			places[count++] = place;
	}
	return count;
}

/*
 * Keeps the set of places that explains most for its penalties, and then moves each to its best between its
 * neighbours.
 */
static size_t choose_cuts(const struct sums *sums, size_t *places, size_t count)
{
	double gains[MAX_CANDIDATES + 2] = {0};
	size_t previous[MAX_CANDIDATES + 2] = {0};
	bool is_kept[MAX_CANDIDATES + 2] = {true};
	double scratch = 0;
	size_t kept = 0;
	for (size_t to = 1; to < count; to++) {
		gains[to] = -INFINITY;
		for (size_t from = 0; from < to && places[from] + SHORTEST_LEVEL <= places[to]; from++) {
			double gain = gains[from] + gain_of(sums, places[from], places[to], &scratch) -
			              sums->cut_penalty;
			previous[to] = gain > gains[to] ? from : previous[to];
			gains[to] = MAX(gains[to], gain);
		}
	}
	for (size_t i = count - 1; i > 0; i = previous[i])
		is_kept[i] = true;
	for (size_t i = 0; i < count; i++) {
		if (is_kept[i])
			places[kept++] = places[i];
	}
	for (size_t i = 1; i + 1 < kept; i++)
		places[i] = best_cut(sums, places[i - 1], places[i + 1], &scratch);
	return kept;
}

/* Estimates the noise from the differences between neighbours, which neither a step nor a creep enlarges. */
static double noise_of(const double *values, size_t count)
{
	if (count < 2)
		return 0;
	AUTO_FREE double *squares = memory_zeroed(count, sizeof(*squares));
	size_t steps = count - 1;
	double sum = 0;
	for (size_t i = 0; i < steps; i++)
		squares[i] = values[i + 1] - values[i];
	double drift = steps >= SMALLEST_STRETCH ? summary_select(squares, steps, 500) : 0;
	for (size_t i = 0; i < steps; i++)
		squares[i] = (squares[i] - drift) * (squares[i] - drift);
	size_t kept = (size_t)((double)steps * TRIMMED_SHARE);
	double limit = summary_select(squares, steps, (unsigned)(kept * 1000 / steps));
	double middle = summary_select(squares, steps, 500);
	limit = middle > 0 ? fmin(limit, middle * WILD_SQUARE) : limit;
	size_t below = 0;
	for (size_t i = 0; i < steps; i++) {
		sum += squares[i] < limit ? squares[i] : 0;
		below += squares[i] < limit;
	}
	/* Few values say little about their own noise, so it is taken to be larger. */
	return sqrt((sum + limit * (double)(MAX(kept, below) - below)) / (double)kept / 2) / TRIMMED_SCALE *
	       (1 + 6 / (double)count);
}

/* Returns the value, or the median around it if it is an outlier. */
static double without_outlier(const double *values, size_t count, size_t index, double noise)
{
	double near[NEIGHBOURS * 2 + 1];
	size_t first = MIN(index - MIN(index, NEIGHBOURS), count - ARRAY_LENGTH(near));
	size_t alike = 0;
	for (size_t i = first; i < first + ARRAY_LENGTH(near); i++)
		alike += fabs(values[i] - values[index]) <= OUTLIER * noise;
	if (alike > NEIGHBOURS)
		return values[index];
	memcpy(near, values + first, sizeof(near));
	return summary_select(near, ARRAY_LENGTH(near), 500);
}

/* This is the state with which pieces are turned into steps and creeps. */
struct reading {
	struct series *series;
	bool is_log;
	double origin, noise, size;  /* what undoes the scaling */
	double min;                  /* the threshold, scaled */
	struct history_change creep; /* so far, scaled; it has no `last` until something moves */
};

static void report(const struct reading *reading, struct history_change history_change)
{
	struct series *series = reading->series;
	double *levels[] = {&history_change.before, &history_change.after};
	if (fabs(history_change.after - history_change.before) < reading->min)
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(levels); i++) {
		double level = reading->origin + *levels[i] * reading->noise;
		if (reading->is_log)
			*levels[i] = exp(level);
		else if (fabs(level) < 1e-9)
			*levels[i] = 0;
		else
			*levels[i] = level * reading->size;
	}
	*ARRAY_APPEND(series->history_changes, series->history_change_count) = history_change;
}

static void end_creep(struct reading *reading)
{
	if (reading->creep.last > 0)
		report(reading, reading->creep);
	reading->creep.last = 0;
}

/* Slopes and small jumps add up for as long as they go one way. */
static void add_drift(struct reading *reading, size_t first, size_t last, double before, double after)
{
	struct history_change *creep = &reading->creep;
	if (after == before)
		return;
	if ((after > before) != (creep->after > creep->before) && fabs(after - before) >= reading->min / 2)
		end_creep(reading);
	if (creep->last == 0)
		*creep = (struct history_change){.first = first, .before = before};
	creep->last = last;
	creep->after = after;
}

/*
 * A jump of at least the threshold is a step if it lies between two levels. Beside a slope, it must also
 * stand out from the errors of both fits, and explain more than a bend would. Everything else adds to a
 * creep.
 */
static void read_pieces(struct reading *reading, const struct sums *sums, const size_t *places, size_t count)
{
	struct piece left = {0};
	for (size_t i = 0; i + 1 < count; i++) {
		struct piece piece = piece_of(sums, places[i], places[i + 1]);
		double jump = fabs(piece.start - left.end - (left.slope + piece.slope) / 2);
		bool is_between_levels = left.slope == 0 && piece.slope == 0;
		bool is_clear = jump >= CLEAR_JUMP * sqrt(left.end_variance + piece.end_variance) &&
		                jump * jump * jump / 3 >= BEND_PENALTY * fabs(piece.slope - left.slope);
		if (i > 0 && jump >= reading->min && (is_between_levels || is_clear)) {
			end_creep(reading);
			report(reading, (struct history_change){.is_step = true,
			                                        .first = places[i] - 1,
			                                        .last = places[i],
			                                        .before = left.end,
			                                        .after = piece.start});
		} else if (i > 0 && piece.slope != 0) {
			piece.start = left.end;
		} else if (i > 0 && reading->creep.last + 1 == places[i]) {
			reading->creep.after = piece.start;
		} else if (i > 0) {
			add_drift(reading, places[i] - 1, places[i], left.end, piece.start);
		}
		add_drift(reading, places[i], places[i + 1] - 1, piece.start, piece.end);
		left = piece;
	}
	end_creep(reading);
}

void history_changes_find(struct series *series, double threshold)
{
	size_t count = series->count;
	struct reading reading = {.series = series, .is_log = true};
	size_t places[MAX_CANDIDATES + 2];
	series->noise = NAN;
	for (size_t i = 0; i < count; i++) {
		reading.is_log = reading.is_log && series->values[i] > 0;
		reading.size += fabs(series->values[i]) / (double)count;
	}
	if (count < 2 * SHORTEST_LEVEL || reading.size == 0)
		return;
	AUTO_FREE double *values = memory_zeroed(3 * (count + 1), sizeof(*values));
	struct sums sums = {
		.plain = values + count,
		.weighted = values + 2 * count + 1,
		.count = count,
		.cut_penalty = CUT_PENALTY + CUT_PENALTY_PER_LOG * log((double)count),
	};
	for (size_t i = 0; i < count; i++)
		values[i] = reading.is_log ? log(series->values[i]) : series->values[i] / reading.size;
	series->noise = noise_of(values, count);
	reading.noise = fmax(series->noise, MIN_NOISE);
	reading.origin = values[0];
	reading.min = fmax(log1p(threshold) * (1 - 1e-9) / reading.noise, 1e-3);
	for (size_t i = 0; i < count; i++) {
		double value = without_outlier(values, count, i, reading.noise);
		double scaled = (value - reading.origin) / reading.noise;
		sums.plain[i + 1] = sums.plain[i] + scaled;
		sums.weighted[i + 1] = sums.weighted[i] + scaled * (double)i;
	}
	size_t candidates = find_candidates(&sums, places);
	size_t kept = choose_cuts(&sums, places, candidates);
	read_pieces(&reading, &sums, places, kept);
}
