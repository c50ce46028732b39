#include "analyze/image/image_shapes.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/image/image_compare.h"
#include "base/memory.h"

enum {
	/* Pixels in cells that touch are one region, so that speckle does not make thousands. */
	CELL_PIXELS = 8,
	MAX_BOXES = 100,
	/* A pixel with this many neighbours of its own colour is inside an area, and not on an edge. */
	FLAT_NEIGHBOURS = 3,
};

/* The places of the up to eight pixels or cells around one. */
struct ring {
	size_t places[8];
	size_t count;
};

static struct ring ring_of(size_t place, size_t width, size_t height)
{
	struct ring ring = {0};
	size_t x = place % width;
	size_t y = place / width;
	for (size_t row = y - (y > 0); row <= y + 1 && row < height; row++) {
		for (size_t column = x - (x > 0); column <= x + 1 && column < width; column++) {
			if (row != y || column != x)
				ring.places[ring.count++] = row * width + column;
		}
	}
	return ring;
}

static bool is_flat(const struct image *image, size_t place)
{
	struct ring ring = ring_of(place, image->width, image->height);
	size_t equal = 0;
	for (size_t i = 0; i < ring.count; i++)
		equal += memcmp(image->bytes + place * 4, image->bytes + ring.places[i] * 4, 4) == 0;
	return equal >= FLAT_NEIGHBOURS;
}

/* Returns the pixel's BT.601 luma over a black background. */
static long brightness(const struct image *image, size_t place)
{
	const uint8_t *pixel = image->bytes + place * 4;
	return (299L * pixel[0] + 587L * pixel[1] + 114L * pixel[2]) * pixel[3];
}

/*
 * After Vyšniauskas (2009): the pixel lies on a slope, at one end of which both images have a flat area. The
 * other image's pixel must lie within the slope too, so that a speck of a new colour is not forgiven.
 */
static bool is_on_edge(const struct image *image, const struct image *other, size_t place)
{
	struct ring ring = ring_of(place, image->width, image->height);
	size_t darkest = place;
	size_t brightest = place;
	for (size_t i = 0; i < ring.count; i++) {
		long value = brightness(image, ring.places[i]);
		darkest = value < brightness(image, darkest) ? ring.places[i] : darkest;
		brightest = value > brightness(image, brightest) ? ring.places[i] : brightest;
	}
	if (darkest == place || brightest == place || is_flat(image, place))
		return false;
	long in_other = brightness(other, place);
	if (in_other < brightness(image, darkest) || in_other > brightness(image, brightest))
		return false;
	if (is_flat(image, darkest) && is_flat(other, darkest))
		return true;
	return is_flat(image, brightest) && is_flat(other, brightest);
}

uint64_t shapes_forgive_edges(const struct image *reference, const struct image *candidate,
                              struct image *states)
{
	uint64_t forgiven = 0;
	for (size_t place = 0, count = image_pixels(states); place < count; place++) {
		if (states->bytes[place] == PIXEL_DIFFERENT &&
		    (is_on_edge(reference, candidate, place) || is_on_edge(candidate, reference, place))) {
			states->bytes[place] = PIXEL_ANTIALIASED;
			forgiven++;
		}
	}
	return forgiven;
}

static void box_join(struct box *box, struct box more)
{
	if (box->pixels > 0) {
		uint32_t right = MAX(box->x + box->width, more.x + more.width);
		uint32_t bottom = MAX(box->y + box->height, more.y + more.height);
		more.x = MIN(box->x, more.x);
		more.y = MIN(box->y, more.y);
		more.width = right - more.x;
		more.height = bottom - more.y;
		more.pixels += box->pixels;
	}
	*box = more;
}

struct cells {
	struct box *items;
	size_t width, height;
};

/* `sides` holds, for each column, the side of the largest solid square that ends in the row above. */
static uint32_t scan_row(const uint8_t *row, uint32_t width, uint32_t y, uint32_t *sides, struct box *cells)
{
	uint32_t largest = 0;
	uint32_t left = 0;
	uint32_t corner = 0;
	for (uint32_t first = 0; first < width; first += CELL_PIXELS) {
		struct box found = {.y = y, .height = 1};
		for (uint32_t x = first; x < MIN(first + CELL_PIXELS, width); x++) {
			uint32_t above = sides[x];
			left = row[x] == PIXEL_DIFFERENT ? 1 + MIN(MIN(above, corner), left) : 0;
			sides[x] = left;
			corner = above;
			if (left == 0)
				continue;
			largest = MAX(largest, left);
			if (found.pixels == 0)
				found.x = x;
			found.pixels++;
			found.width = x + 1 - found.x;
		}
		if (found.pixels)
			box_join(&cells[first / CELL_PIXELS], found);
	}
	return largest;
}

/* Empties the cells that it takes. `waiting` has room for all. */
static struct box take_region(struct cells *cells, size_t start, uint32_t *waiting)
{
	struct box region = cells->items[start];
	cells->items[start].pixels = 0;
	waiting[0] = (uint32_t)start;
	for (size_t count = 1; count > 0;) {
		struct ring ring = ring_of(waiting[--count], cells->width, cells->height);
		for (size_t i = 0; i < ring.count; i++) {
			struct box *cell = &cells->items[ring.places[i]];
			if (cell->pixels == 0)
				continue;
			box_join(&region, *cell);
			cell->pixels = 0;
			waiting[count++] = (uint32_t)ring.places[i];
		}
	}
	return region;
}

static void keep_if_large(struct boxes *boxes, struct box region)
{
	size_t place = boxes->count;
	for (; place > 0 && boxes->items[place - 1].pixels < region.pixels; place--)
		boxes->items[place] = boxes->items[place - 1];
	boxes->items[place] = region;
	boxes->count = MIN(boxes->count + 1, MAX_BOXES);
}

void shapes_describe(const struct image *states, struct image_diff *diff)
{
	struct cells cells = {.width = (states->width - 1) / CELL_PIXELS + 1,
	                      .height = (states->height - 1) / CELL_PIXELS + 1};
	AUTO_FREE uint32_t *sides = memory_zeroed(states->width, sizeof(*sides));
	AUTO_FREE uint32_t *waiting = memory_zeroed(cells.width * cells.height, sizeof(*waiting));
	cells.items = memory_zeroed(cells.width * cells.height, sizeof(*cells.items));
	for (uint32_t y = 0, side = 0; y < states->height; y++) {
		const uint8_t *row = states->bytes + (size_t)y * states->width;
		if (side > 0 || memchr(row, PIXEL_DIFFERENT, states->width))
			side = scan_row(row, states->width, y, sides,
			                cells.items + y / CELL_PIXELS * cells.width);
		diff->largest_block = MAX(diff->largest_block, side);
	}
	diff->boxes.items = memory_zeroed(MAX_BOXES + 1, sizeof(*diff->boxes.items));
	for (size_t i = 0; i < cells.width * cells.height; i++) {
		if (cells.items[i].pixels == 0)
			continue;
		struct box region = take_region(&cells, i, waiting);
		box_join(&diff->bounds, region);
		keep_if_large(&diff->boxes, region);
		diff->region_count++;
	}
	free(cells.items);
}
