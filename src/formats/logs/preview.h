/* Holds the first rows of a table, from which its layout is learnt. Only layout.c and its parts use it. */
#pragma once

#include "formats/logs/layout.h"

enum {
	SEEN_ROWS = 200
};

/* The rows of numbers after the header, as their cells. */
struct preview {
	struct strings rows[SEEN_ROWS];
	size_t lines[SEEN_ROWS];
	size_t count;
};

/* The numbers in one column of a preview. */
struct glimpse {
	double values[SEEN_ROWS];
	size_t count;
	double unit_ns; /* written in its cells */
	bool has_clock_times;
	size_t first_line;
};

/* Finds the header in the buffered bytes, and gives it to the layout. The preview always needs finishing. */
bool preview_take(struct preview *preview, const struct input *input, const struct log_hints *hints,
                  struct layout *layout, struct error *error);
struct glimpse preview_glimpse(const struct preview *preview, const struct layout *layout, int column);
void preview_finish(struct preview *preview);

/* Once the columns are chosen: sets the units of the intervals and the times. */
bool layout_find_units(struct layout *layout, const struct preview *preview, const struct log_hints *hints,
                       struct error *error);

/* The cell ends in NUL. It is empty where the row has no such column. */
static inline struct cell_text preview_cell(const struct preview *preview, size_t row, int column)
{
	return cell_of((size_t)column < preview->rows[row].count ? preview->rows[row].items[column] : "");
}
