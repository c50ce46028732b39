#include "host/x11/x11_windows.h"

#include <stdlib.h>
#include <xcb/res.h>

#include "base/memory.h"

enum {
	MAX_FRAME_DEPTH = 4, /* window managers put a program's window inside a few of their own */
	ALPHA_DEPTH = 32,
	FROM_PAGER = 2, /* a request that window managers obey, unlike a program's */
};

static xcb_window_t top_level_of(const struct x11 *x11, xcb_window_t window)
{
	for (;;) {
		AUTO_FREE xcb_query_tree_reply_t *tree =
			xcb_query_tree_reply(x11->connection, xcb_query_tree(x11->connection, window), NULL);
		if (!tree || tree->parent == x11->root || !tree->parent)
			return window;
		window = tree->parent;
	}
}

/*
 * Only an opaque window of another client that contains all of `own` is a full cover. A window with alpha,
 * the program's own dialog and a partial overlap are partial covers.
 */
static enum cover cover_by(const struct x11 *x11, xcb_window_t window, const xcb_get_geometry_reply_t *own,
                           xcb_window_t above)
{
	xcb_connection_t *c = x11->connection;
	AUTO_FREE xcb_get_window_attributes_reply_t *attributes =
		xcb_get_window_attributes_reply(c, xcb_get_window_attributes(c, above), NULL);
	if (!attributes || attributes->map_state != XCB_MAP_STATE_VIEWABLE ||
	    attributes->_class != XCB_WINDOW_CLASS_INPUT_OUTPUT)
		return COVER_NONE;
	AUTO_FREE xcb_get_geometry_reply_t *box = xcb_get_geometry_reply(c, xcb_get_geometry(c, above), NULL);
	if (!box)
		return COVER_NONE;
	bool is_apart_in_x = box->x >= own->x + own->width || own->x >= box->x + box->width;
	bool is_apart_in_y = box->y >= own->y + own->height || own->y >= box->y + box->height;
	if (is_apart_in_x || is_apart_in_y)
		return COVER_NONE;
	bool spans_width = box->x <= own->x && box->x + box->width >= own->x + own->width;
	bool spans_height = box->y <= own->y && box->y + box->height >= own->y + own->height;
	if (!spans_width || !spans_height)
		return COVER_PART;
	if (box->depth == ALPHA_DEPTH || x11_same_client(x11, window, above))
		return COVER_PART;
	return COVER_FULL;
}

bool x11_is_unmapped(const struct x11 *x11, xcb_window_t window)
{
	xcb_connection_t *c = x11->connection;
	AUTO_FREE xcb_get_window_attributes_reply_t *attributes =
		xcb_get_window_attributes_reply(c, xcb_get_window_attributes(c, window), NULL);
	return attributes && attributes->map_state != XCB_MAP_STATE_VIEWABLE;
}

bool x11_same_client(const struct x11 *x11, xcb_window_t a, xcb_window_t b)
{
	return ((a ^ b) & ~xcb_get_setup(x11->connection)->resource_id_mask) == 0;
}

static bool is_off_screen(const xcb_get_geometry_reply_t *window, const xcb_get_geometry_reply_t *screen)
{
	bool is_past_end = window->x >= screen->width || window->y >= screen->height;
	bool is_before_start = window->x + window->width <= 0 || window->y + window->height <= 0;
	return is_past_end || is_before_start;
}

enum cover x11_cover(const struct x11 *x11, xcb_window_t window)
{
	xcb_connection_t *c = x11->connection;
	xcb_window_t top = top_level_of(x11, window);
	enum cover cover = COVER_NONE;
	AUTO_FREE xcb_get_geometry_reply_t *own = xcb_get_geometry_reply(c, xcb_get_geometry(c, top), NULL);
	AUTO_FREE xcb_query_tree_reply_t *tree = xcb_query_tree_reply(c, xcb_query_tree(c, x11->root), NULL);
	if (!own || !tree || window == x11->root)
		return cover;
	AUTO_FREE xcb_get_geometry_reply_t *screen =
		xcb_get_geometry_reply(c, xcb_get_geometry(c, x11->root), NULL);
	if (screen && is_off_screen(own, screen))
		return COVER_FULL;
	/* The server lists the windows from the bottom up. */
	for (int i = xcb_query_tree_children_length(tree) - 1;
	     i >= 0 && xcb_query_tree_children(tree)[i] != top; i--) {
		enum cover more = cover_by(x11, window, own, xcb_query_tree_children(tree)[i]);
		cover = MAX(cover, more);
	}
	return cover;
}

/* The X server is asked which client owns the window, because many programs set no _NET_WM_PID. */
pid_t x11_owner(const struct x11 *x11, xcb_window_t window)
{
	xcb_connection_t *c = x11->connection;
	if (window == x11->root || !x11_has(x11, &xcb_res_id))
		return 0;
	xcb_res_client_id_spec_t spec = {.client = window, .mask = XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID};
	AUTO_FREE xcb_res_query_client_ids_reply_t *reply =
		xcb_res_query_client_ids_reply(c, xcb_res_query_client_ids(c, 1, &spec), NULL);
	if (!reply || reply->num_ids == 0)
		return 0;
	return (pid_t)*xcb_res_client_id_value_value(xcb_res_query_client_ids_ids_iterator(reply).data);
}

/* In a container, the server knows the process by another id than the process does. */
static pid_t claimed_owner_of(xcb_connection_t *c, xcb_window_t window, xcb_atom_t property)
{
	AUTO_FREE xcb_get_property_reply_t *reply = xcb_get_property_reply(
		c, xcb_get_property(c, false, window, property, XCB_ATOM_CARDINAL, 0, 1), NULL);
	if (!reply || reply->format != 32 || reply->value_len != 1)
		return 0;
	return *(pid_t *)xcb_get_property_value(reply);
}

struct candidate {
	xcb_window_t window;
	unsigned depth;
};

struct candidates {
	struct candidate *items;
	size_t count;
};

static void add_mapped_children(xcb_connection_t *c, struct candidate parent, struct candidates *into)
{
	AUTO_FREE xcb_query_tree_reply_t *tree =
		xcb_query_tree_reply(c, xcb_query_tree(c, parent.window), NULL);
	for (int i = 0; tree && i < xcb_query_tree_children_length(tree); i++) {
		xcb_window_t child = xcb_query_tree_children(tree)[i];
		AUTO_FREE xcb_get_window_attributes_reply_t *attributes =
			xcb_get_window_attributes_reply(c, xcb_get_window_attributes(c, child), NULL);
		if (attributes && attributes->map_state == XCB_MAP_STATE_VIEWABLE &&
		    attributes->_class == XCB_WINDOW_CLASS_INPUT_OUTPUT)
			*ARRAY_APPEND(into->items, into->count) =
				(struct candidate){.window = child, .depth = parent.depth + 1};
	}
}

xcb_window_t x11_find_window(const struct x11 *x11, const struct pids *owners, uint32_t width,
                             uint32_t height)
{
	xcb_connection_t *c = x11->connection;
	xcb_atom_t pid_property = x11_atom(x11, "_NET_WM_PID");
	struct candidates candidates = {0};
	xcb_window_t best = 0;
	uint64_t best_rank = 0;
	add_mapped_children(c, (struct candidate){.window = x11->root, .depth = 0}, &candidates);
	for (size_t i = 0; i < candidates.count; i++) {
		struct candidate candidate = candidates.items[i];
		if (!pids_contain(owners, x11_owner(x11, candidate.window)) &&
		    !pids_contain(owners, claimed_owner_of(c, candidate.window, pid_property))) {
			if (candidate.depth < MAX_FRAME_DEPTH)
				add_mapped_children(c, candidate, &candidates);
			continue;
		}
		AUTO_FREE xcb_get_geometry_reply_t *size =
			xcb_get_geometry_reply(c, xcb_get_geometry(c, candidate.window), NULL);
		uint64_t rank = 0;
		if (!size)
			rank = 0;
		else if (size->width == width && size->height == height)
			rank = UINT64_MAX;
		else
			rank = (uint64_t)size->width * size->height;
		if (rank > best_rank) {
			best = candidate.window;
			best_rank = rank;
		}
	}
	free(candidates.items);
	return best;
}

void x11_raise(const struct x11 *x11, xcb_window_t window)
{
	xcb_connection_t *c = x11->connection;
	xcb_client_message_event_t activate = {
		.response_type = XCB_CLIENT_MESSAGE,
		.format = 32,
		.window = window,
		.type = x11_atom(x11, "_NET_ACTIVE_WINDOW"),
		.data.data32 = {FROM_PAGER},
	};
	xcb_send_event(c, false, x11->root,
	               XCB_EVENT_MASK_SUBSTRUCTURE_REDIRECT | XCB_EVENT_MASK_SUBSTRUCTURE_NOTIFY,
	               (const char *)&activate);
	free(xcb_request_check(c, xcb_configure_window_checked(c, window, XCB_CONFIG_WINDOW_STACK_MODE,
	                                                       (uint32_t[]){XCB_STACK_MODE_ABOVE})));
}
