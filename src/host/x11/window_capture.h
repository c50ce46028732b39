/* Reads an X window's pixels, through shared memory where the server can. */
#pragma once

#include "base/error.h"
#include "host/x11/x11.h"

/* Four bytes a pixel, with no padding. */
struct window_image {
	const uint32_t *pixels;
	unsigned width, height;
	uint32_t colour_bits;
};

struct window_capture {
	const struct x11 *x11;
	xcb_window_t window;
	unsigned width, height, depth;
	bool is_redirected;
	uint32_t segment; /* 0 without shared memory */
	unsigned char *memory;
	size_t slot_bytes;
	unsigned slot;
};

/* If this fails, window_capture_finish() need not be called. */
bool window_capture_init(struct window_capture *window_capture, const struct x11 *x11, xcb_window_t window,
                         struct error *error);
/* Reads the window's size again. Call it after the size has changed. */
bool window_capture_measure(struct window_capture *window_capture);
/*
 * Makes the server keep the whole window, even what is covered or off the screen. That costs a copy in each
 * frame.
 */
void window_capture_redirect(struct window_capture *window_capture);
/* The image stays good while one more is taken. Fails if the window is unmapped or partly off screen. */
bool window_capture_take(struct window_capture *window_capture, struct window_image *window_image);
/* This is safe to call on zeroed storage. */
void window_capture_finish(struct window_capture *window_capture);

bool window_image_is_black(const struct window_image *window_image);
/*
 * Returns 1, 0, or NaN on failure. So as not to hold the server up, it usually reads only the row *lit_row,
 * which it updates. The caller starts that at 0.
 */
double window_is_black(const struct x11 *x11, xcb_window_t window, unsigned width, unsigned height,
                       unsigned *lit_row);
