#include "host/x11/watcher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <xcb/damage.h>

#include "base/memory.h"
#include "base/thread.h"
#include "base/units.h"
#include "host/x11/window_capture.h"
#include "host/x11/x11_windows.h"

enum {
	MORE_RECTANGLES_BIT = 0x80
};

struct watcher {
	struct x11 x11;
	struct window_capture window_capture;
	uint8_t damage_event;
	struct window_image last;
	pthread_t thread;
	pthread_mutex_t lock; /* of the rest */
	struct pictures news;
	bool is_gone;
};

/* The spare byte of a pixel may hold anything. */
static bool differ(const struct window_image *a, const struct window_image *b)
{
	if (a->width != b->width || a->height != b->height)
		return true;
	for (unsigned i = 0; i < a->height; i++) {
		size_t row = (size_t)((i + a->height / 2) % a->height) * a->width;
		uint32_t changed_bits = 0;
		if (memcmp(a->pixels + row, b->pixels + row, a->width * sizeof(*a->pixels)) == 0)
			continue;
		for (size_t x = row; x < row + a->width; x++)
			changed_bits |= a->pixels[x] ^ b->pixels[x];
		if (changed_bits & a->colour_bits)
			return true;
	}
	return false;
}

static void capture_picture(struct watcher *watcher, unsigned updates)
{
	struct window_image window_image;
	int64_t time_ns = monotonic_ns();
	if (!window_capture_take(&watcher->window_capture, &window_image)) {
		/* The window has shrunk, left the screen or been unmapped. */
		const void *memory = watcher->window_capture.memory;
		window_capture_redirect(&watcher->window_capture);
		bool is_there = window_capture_measure(&watcher->window_capture);
		if (memory != watcher->window_capture.memory)
			watcher->last = (struct window_image){0};
		if (!is_there)
			return;
		if (!window_capture_take(&watcher->window_capture, &window_image))
			return;
	}
	bool is_new = differ(&window_image, &watcher->last);
	bool is_black = is_new && window_image_is_black(&window_image);
	watcher->last = window_image;
	pthread_mutex_lock(&watcher->lock);
	if (is_new)
		*ARRAY_APPEND(watcher->news.items, watcher->news.count) =
			(struct picture){.time_ns = time_ns, .is_black = is_black};
	watcher->news.updates += updates;
	watcher->news.merged_updates += is_new && updates > 1 ? updates - 1 : 0;
	pthread_mutex_unlock(&watcher->lock);
}

/* Counts finished drawing operations in *updates. Returns false if the window is destroyed. */
static bool take_event(struct watcher *watcher, const xcb_generic_event_t *event, unsigned *updates)
{
	const xcb_configure_notify_event_t *configured = (const void *)event;
	unsigned type = x11_event_type(event);
	if (type == watcher->damage_event)
		*updates += !(((const xcb_damage_notify_event_t *)event)->level & MORE_RECTANGLES_BIT);
	if (type == XCB_VISIBILITY_NOTIFY)
		window_capture_redirect(&watcher->window_capture);
	if (type == XCB_CONFIGURE_NOTIFY && (configured->width != watcher->window_capture.width ||
	                                     configured->height != watcher->window_capture.height)) {
		watcher->last = (struct window_image){0};
		window_capture_measure(&watcher->window_capture);
	}
	return type != XCB_DESTROY_NOTIFY;
}

static void *watch(void *self)
{
	struct watcher *watcher = self;
	xcb_connection_t *c = watcher->x11.connection;
	for (bool is_there = true; is_there;) {
		unsigned updates = 0;
		xcb_generic_event_t *event = xcb_wait_for_event(c);
		is_there = event != NULL;
		for (; event; free(event), event = xcb_poll_for_event(c)) {
			if (!take_event(watcher, event, &updates))
				is_there = false;
		}
		if (is_there && updates > 0)
			capture_picture(watcher, updates);
	}
	pthread_mutex_lock(&watcher->lock);
	watcher->is_gone = true;
	watcher->news.end_ns = monotonic_ns();
	pthread_mutex_unlock(&watcher->lock);
	return NULL;
}

static bool subscribe(struct watcher *watcher, xcb_window_t window, struct error *error)
{
	xcb_connection_t *c = watcher->x11.connection;
	uint32_t events = XCB_EVENT_MASK_STRUCTURE_NOTIFY | XCB_EVENT_MASK_VISIBILITY_CHANGE;
	if (!x11_has(&watcher->x11, &xcb_damage_id))
		return error_set(error, ERROR_WORKLOAD, "the X server lacks the DAMAGE extension");
	if (!window_capture_init(&watcher->window_capture, &watcher->x11, window, error))
		return false;
	watcher->damage_event = xcb_get_extension_data(c, &xcb_damage_id)->first_event + XCB_DAMAGE_NOTIFY;
	free(xcb_damage_query_version_reply(c, xcb_damage_query_version(c, 1, 1), NULL));
	xcb_change_window_attributes(c, window, XCB_CW_EVENT_MASK, &events);
	if (x11_cover(&watcher->x11, window) != COVER_NONE)
		window_capture_redirect(&watcher->window_capture);
	xcb_damage_create(c, xcb_generate_id(c), window, XCB_DAMAGE_REPORT_LEVEL_RAW_RECTANGLES);
	capture_picture(watcher, 0);
	if (watcher->news.count > 0)
		return true;
	error_set(error, ERROR_WORKLOAD, "window 0x%x cannot be read", window);
	return error_hint(error, "it must be mapped; under Wayland, the root window holds no picture");
}

static void release(struct watcher *watcher)
{
	window_capture_finish(&watcher->window_capture);
	x11_disconnect(&watcher->x11);
	pthread_mutex_destroy(&watcher->lock);
	free(watcher->news.items);
	free(watcher);
}

static bool start_watching(struct watcher *watcher, const char *display, const unsigned char *cookie,
                           xcb_window_t window, struct error *error)
{
	if (!x11_connect(&watcher->x11, display, cookie))
		return error_set(error, ERROR_WORKLOAD, "the X display cannot be opened");
	if (!subscribe(watcher, window, error))
		return false;
	if (!thread_start(&watcher->thread, watch, watcher))
		return error_set(error, ERROR_SYSTEM, "cannot start a thread");
	return true;
}

struct watcher *watcher_create(const char *display, const unsigned char *cookie, xcb_window_t window,
                               struct error *error)
{
	struct watcher *watcher = memory_zeroed(1, sizeof(*watcher));
	pthread_mutex_init(&watcher->lock, NULL);
	if (!start_watching(watcher, display, cookie, window, error)) {
		release(watcher);
		return NULL;
	}
	return watcher;
}

bool watcher_collect(struct watcher *watcher, struct pictures *into)
{
	pthread_mutex_lock(&watcher->lock);
	struct pictures news = watcher->news;
	bool is_gone = watcher->is_gone;
	watcher->news = (struct pictures){.end_ns = news.end_ns};
	into->end_ns = is_gone ? news.end_ns : monotonic_ns();
	pthread_mutex_unlock(&watcher->lock);
	for (size_t i = 0; i < news.count; i++)
		pictures_add(into, news.items[i]);
	into->updates += news.updates;
	into->merged_updates += news.merged_updates;
	free(news.items);
	return !is_gone;
}

void watcher_destroy(struct watcher *watcher)
{
	if (!watcher)
		return;
	/* Wakes the thread wherever it waits, even on a server that has hung. */
	shutdown(xcb_get_file_descriptor(watcher->x11.connection), SHUT_RDWR);
	pthread_join(watcher->thread, NULL);
	release(watcher);
}
