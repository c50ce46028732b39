/* Whose windows are where on an X display. */
#pragma once

#include "base/process_tree.h"
#include "host/x11/x11.h"

/* Only one opaque window of another program makes a full cover, or lying off the screen. */
enum cover {
	COVER_NONE,
	COVER_PART,
	COVER_FULL
};
/* False also for an id that is not a window's. */
bool x11_is_unmapped(const struct x11 *x11, xcb_window_t window);
enum cover x11_cover(const struct x11 *x11, xcb_window_t window);
/* 0 if unknown. */
pid_t x11_owner(const struct x11 *x11, xcb_window_t window);
bool x11_same_client(const struct x11 *x11, xcb_window_t a, xcb_window_t b);

/* The largest mapped top-level window of these processes, one of that size before any other; or 0. */
xcb_window_t x11_find_window(const struct x11 *x11, const struct pids *owners, uint32_t width,
                             uint32_t height);
/* Puts it on top and gives it the focus. A window manager may take a moment more. */
void x11_raise(const struct x11 *x11, xcb_window_t window);
