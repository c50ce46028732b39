/* Finds X windows, their owners and what covers them. */
#pragma once

#include "base/process_tree.h"
#include "host/x11/x11.h"

/* A window is fully covered only if it is off the screen, or under one opaque window of another program. */
enum cover {
	COVER_NONE,
	COVER_PART,
	COVER_FULL
};
/* Also returns false if the id is not a window's. */
bool x11_is_unmapped(const struct x11 *x11, xcb_window_t window);
enum cover x11_cover(const struct x11 *x11, xcb_window_t window);
/* Returns 0 if the owner is unknown. */
pid_t x11_owner(const struct x11 *x11, xcb_window_t window);
bool x11_same_client(const struct x11 *x11, xcb_window_t a, xcb_window_t b);

/*
 * Returns the mapped top-level window of these processes that has the given size, or else their largest, or
 * else 0.
 */
xcb_window_t x11_find_window(const struct x11 *x11, const struct pids *owners, uint32_t width,
                             uint32_t height);
/* Puts the window on top and gives it the focus. A window manager may do so a moment later. */
void x11_raise(const struct x11 *x11, xcb_window_t window);
