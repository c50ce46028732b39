/* Gives the program the same random seeds in every run under a pinned clock. */
#pragma once

/* Overwrites random bytes that the code at `caller` has got. Only the library for pinned clocks has it. */
void seeds_replace(void *bytes, long length, const void *caller) __attribute__((weak, visibility("hidden")));
