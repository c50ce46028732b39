/* Describes the private display of a headless run. */
#pragma once

#include <stdbool.h>

enum display_server {
	DISPLAY_SERVER_AUTO, /* Weston where there is a GPU, and otherwise Xvfb */
	DISPLAY_SERVER_XVFB,
	DISPLAY_SERVER_WESTON,
	DISPLAY_SERVER_COUNT
};

struct screen {
	unsigned width, height;
	enum display_server server;
};

static inline bool screens_are_equal(struct screen a, struct screen b)
{
	return a.width == b.width && a.height == b.height && a.server == b.server;
}
