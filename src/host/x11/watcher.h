/* Notes each new picture in an X window, on a thread and a connection of its own so as to miss none. */
#pragma once

#include "base/error.h"
#include "host/x11/x11.h"
#include "model/observations.h"

struct watcher;

/* `display` and `cookie` are as for x11_connect(). */
struct watcher *watcher_create(const char *display, const unsigned char *cookie, xcb_window_t window,
                               struct error *error);
/* Appends what it has seen since the last time. Returns false once the window has gone. */
bool watcher_collect(struct watcher *watcher, struct pictures *into);
/* This is safe to call with NULL. */
void watcher_destroy(struct watcher *watcher);
