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

bool photo_is_black(const struct photo *photo)
{
	/* All but the lowest 3% of each channel. */
	uint32_t bright_bits = photo->colour_bits == 0xffffff ? 0xf8f8f8 : 0x3e0f83e0;
	size_t most_lit = (size_t)photo->width * photo->height / BLACK_LIT_ONE_IN;
	size_t lit = 0;
	/* From the middle on, where a picture shows soonest. */
	for (unsigned i = 0; i < photo->height && lit <= most_lit; i++) {
		const uint32_t *row =
			photo->pixels + (size_t)((i + photo->height / 2) % photo->height) * photo->width;
		for (unsigned x = 0; x < photo->width; x++)
			lit += (row[x] & bright_bits) != 0;
	}
	return lit <= most_lit;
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

static struct photo photo_of(const xcb_get_image_reply_t *image, unsigned width, unsigned height)
{
	return (struct photo){(void *)xcb_get_image_data(image), width, height, colour_bits_of(image->depth)};
}

double window_is_black(const struct x11 *x11, xcb_window_t window, unsigned width, unsigned height,
                       unsigned *lit_row)
{
	AUTO_FREE xcb_get_image_reply_t *row =
		get_rows(x11, window, *lit_row && *lit_row < height ? *lit_row : height / 2, width, 1);
	struct photo photo = row ? photo_of(row, width, 1) : (struct photo){0};
	if (!row || !photo_is_black(&photo))
		return row ? 0 : NAN;
	AUTO_FREE xcb_get_image_reply_t *all = get_rows(x11, window, 0, width, height);
	photo = all ? photo_of(all, width, height) : (struct photo){0};
	/* What is covered reads as black too. */
	if (!all || photo_is_black(&photo))
		return all && x11_cover(x11, window) == COVER_NONE ? 1 : NAN;
	/* The lit row that comes first from the middle on is the likeliest to stay lit. */
	for (unsigned i = 0; i < height; i++) {
		*lit_row = (height / 2 + i) % height;
		if (!photo_is_black(&(struct photo){photo.pixels + (size_t)*lit_row * width, width, 1,
		                                    photo.colour_bits}))
			break;
	}
	return 0;
}

static void release_memory(struct camera *camera)
{
	if (camera->segment)
		xcb_shm_detach(camera->x11->connection, camera->segment);
	if (camera->memory)
		munmap(camera->memory, camera->slot_bytes * SLOTS);
	camera->segment = 0;
	camera->memory = NULL;
}

static bool provide_memory(struct camera *camera)
{
	xcb_connection_t *c = camera->x11->connection;
	size_t slot_bytes = (size_t)camera->width * camera->height * 4;
	if (camera->memory && slot_bytes <= camera->slot_bytes)
		return true;
	release_memory(camera);
	AUTO_CLOSE int fd = memfd_create("framelab-photos", MFD_CLOEXEC);
	void *memory = fd >= 0 && ftruncate(fd, (off_t)(slot_bytes * SLOTS)) == 0
	                       ? mmap(NULL, slot_bytes * SLOTS, PROT_READ | PROT_WRITE,
	                              MAP_SHARED | MAP_POPULATE, fd, 0)
	                       : MAP_FAILED;
	if (memory == MAP_FAILED)
		return false;
	camera->memory = memory;
	camera->slot_bytes = slot_bytes;
	if (x11_is_local(camera->x11) && x11_has(camera->x11, &xcb_shm_id)) {
		uint32_t segment = xcb_generate_id(c);
		/* xcb closes the descriptor that it sends. */
		AUTO_FREE xcb_generic_error_t *refusal =
			xcb_request_check(c, xcb_shm_attach_fd_checked(c, segment, dup(fd), false));
		camera->segment = refusal ? 0 : segment;
	}
	return true;
}

bool camera_measure(struct camera *camera)
{
	xcb_connection_t *c = camera->x11->connection;
	AUTO_FREE xcb_get_geometry_reply_t *size =
		xcb_get_geometry_reply(c, xcb_get_geometry(c, camera->window), NULL);
	if (!size)
		return false;
	camera->width = size->width;
	camera->height = size->height;
	camera->depth = size->depth;
	return provide_memory(camera);
}

bool camera_init(struct camera *camera, const struct x11 *x11, xcb_window_t window, struct error *error)
{
	*camera = (struct camera){x11, window};
	bool exists = camera_measure(camera);
	unsigned depth = camera->depth;
	if (exists && depth >= 24)
		return true;
	camera_finish(camera);
	if (exists)
		return error_set(error, ERROR_INPUT, "window 0x%x has %u bits a pixel, and framelab needs 24",
		                 window, depth);
	error_set(error, ERROR_INPUT, "there is no window 0x%x", window);
	return error_hint(error, "`xwininfo` shows a window's id");
}

void camera_redirect(struct camera *camera)
{
	xcb_connection_t *c = camera->x11->connection;
	if (camera->is_redirected || camera->window == camera->x11->root ||
	    !x11_has(camera->x11, &xcb_composite_id))
		return;
	camera->is_redirected = true;
	free(xcb_composite_query_version_reply(c, xcb_composite_query_version(c, 0, 4), NULL));
	free(xcb_request_check(c, xcb_composite_redirect_window_checked(c, camera->window,
	                                                                XCB_COMPOSITE_REDIRECT_AUTOMATIC)));
}

bool camera_take(struct camera *camera, struct photo *photo)
{
	xcb_connection_t *c = camera->x11->connection;
	size_t offset = (camera->slot + 1) % SLOTS * camera->slot_bytes;
	if (!camera->memory)
		return false;
	if (camera->segment) {
		AUTO_FREE xcb_shm_get_image_reply_t *done = xcb_shm_get_image_reply(
			c,
			xcb_shm_get_image(c, camera->window, 0, 0, (uint16_t)camera->width,
		                          (uint16_t)camera->height, ~0U, XCB_IMAGE_FORMAT_Z_PIXMAP,
		                          camera->segment, (uint32_t)offset),
			NULL);
		if (!done)
			return false;
	} else {
		AUTO_FREE xcb_get_image_reply_t *image =
			get_rows(camera->x11, camera->window, 0, camera->width, camera->height);
		if (!image)
			return false;
		memcpy(camera->memory + offset, xcb_get_image_data(image),
		       (size_t)xcb_get_image_data_length(image));
	}
	camera->slot++;
	*photo = (struct photo){(void *)(camera->memory + offset), camera->width, camera->height,
	                        colour_bits_of(camera->depth)};
	return true;
}

void camera_finish(struct camera *camera)
{
	if (camera->is_redirected)
		xcb_composite_unredirect_window(camera->x11->connection, camera->window,
		                                XCB_COMPOSITE_REDIRECT_AUTOMATIC);
	if (camera->x11) {
		release_memory(camera);
		xcb_flush(camera->x11->connection);
	}
	*camera = (struct camera){0};
}
