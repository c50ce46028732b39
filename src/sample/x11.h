/* A connection of framelab's own to the program's X display. */
#pragma once

#include <xcb/xcb.h>

#include "base/process_tree.h"

struct x11 {
	xcb_connection_t *connection;
	xcb_window_t root;
};

/* `cookie` (16 bytes) is for a private display, and may be NULL. */
bool x11_connect(struct x11 *x11, const char *name, const unsigned char *cookie);
/* Fine for zeroed storage. */
void x11_disconnect(struct x11 *x11);

/* These three are false without a connection. The first waits briefly, so that a hung server does not hang
 * framelab. */
bool x11_answers(const struct x11 *x11);
bool x11_is_local(const struct x11 *x11);
bool x11_has(const struct x11 *x11, xcb_extension_t *extension);

/* Only one opaque window of another program makes a full cover, or lying off the screen. */
enum cover {
	COVER_NONE,
	COVER_PART,
	COVER_FULL
};
enum cover x11_cover(const struct x11 *x11, xcb_window_t window);
/* 0 if unknown. */
pid_t x11_owner(const struct x11 *x11, xcb_window_t window);
bool x11_same_client(const struct x11 *x11, xcb_window_t a, xcb_window_t b);

xcb_atom_t x11_atom(const struct x11 *x11, const char *name);
/* The largest mapped top-level window of these processes, one of that size before any other; or 0. */
xcb_window_t x11_find_window(const struct x11 *x11, const struct pids *owners, uint32_t width,
                             uint32_t height);
/* Puts it on top and gives it the focus. A window manager may take a moment more. */
void x11_raise(const struct x11 *x11, xcb_window_t window);
