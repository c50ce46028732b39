/* Behaviour that tests plant in the GL and the Vulkan program. Every option is `--name value`. */
#pragma once

#include <X11/Xlib.h>
#include <stdbool.h>

/* What plant.c does itself is listed there. Frames count from 1. */
void plant_init(int count, char **arguments);
long plant_number(const char *name, long otherwise);
const char *plant_text(const char *name, const char *otherwise);
bool plant_is(const char *name, const char *value);
__attribute__((noreturn)) void plant_fail(const char *what);

/* A fixed amount of CPU time, however busy the host. */
void plant_spin(long microseconds);
/* Does what is planted before that frame's present. Returns false when there are to be no more frames. */
bool plant_frame(long frame);
/* Its parts in other files. */
void plant_threads_frame(long frame);
void plant_gl_frame(long frame);
void plant_say_once(const char *line);
/* Returns the exit status. */
int plant_finish(void);

struct plant_window {
	Display *display;
	Window id;
	int width, height;
};

/* The second window is half the size of the first. `visual` may be NULL. Returns once it is mapped. */
struct plant_window plant_window_open(Display *display, Visual *visual, int depth, int index);
/* Does what is planted for the first window. Returns whether its size has changed. */
bool plant_window_frame(struct plant_window *window, long frame);
/* The red, green and blue that the frame is to show. */
void plant_colour(long frame, float colour[3]);
