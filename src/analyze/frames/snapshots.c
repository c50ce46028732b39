#include "analyze/frames/snapshots.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/search.h"
#include "base/units.h"
#include "stats/summary.h"

/* Mean differences of all channels, as shares of full scale. A moving camera makes about 0.05 in a fifth of a
 * second. */
#define CUT_DIFFERENCE 0.12
#define ALIKE_DIFFERENCE 0.06
/* A cut stands out by this factor from the steps around it, so that a flickering scene has none. */
#define CUT_FACTOR 3
#define CALM_FACTOR 2
#define OWN_MOTION_FACTOR 1.25
#define MAX_CUT_GAP_NS (500 * MILLISECOND_NS)
/* A spinner, a clock or a frame counter covers less of the picture. */
#define MOVING_SHARE 0.01
/* Captures that are nearer than this may be alike by chance. */
#define MIN_STILL_NS (300 * MILLISECOND_NS)

enum {
	THUMBNAIL_SIDE = 192,
	MAX_PROBES_A_SIDE = 3,
	CHANGED_LEVELS = 6, /* of 255 */
	CUT_NEIGHBOURS = 5,
	MIN_CALM_SNAPSHOTS = 4,
	MAX_LATER_CUTS = 2,
	/* Sums of cells, so that small things that move hardly count towards a cut. */
	COARSE_CELLS = 12,
};

struct pixel_view {
	const uint32_t *pixels;
	unsigned width, bits;
};

static void average_box(struct pixel_view view, struct box box, uint8_t *colour)
{
	unsigned sums[3] = {0};
	unsigned count = 0;
	for (unsigned y = box.y; y < box.y + box.height; y += 1 + box.height / (MAX_PROBES_A_SIDE + 1)) {
		for (unsigned x = box.x; x < box.x + box.width;
		     x += 1 + box.width / (MAX_PROBES_A_SIDE + 1)) {
			uint32_t pixel = view.pixels[(size_t)y * view.width + x];
			for (unsigned channel = 0; channel < 3; channel++)
				sums[channel] += pixel >> ((3 - channel) * view.bits - 8) & UINT8_MAX;
			count++;
		}
	}
	for (unsigned channel = 0; channel < 3; channel++)
		colour[channel] = (uint8_t)(sums[channel] / MAX(count, 1));
	colour[3] = UINT8_MAX;
}

struct image snapshot_shrink(const uint32_t *pixels, unsigned width, unsigned height, unsigned bits)
{
	unsigned longer = MAX(MAX(width, height), THUMBNAIL_SIDE);
	struct pixel_view view = {.pixels = pixels, .width = width, .bits = bits};
	struct image image = {.width = MAX(width * THUMBNAIL_SIDE / longer, 1),
	                      .height = MAX(height * THUMBNAIL_SIDE / longer, 1)};
	image.bytes = memory_zeroed(image_pixels(&image), 4);
	for (unsigned y = 0; y < image.height; y++) {
		for (unsigned x = 0; x < image.width; x++) {
			struct box box = {.x = x * width / image.width, .y = y * height / image.height};
			box.width = (x + 1) * width / image.width - box.x;
			box.height = (y + 1) * height / image.height - box.y;
			average_box(view, box, image.bytes + ((size_t)y * image.width + x) * 4);
		}
	}
	return image;
}

static bool have_one_size(const struct image *a, const struct image *b)
{
	return a->width == b->width && a->height == b->height;
}

static double coarse_difference(const struct image *a, const struct image *b)
{
	long cells[COARSE_CELLS][COARSE_CELLS][3] = {0};
	double total = 0;
	if (!have_one_size(a, b))
		return 1;
	for (size_t y = 0; y < a->height; y++) {
		for (size_t x = 0; x < a->width; x++) {
			long *cell = cells[y * COARSE_CELLS / a->height][x * COARSE_CELLS / a->width];
			size_t place = (y * a->width + x) * 4;
			for (size_t channel = 0; channel < 3; channel++)
				cell[channel] += a->bytes[place + channel] - b->bytes[place + channel];
		}
	}
	for (size_t i = 0; i < (size_t)COARSE_CELLS * COARSE_CELLS; i++) {
		for (size_t channel = 0; channel < 3; channel++)
			total += (double)labs(cells[i / COARSE_CELLS][i % COARSE_CELLS][channel]);
	}
	return total / ((double)image_pixels(a) * 3 * UINT8_MAX);
}

void snapshots_add(struct snapshots *snapshots, struct snapshot snapshot)
{
	if (snapshots->count > 0)
		snapshot.difference =
			coarse_difference(&snapshots->items[snapshots->count - 1].image, &snapshot.image);
	*ARRAY_APPEND(snapshots->items, snapshots->count) = snapshot;
}

static double median_difference(const struct snapshots *snapshots, size_t first, size_t end)
{
	double differences[CUT_NEIGHBOURS];
	for (size_t i = first; i < end; i++)
		differences[i - first] = snapshots->items[i].difference;
	return summary_select(differences, end - first, 500);
}

/* Whether every difference in that range is well below the cut's. In a flickering picture, a few are by
 * chance. */
static bool is_calm_beside(const struct snapshots *snapshots, size_t first, size_t end, double cut)
{
	if (end - first < MIN_CALM_SNAPSHOTS)
		return false;
	for (size_t i = first; i < end; i++) {
		if (snapshots->items[i].difference * CALM_FACTOR > cut)
			return false;
	}
	return median_difference(snapshots, first, end) * CUT_FACTOR <= cut;
}

/* A picture that keeps jumping as far has not left a splash behind. */
static bool keeps_cutting(const struct snapshots *snapshots, size_t index)
{
	size_t cuts = 0;
	for (size_t i = index + 1; i < snapshots->count; i++)
		cuts += snapshots->items[i].difference * CALM_FACTOR > snapshots->items[index].difference;
	return cuts > MAX_LATER_CUTS;
}

/*
 * A cut is a large, lasting difference with a calm picture on at least one side. Each letter is a capture.
 *
 *     A A A A A B B B B B     a cut
 *     A A A A A B C D E F     a cut, if few of the later differences come near its own
 *     A A A A A B A A A A     none: a flash, which comes back
 *     A B A C B A C B A C     none: flicker
 */
bool snapshots_cut_before(const struct snapshots *snapshots, size_t index)
{
	const struct snapshot *snapshot = &snapshots->items[index];
	if (index < 2 || index + 2 >= snapshots->count)
		return false;
	bool is_sudden = snapshot->time_ns - snapshot[-1].time_ns <= MAX_CUT_GAP_NS;
	if (snapshot->difference < CUT_DIFFERENCE || !is_sudden || keeps_cutting(snapshots, index))
		return false;
	size_t first = index - MIN(index - 1, CUT_NEIGHBOURS);
	size_t end = MIN(index + 1 + CUT_NEIGHBOURS, snapshots->count);
	double before = median_difference(snapshots, first, index);
	double after = median_difference(snapshots, index + 1, end);
	/* One side is enough, because a calm splash may be followed by wild play. */
	bool has_calm_side = is_calm_beside(snapshots, first, index, snapshot->difference) ||
	                     is_calm_beside(snapshots, index + 1, end, snapshot->difference);
	bool stands_out = snapshot->difference >= fmax(before, after) / CUT_FACTOR;
	if (!has_calm_side || !stands_out)
		return false;
	/* A flash comes back to the picture before it. */
	return coarse_difference(&snapshot[-1].image, &snapshot[2].image) >= CUT_DIFFERENCE &&
	       coarse_difference(&snapshot[-2].image, &snapshot->image) >= CUT_DIFFERENCE;
}

static size_t count_up_to(const struct snapshots *snapshots, int64_t time_ns)
{
	return COUNT_UP_TO(snapshots->items, snapshots->count, time_ns, time_ns);
}

/*
 * The captures around a time are alike if they differ little, or hardly more than the picture's own motion
 * made earlier captures differ over as many steps.
 */
bool snapshots_are_alike_around(const struct snapshots *snapshots, int64_t time_ns)
{
	size_t after = count_up_to(snapshots, time_ns);
	if (after == 0 || after == snapshots->count)
		return false;
	/* Take one more to each side, as a capture can show a frame that is a little older than itself. */
	const struct snapshot *earlier = &snapshots->items[after - MIN(after, 2)];
	const struct snapshot *later = &snapshots->items[MIN(after + 1, snapshots->count - 1)];
	double difference = coarse_difference(&earlier->image, &later->image);
	if (difference < ALIKE_DIFFERENCE)
		return true;
	/* A picture that moves much differs as much from itself, over the same time, before the step. */
	ptrdiff_t gap = later - earlier;
	for (const struct snapshot *own = earlier;
	     own - snapshots->items >= gap && earlier - own < CUT_NEIGHBOURS; own--) {
		if (coarse_difference(&own[-gap].image, &own->image) * OWN_MOTION_FACTOR >= difference)
			return true;
	}
	return false;
}

static bool has_moved(const struct image *a, const struct image *b)
{
	size_t changed = 0;
	if (!have_one_size(a, b))
		return true;
	for (size_t place = 0; place < image_pixels(a) * 4; place += 4) {
		int largest = 0;
		for (size_t channel = 0; channel < 3; channel++)
			largest = MAX(largest, abs(a->bytes[place + channel] - b->bytes[place + channel]));
		changed += largest >= CHANGED_LEVELS;
	}
	return (double)changed >= MOVING_SHARE * (double)image_pixels(a);
}

enum picture_state snapshots_state(const struct snapshots *snapshots, struct period period,
                                   int64_t duration_ns)
{
	size_t first = count_up_to(snapshots, period.from_ns);
	size_t end = count_up_to(snapshots, period.to_ns);
	/* The first may still show what came before. */
	if (first + 3 < end)
		first++;
	for (size_t i = first + 1; i < end; i++) {
		if (has_moved(&snapshots->items[first].image, &snapshots->items[i].image))
			return PICTURE_MOVING;
	}
	int64_t span_ns =
		first < end ? snapshots->items[end - 1].time_ns - snapshots->items[first].time_ns : 0;
	return span_ns >= MAX(MIN_STILL_NS, duration_ns / 2) ? PICTURE_STILL : PICTURE_UNKNOWN;
}

const struct snapshot *snapshots_typical(const struct snapshots *snapshots, struct period period)
{
	size_t first = count_up_to(snapshots, period.from_ns);
	size_t end = count_up_to(snapshots, period.to_ns);
	return first < end ? &snapshots->items[(first + end) / 2] : NULL;
}

void snapshots_finish(struct snapshots *snapshots)
{
	for (size_t i = 0; i < snapshots->count; i++)
		image_finish(&snapshots->items[i].image);
	free(snapshots->items);
	*snapshots = (struct snapshots){0};
}
