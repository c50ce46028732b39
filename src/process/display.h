/* Starts and stops a private X display: Xvfb, or Xwayland on a compositor of its own. */
#pragma once

#include "process/compositor.h"

enum {
	DISPLAY_COOKIE_BYTES = 16
};

struct display {
	struct screen screen; /* as it was asked for */
	struct process server;
	struct compositor compositor; /* zeroed for Xvfb */
	struct strings changes;       /* to a program's environment, for target_environment() */
	unsigned char cookie[DISPLAY_COOKIE_BYTES];
};

/* What DISPLAY_SERVER_AUTO means on this machine. Any other server stays. */
enum display_server display_choose_server(enum display_server server);
/* Whether that server's programs are there. The error says what to install. */
bool display_is_installed(enum display_server server, struct error *error);
bool display_start(struct display *display, struct screen screen, struct error *error);
bool display_is_running(struct display *display);
/* This is safe to call on zeroed storage. */
void display_finish(struct display *display);
