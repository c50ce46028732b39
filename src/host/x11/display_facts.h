/* Finds out what kind of display a program gets: local, headless or remote. */
#pragma once

#include "base/process_tree.h"
#include "base/text.h"
#include "host/x11/x11.h"
#include "model/authority.h"

struct display_facts {
	enum display_kind kind;
	char *remote_reason; /* with DISPLAY_REMOTE */
	struct pids servers; /* the Wayland compositor, the X server and its compositor, as far as they are
	                        known */
};

/* `x11` is the connection to the environment's DISPLAY, and need not be open. */
struct display_facts display_facts_find(const struct strings *environment, const struct x11 *x11);
void display_facts_finish(struct display_facts *facts);
/* Whether the X server has its monitors off or its screen saver on. NaN if it cannot say. */
double display_is_off(const struct x11 *x11);
