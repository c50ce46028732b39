#include "host/x11/window_state.h"

#include <math.h>
#include <stdlib.h>
#include <xcb/randr.h>

#include "base/memory.h"
#include "host/x11/x11_windows.h"

enum {
	MAX_STATES = 32
};

void window_state_init(struct window_state *state, const struct x11 *x11, xcb_window_t window,
                       bool wants_fullscreen)
{
	uint32_t events = XCB_EVENT_MASK_STRUCTURE_NOTIFY | XCB_EVENT_MASK_VISIBILITY_CHANGE |
	                  XCB_EVENT_MASK_FOCUS_CHANGE;
	*state = (struct window_state){
		.window = window,
		.state_atom = x11_atom(x11, "_NET_WM_STATE"),
		.hidden_atom = x11_atom(x11, "_NET_WM_STATE_HIDDEN"),
		.fullscreen_atom = x11_atom(x11, "_NET_WM_STATE_FULLSCREEN"),
		.wants_fullscreen = wants_fullscreen,
		.is_stale = true,
		.may_be_covered = true,
	};
	xcb_change_window_attributes(x11->connection, window, XCB_CW_EVENT_MASK, &events);
	xcb_flush(x11->connection);
}

/* A temporary keyboard grab and a move to a child of the window do not count as changes of focus. */
static bool moves_focus(const xcb_focus_in_event_t *event)
{
	bool is_lasting =
		event->mode == XCB_NOTIFY_MODE_NORMAL || event->mode == XCB_NOTIFY_MODE_WHILE_GRABBED;
	return is_lasting && event->detail != XCB_NOTIFY_DETAIL_INFERIOR &&
	       event->detail != XCB_NOTIFY_DETAIL_POINTER;
}

/* The focus can leave and come back between two samples. */
static void follow_focus(struct window_state *state, unsigned type, const xcb_focus_in_event_t *event)
{
	if (type == XCB_FOCUS_OUT && moves_focus(event))
		state->focus_left = state->is_focused;
	if (type == XCB_FOCUS_IN && moves_focus(event) && state->focus_left)
		state->focus_came_back = true;
}

void window_state_update(struct window_state *state, const struct x11 *x11)
{
	for (xcb_generic_event_t *event; (event = xcb_poll_for_event(x11->connection)); free(event)) {
		const xcb_configure_notify_event_t *configured = (void *)event;
		unsigned type = x11_event_type(event);
		/* In all of these events, this field has the window that they were selected on. */
		if (type == 0 || configured->event != state->window)
			continue;
		state->is_stale = true;
		state->is_gone = state->is_gone || type == XCB_DESTROY_NOTIFY;
		state->was_unmapped = state->was_unmapped || type == XCB_UNMAP_NOTIFY;
		follow_focus(state, type, (const xcb_focus_in_event_t *)event);
		state->may_be_covered = state->may_be_covered || type == XCB_VISIBILITY_NOTIFY ||
		                        type == XCB_CONFIGURE_NOTIFY;
		if (type == XCB_CONFIGURE_NOTIFY &&
		    (configured->width != state->width || configured->height != state->height))
			state->was_resized = true;
	}
	state->is_gone = state->is_gone || xcb_connection_has_error(x11->connection);
}

static bool covers_a_monitor(const struct x11 *x11, uint16_t width, uint16_t height)
{
	xcb_connection_t *c = x11->connection;
	AUTO_FREE xcb_get_geometry_reply_t *root =
		xcb_get_geometry_reply(c, xcb_get_geometry(c, x11->root), NULL);
	AUTO_FREE xcb_randr_get_monitors_reply_t *monitors = NULL;
	if (x11_has(x11, &xcb_randr_id))
		monitors = xcb_randr_get_monitors_reply(c, xcb_randr_get_monitors(c, x11->root, true), NULL);
	bool covers = !root || (width >= root->width && height >= root->height);
	if (!monitors)
		return covers;
	for (xcb_randr_monitor_info_iterator_t each = xcb_randr_get_monitors_monitors_iterator(monitors);
	     each.rem; xcb_randr_monitor_info_next(&each))
		covers = covers || (width >= each.data->width && height >= each.data->height);
	return covers;
}

static bool has_state(const xcb_get_property_reply_t *states, xcb_atom_t wanted)
{
	for (uint32_t i = 0; states && states->format == 32 && i < states->value_len; i++) {
		if (((const xcb_atom_t *)xcb_get_property_value(states))[i] == wanted)
			return true;
	}
	return false;
}

static void query_state(struct window_state *state, const struct x11 *x11)
{
	xcb_connection_t *c = x11->connection;
	xcb_get_window_attributes_cookie_t of_attributes = xcb_get_window_attributes(c, state->window);
	xcb_get_geometry_cookie_t of_size = xcb_get_geometry(c, state->window);
	xcb_get_property_cookie_t of_states =
		xcb_get_property(c, false, state->window, state->state_atom, XCB_ATOM_ATOM, 0, MAX_STATES);
	AUTO_FREE xcb_get_input_focus_reply_t *focus =
		xcb_get_input_focus_reply(c, xcb_get_input_focus(c), NULL);
	AUTO_FREE xcb_get_window_attributes_reply_t *attributes =
		xcb_get_window_attributes_reply(c, of_attributes, NULL);
	AUTO_FREE xcb_get_geometry_reply_t *size = xcb_get_geometry_reply(c, of_size, NULL);
	AUTO_FREE xcb_get_property_reply_t *states = xcb_get_property_reply(c, of_states, NULL);
	state->is_stale = false;
	if (!attributes || !size || !focus) {
		state->is_gone = true;
		return;
	}
	state->is_covered =
		(state->may_be_covered || state->is_covered) && x11_cover(x11, state->window) == COVER_FULL;
	state->may_be_covered = false;
	state->is_hidden =
		attributes->map_state != XCB_MAP_STATE_VIEWABLE || has_state(states, state->hidden_atom);
	state->is_focused = x11_same_client(x11, focus->focus, state->window);
	state->wants_fullscreen = state->wants_fullscreen || has_state(states, state->fullscreen_atom);
	state->width = size->width;
	state->height = size->height;
	state->fills_screen = state->wants_fullscreen && covers_a_monitor(x11, size->width, size->height);
}

void window_state_read(struct window_state *state, const struct x11 *x11, bool is_thorough, bool is_among_own,
                       struct sample *into)
{
	/* A window manager can hide a window by way of its frame, of which no event tells. */
	if (!state->is_gone && (state->is_stale || is_thorough))
		query_state(state, x11);
	window_state_update(state, x11);
	if (state->is_gone)
		return;
	into->values[FIELD_WINDOW_HIDDEN] =
		state->is_hidden || state->was_unmapped || (state->is_covered && !is_among_own);
	into->values[FIELD_WINDOW_FOCUSED] =
		is_among_own ? NAN : (double)(state->is_focused && !state->focus_came_back);
	into->values[FIELD_WINDOW_NOT_FULLSCREEN] =
		state->wants_fullscreen ? (double)!state->fills_screen : NAN;
	into->values[FIELD_WINDOW_WIDTH] = state->width;
	into->values[FIELD_WINDOW_HEIGHT] = state->height;
	state->was_unmapped = false;
	state->focus_left = false;
	state->focus_came_back = false;
}
