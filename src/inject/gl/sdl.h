/* On Wayland, SDL sets EGL's swap interval to 0 and waits for the compositor itself. Only SDL then knows of
 * vsync. */
#pragma once

/* Returns SDL's interval, or 0 unless that context is SDL's. With --no-vsync, it sets the interval to 0
 * first. */
int sdl_swap_interval(const void *context);
