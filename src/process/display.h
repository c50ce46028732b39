/* Starts and stops a private Xvfb. */
#pragma once

#include "process/process.h"

enum {
	DISPLAY_COOKIE_BYTES = 16
};

struct display {
	struct process server;
	struct strings changes; /* to a program's environment, for target_environment() */
	unsigned char cookie[DISPLAY_COOKIE_BYTES];
};

bool display_start(struct display *display, unsigned width, unsigned height, struct error *error);
bool display_is_running(struct display *display);
/* This is safe to call on zeroed storage. */
void display_finish(struct display *display);
