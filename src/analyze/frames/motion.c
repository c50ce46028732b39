#include "analyze/frames/motion.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* A smaller change, in levels out of 255, does not count: rounding alone can bend a fade. */
#define MIN_CHANGE 4
/* In a fade each pixel keeps going one way, so a tile's change points along its last one. */
#define MAX_ALIGNMENT 0.95
/* A spinner or a progress bar covers less. */
#define MIN_MOVING_SHARE 0.07

enum {
	TILE_CELLS = 4,
	TILES = MOTION_CELLS / TILE_CELLS,
	RECENT_STEPS = 5,
	MIN_MOVING_STEPS = 4,
	MAX_PROBES_A_SIDE = 6,
};

struct picture_view {
	const uint32_t *pixels;
	unsigned width, height, bits;
};

static void average_cell(const struct picture_view *view, unsigned row, unsigned column, float *colour)
{
	unsigned left = column * view->width / MOTION_CELLS;
	unsigned top = row * view->height / MOTION_CELLS;
	unsigned right = MAX((column + 1) * view->width / MOTION_CELLS, left + 1);
	unsigned bottom = MAX((row + 1) * view->height / MOTION_CELLS, top + 1);
	unsigned sums[3] = {0};
	unsigned count = 0;
	for (unsigned y = top; y < bottom; y += 1 + (bottom - top) / MAX_PROBES_A_SIDE) {
		for (unsigned x = left; x < right; x += 1 + (right - left) / MAX_PROBES_A_SIDE, count++) {
			for (unsigned channel = 0; channel < 3; channel++)
				sums[channel] += view->pixels[(size_t)y * view->width + x] >>
				                         ((channel + 1) * view->bits - 8) &
				                 0xff;
		}
	}
	for (unsigned channel = 0; channel < 3; channel++)
		colour[channel] = (float)sums[channel] / (float)count;
}

static bool tile_moves(struct motion *motion, const struct picture_view *view, unsigned tile)
{
	double along = 0;
	double squares = 0;
	double earlier_squares = 0;
	double largest = 0;
	double earlier_largest = 0;
	for (unsigned cell = 0; cell < TILE_CELLS * TILE_CELLS; cell++) {
		unsigned row = tile / TILES * TILE_CELLS + cell / TILE_CELLS;
		unsigned column = tile % TILES * TILE_CELLS + cell % TILE_CELLS;
		float colour[3];
		average_cell(view, row, column, colour);
		for (unsigned channel = 0; channel < 3; channel++) {
			double change =
				motion->steps ? colour[channel] - motion->colours[row][column][channel] : 0;
			double earlier = motion->changes[row][column][channel];
			along += change * earlier;
			squares += change * change;
			earlier_squares += earlier * earlier;
			largest = fmax(largest, fabs(change));
			earlier_largest = fmax(earlier_largest, fabs(earlier));
			motion->changes[row][column][channel] = (float)change;
		}
		memcpy(motion->colours[row][column], colour, sizeof(colour));
	}
	return fmin(largest, earlier_largest) >= MIN_CHANGE &&
	       along < MAX_ALIGNMENT * sqrt(squares * earlier_squares);
}

/*
 * The picture is animating if enough tiles moved in this step and in most of the recent ones. A tile moves if
 * it changes twice in a row, in different directions. That accepts a moving scene. It rejects a still
 * picture, a fade (one direction), a spinner or progress bar (few tiles), and a single cut (one step).
 */
bool motion_add(struct motion *motion, const uint32_t *pixels, unsigned width, unsigned height, unsigned bits)
{
	struct picture_view view = {.pixels = pixels, .width = width, .height = height, .bits = bits};
	unsigned moving = 0;
	for (unsigned tile = 0; tile < TILES * TILES; tile++)
		moving += tile_moves(motion, &view, tile);
	motion->steps++;
	motion->history = motion->history << 1 | (moving >= MIN_MOVING_SHARE * TILES * TILES);
	bool moves_now = motion->history & 1;
	int moving_steps = __builtin_popcount(motion->history & ((1U << RECENT_STEPS) - 1));
	return moves_now && moving_steps >= MIN_MOVING_STEPS;
}
