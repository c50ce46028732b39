/* Gives a private X display a refresh rate. */
#pragma once

#include "host/x11/x11.h"

/* Xvfb's own mode has a rate of 0, by which programs divide. This replaces it with one of 60 Hz. */
void display_mode_set(const struct x11 *x11, unsigned width, unsigned height);
