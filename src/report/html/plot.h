/*
 * Draws charts as SVG. Positions are in percent, so that they fit any width while their text keeps its size.
 * Text goes in raw.
 */
#pragma once

#include <stdint.h>

#include "report/printer.h"

enum {
	PLOT_COLOURS = 8
};

enum line_style {
	STYLE_LINE,
	STYLE_THIN,
	STYLE_DOTS,   /* joined */
	STYLE_FILLED, /* a histogram: each point is a bin's middle */
};

struct plot_point {
	double x, y;
	double low, high; /* of an error bar, unless they are equal */
	uint64_t frame;   /* 0 where it is none */
};

struct plot_line {
	char *name; /* may be NULL */
	size_t colour;
	enum line_style style;
	struct plot_point *points; /* by x */
	size_t count;
	struct strings labels; /* for each point, in place of its x; or none */
};

/* A stretch of the x axis; a line where its ends are equal. */
struct plot_band {
	double from, to;
	char *label;
};

struct plot_tick {
	double at;
	char *label;
};

struct plot {
	const char *title;  /* what y is */
	const char *y_like; /* a metric's name, for its unit */
	const char *x_title, *x_like;
	const char *note; /* may be NULL */
	bool is_timed;    /* it then shares its x axis and its zoom with the others */
	bool is_low, is_from_zero, may_be_log;
	double x_low, x_high; /* from the points where they are equal */
	/* What the page may say of the frames in a zoomed range: see showRange() in page.js. May be NULL. */
	const char *range_figures;
	bool is_for_cutting; /* `report --from --to` counts time as its axis does */
	double limit;        /* a dashed line at this y; 0 for none */
	struct plot_line *lines;
	size_t line_count;
	struct plot_band *bands;
	size_t band_count;
	struct plot_tick *ticks; /* none for round numbers */
	size_t tick_count;
};

/* The result stays valid until the next line is added. */
struct plot_line *plot_add_line(struct plot *plot, const char *name, size_t colour, enum line_style style);
/* Adds no point, and returns NULL, unless both values are finite. */
struct plot_point *plot_add_point(struct plot_line *line, double x, double y);
void plot_add_band(struct plot *plot, double from, double to, const char *label);
void plot_add_tick(struct plot *plot, double at, const char *label);
/* Draws nothing if it has no point. Frees what was added. */
void plot_draw(struct text *html, struct plot *plot);

/* Changes with their intervals, a row each, against a band of ± `threshold`. */
struct forest_row {
	char *label, *words;
	double change, low, high; /* any may be NaN */
	enum tone tone;
};

struct forest {
	const char *x_title, *note;
	double threshold;
	struct forest_row *rows;
	size_t count;
};

void forest_add(struct forest *forest, const char *label, const char *words, enum tone tone, double change,
                double low, double high);
/* Frees the rows. */
void forest_draw(struct text *html, struct forest *forest);

/* `folded` has a line a stack, and is cut up. `like` is a metric's name, for the unit of its numbers. */
void flame_draw(struct text *html, const char *title, const char *like, char *folded);

/* A round step that parts the range into at most so many. */
double plot_step(double range, double max_steps);
