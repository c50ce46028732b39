/* Opens and queries framelab's own connection to the program's X display. */
#pragma once

#include <stdbool.h>
#include <xcb/xcb.h>

struct x11 {
	xcb_connection_t *connection;
	xcb_window_t root;
};

/* `cookie` (16 bytes) is for a private display, and may be NULL. */
bool x11_connect(struct x11 *x11, const char *name, const unsigned char *cookie);
/* This is safe to call on zeroed storage. */
void x11_disconnect(struct x11 *x11);

/* These three are false without a connection. The first waits only briefly, as a server may hang. */
bool x11_answers(const struct x11 *x11);
bool x11_is_local(const struct x11 *x11);
bool x11_has(const struct x11 *x11, xcb_extension_t *extension);

xcb_atom_t x11_atom(const struct x11 *x11, const char *name);

/* Returns the event's type, without the bit that says that a client sent it. */
static inline unsigned x11_event_type(const xcb_generic_event_t *event)
{
	return event->response_type & 0x7f;
}
