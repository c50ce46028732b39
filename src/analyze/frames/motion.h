/*
 * Tells a scene that moves from a loading screen, with its spinner or its fade. docs/method.md has the rule.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MOTION_STEP_NS INT64_C(200000000)

enum {
	MOTION_CELLS = 64
};

/* Zeroed storage has seen nothing. */
struct motion {
	float colours[MOTION_CELLS][MOTION_CELLS][3];
	float changes[MOTION_CELLS][MOTION_CELLS][3]; /* in the last step */
	unsigned steps;
	unsigned history; /* a bit for each step that moved, the latest lowest */
};

/* Takes a picture about each MOTION_STEP_NS, with `bits` a channel. Returns whether it is animating now. */
bool motion_add(struct motion *motion, const uint32_t *pixels, unsigned width, unsigned height,
                unsigned bits);
