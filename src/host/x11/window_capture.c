#include "host/x11/window_capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xcb/composite.h>
#include <xcb/shm.h>

#include "base/file.h"
#include "base/memory.h"
#include "host/x11/x11_windows.h"

enum {
	SLOTS = 2,
	BLACK_LIT_ONE_IN = 2000, /* a mouse pointer or a frame counter does not make a picture */
};

static uint32_t colour_bits_of(unsigned depth)
{
	return depth == 30 ? 0x3fffffff : 0xffffff;
}

/*
 * An image is black if at most one pixel in BLACK_LIT_ONE_IN is lit.
 * - Black: nearly black pixels, also with a mouse pointer or a frame counter on them.
 * - Not black: a dark scene, if more pixels than that have a channel above its lowest 3%.
 */
bool window_image_is_black(const struct window_image *window_image)
{
	/* A pixel is lit if one of its channels is above the lowest 3% of its range. */
	uint32_t bright_bits = window_image->colour_bits == 0xffffff ? 0xf8f8f8 : 0x3e0f83e0;
	size_t max_lit = (size_t)window_image->width * window_image->height / BLACK_LIT_ONE_IN;
	size_t lit = 0;
	/* The scan starts at the middle row, where a lit pixel is most likely. */
	for (unsigned i = 0; i < window_image->height && lit <= max_lit; i++) {
		const uint32_t *row =
			window_image->pixels +
			(size_t)((i + window_image->height / 2) % window_image->height) * window_image->width;
		for (unsigned x = 0; x < window_image->width; x++)
			lit += (row[x] & bright_bits) != 0;
	}
	return lit <= max_lit;
}

static xcb_get_image_reply_t *get_rows(const struct x11 *x11, xcb_window_t window, unsigned y, unsigned width,
                                       unsigned height)
{
	xcb_connection_t *c = x11->connection;
	xcb_get_image_reply_t *image =
		xcb_get_image_reply(c,
	                            xcb_get_image(c, XCB_IMAGE_FORMAT_Z_PIXMAP, window, 0, (int16_t)y,
	                                          (uint16_t)width, (uint16_t)height, ~0U),
	                            NULL);
	if (image && image->depth >= 24 &&
	    (size_t)xcb_get_image_data_length(image) == (size_t)width * height * 4)
		return image;
	free(image);
	return NULL;
}

static struct window_image window_image_of(const xcb_get_image_reply_t *image, unsigned width,
                                           unsigned height)
{
	return (struct window_image){.pixels = (void *)xcb_get_image_data(image),
	                             .width = width,
	                             .height = height,
	                             .colour_bits = colour_bits_of(image->depth)};
}

double window_is_black(const struct x11 *x11, xcb_window_t window, unsigned width, unsigned height,
                       unsigned *lit_row)
{
	AUTO_FREE xcb_get_image_reply_t *row =
		get_rows(x11, window, *lit_row && *lit_row < height ? *lit_row : height / 2, width, 1);
	if (!row)
		return NAN;
	struct window_image window_image = window_image_of(row, width, 1);
	if (!window_image_is_black(&window_image))
		return 0;
	AUTO_FREE xcb_get_image_reply_t *all = get_rows(x11, window, 0, width, height);
	if (!all)
		return NAN;
	window_image = window_image_of(all, width, height);
	/* What is covered reads as black too. */
	if (window_image_is_black(&window_image))
		return x11_cover(x11, window) == COVER_NONE ? 1 : NAN;
	/* The lit row that comes first from the middle on is the likeliest to stay lit. */
	for (unsigned i = 0; i < height; i++) {
		*lit_row = (height / 2 + i) % height;
		if (!window_image_is_black(
			    &(struct window_image){.pixels = window_image.pixels + (size_t)*lit_row * width,
		                                   .width = width,
		                                   .height = 1,
		                                   .colour_bits = window_image.colour_bits}))
			break;
	}
	return 0;
}

static void release_memory(struct window_capture *window_capture)
{
	if (window_capture->segment)
		xcb_shm_detach(window_capture->x11->connection, window_capture->segment);
	if (window_capture->memory)
		munmap(window_capture->memory, window_capture->slot_bytes * SLOTS);
	window_capture->segment = 0;
	window_capture->memory = NULL;
}

static bool provide_memory(struct window_capture *window_capture)
{
	xcb_connection_t *c = window_capture->x11->connection;
	size_t slot_bytes = (size_t)window_capture->width * window_capture->height * 4;
	if (window_capture->memory && slot_bytes <= window_capture->slot_bytes)
		return true;
	release_memory(window_capture);
	AUTO_CLOSE int fd = memfd_create("framelab-captures", MFD_CLOEXEC);
	if (fd < 0)
		return false;
	if (ftruncate(fd, (off_t)(slot_bytes * SLOTS)) != 0)
		return false;
	void *memory =
		mmap(NULL, slot_bytes * SLOTS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (memory == MAP_FAILED)
		return false;
	window_capture->memory = memory;
	window_capture->slot_bytes = slot_bytes;
	if (x11_is_local(window_capture->x11) && x11_has(window_capture->x11, &xcb_shm_id)) {
		uint32_t segment = xcb_generate_id(c);
		/* xcb closes the descriptor that it sends. */
		AUTO_FREE xcb_generic_error_t *refusal =
			xcb_request_check(c, xcb_shm_attach_fd_checked(c, segment, dup(fd), false));
		window_capture->segment = refusal ? 0 : segment;
	}
	return true;
}

bool window_capture_measure(struct window_capture *window_capture)
{
	xcb_connection_t *c = window_capture->x11->connection;
	AUTO_FREE xcb_get_geometry_reply_t *size =
		xcb_get_geometry_reply(c, xcb_get_geometry(c, window_capture->window), NULL);
	if (!size)
		return false;
	window_capture->width = size->width;
	window_capture->height = size->height;
	window_capture->depth = size->depth;
	return provide_memory(window_capture);
}

bool window_capture_init(struct window_capture *window_capture, const struct x11 *x11, xcb_window_t window,
                         struct error *error)
{
	*window_capture = (struct window_capture){.x11 = x11, .window = window};
	bool exists = window_capture_measure(window_capture);
	unsigned depth = window_capture->depth;
	if (exists && depth >= 24)
		return true;
	window_capture_finish(window_capture);
	if (exists)
		return error_set(error, ERROR_INPUT, "window 0x%x has %u bits a pixel, and framelab needs 24",
		                 window, depth);
	error_set(error, ERROR_INPUT, "there is no window 0x%x", window);
	return error_hint(error, "`xwininfo` shows a window's id");
}

void window_capture_redirect(struct window_capture *window_capture)
{
	xcb_connection_t *c = window_capture->x11->connection;
	if (window_capture->is_redirected || window_capture->window == window_capture->x11->root ||
	    !x11_has(window_capture->x11, &xcb_composite_id))
		return;
	window_capture->is_redirected = true;
	free(xcb_composite_query_version_reply(c, xcb_composite_query_version(c, 0, 4), NULL));
	free(xcb_request_check(c, xcb_composite_redirect_window_checked(c, window_capture->window,
	                                                                XCB_COMPOSITE_REDIRECT_AUTOMATIC)));
}

bool window_capture_take(struct window_capture *window_capture, struct window_image *window_image)
{
	xcb_connection_t *c = window_capture->x11->connection;
	size_t offset = (window_capture->slot + 1) % SLOTS * window_capture->slot_bytes;
	if (!window_capture->memory)
		return false;
	if (window_capture->segment) {
		AUTO_FREE xcb_shm_get_image_reply_t *done = xcb_shm_get_image_reply(
			c,
			xcb_shm_get_image(c, window_capture->window, 0, 0, (uint16_t)window_capture->width,
		                          (uint16_t)window_capture->height, ~0U, XCB_IMAGE_FORMAT_Z_PIXMAP,
		                          window_capture->segment, (uint32_t)offset),
			NULL);
		if (!done)
			return false;
	} else {
		AUTO_FREE xcb_get_image_reply_t *image =
			get_rows(window_capture->x11, window_capture->window, 0, window_capture->width,
		                 window_capture->height);
		if (!image)
			return false;
		memcpy(window_capture->memory + offset, xcb_get_image_data(image),
		       (size_t)xcb_get_image_data_length(image));
	}
	window_capture->slot++;
	*window_image = (struct window_image){.pixels = (void *)(window_capture->memory + offset),
	                                      .width = window_capture->width,
	                                      .height = window_capture->height,
	                                      .colour_bits = colour_bits_of(window_capture->depth)};
	return true;
}

void window_capture_finish(struct window_capture *window_capture)
{
	if (window_capture->is_redirected)
		xcb_composite_unredirect_window(window_capture->x11->connection, window_capture->window,
		                                XCB_COMPOSITE_REDIRECT_AUTOMATIC);
	if (window_capture->x11) {
		release_memory(window_capture);
		xcb_flush(window_capture->x11->connection);
	}
	*window_capture = (struct window_capture){0};
}
