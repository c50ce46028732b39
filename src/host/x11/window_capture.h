/* Reads an X window's pixels, through shared memory where the server can. */
#pragma once

#include "base/error.h"
#include "host/x11/x11.h"

/* Four bytes a pixel, with no padding. */
struct photo {
	const uint32_t *pixels;
	unsigned width, height;
	uint32_t colour_bits;
};

struct camera {
	const struct x11 *x11;
	xcb_window_t window;
	unsigned width, height, depth;
	bool is_redirected;
	uint32_t segment; /* 0 without shared memory */
	unsigned char *memory;
	size_t slot_bytes;
	unsigned slot;
};

/* Needs nothing to be finished if it fails. */
bool camera_init(struct camera *camera, const struct x11 *x11, xcb_window_t window, struct error *error);
/* After the window's size has changed. */
bool camera_measure(struct camera *camera);
/* Has the server keep the whole window, also what is covered or off the screen: a copy a frame. */
void camera_redirect(struct camera *camera);
/* The photo stays good while one more is taken. Fails if the window is unmapped or partly off screen. */
bool camera_take(struct camera *camera, struct photo *photo);
/* Fine for zeroed storage. */
void camera_finish(struct camera *camera);

bool photo_is_black(const struct photo *photo);
/* NaN on failure. Mostly reads one row, so as not to hold the server up: *lit_row, at first 0. */
double window_is_black(const struct x11 *x11, xcb_window_t window, unsigned width, unsigned height,
                       unsigned *lit_row);
