/* The program's side of live switching, and of the SDK's knobs. wire/switching.h has the layout. */
#pragma once

#include "wire/wire.h"

/* After that stream's present with that number: takes the setting of the next frame. */
void switching_step(struct wire *wire, uint32_t stream, uint64_t presents);
/* The knob's value in the current setting, or `fallback` if framelab does not turn it. */
double switching_knob(struct wire *wire, const char *name, double fallback);
