/*
 * Tracks whether an X window is shown, is focused and fills the screen. The server is asked only after a
 * change.
 */
#pragma once

#include "host/x11/x11.h"
#include "model/samples.h"

struct window_state {
	xcb_window_t window;
	xcb_atom_t state_atom, hidden_atom, fullscreen_atom;
	bool wants_fullscreen; /* by the command line, or because it has been so */
	bool is_gone;
	bool was_resized; /* the owner clears this */
	bool is_stale;
	bool was_unmapped;                /* since the last sample */
	bool focus_left, focus_came_back; /* since the last sample */
	bool may_be_covered, is_covered;
	bool is_hidden, is_focused, fills_screen;
	uint16_t width, height;
};

void window_state_init(struct window_state *state, const struct x11 *x11, xcb_window_t window,
                       bool wants_fullscreen);
/* Takes in the server's events, without waiting. */
void window_state_update(struct window_state *state, const struct x11 *x11);
/* Where all other windows are the measurement's own, being covered and the focus mean nothing. */
void window_state_read(struct window_state *state, const struct x11 *x11, bool is_thorough, bool is_among_own,
                       struct sample *into);
