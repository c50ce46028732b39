#include <X11/Xatom.h>
#include <stdlib.h>
#include <string.h>

#include "plant.h"
#include <time.h>

static void ask_for_fullscreen(Display *display, Window window)
{
	Atom state = XInternAtom(display, "_NET_WM_STATE_FULLSCREEN", False);
	XChangeProperty(display, window, XInternAtom(display, "_NET_WM_STATE", False), XA_ATOM, 32,
	                PropModeReplace, (unsigned char *)&state, 1);
}

struct plant_window plant_window_open(Display *display, Visual *visual, int depth, int index)
{
	char *cross = NULL;
	int width = (int)strtol(plant_text("size", "160x120"), &cross, 10);
	struct plant_window window = {display, 0, width >> index, (int)strtol(cross + 1, NULL, 10) >> index};
	Window root = DefaultRootWindow(display);
	XSetWindowAttributes attributes = {
		.colormap = XCreateColormap(display, root, visual ? visual : DefaultVisual(display, 0),
	                                    AllocNone),
		.event_mask = StructureNotifyMask,
	};
	window.id = XCreateWindow(display, root, index * width, 0, (unsigned)window.width,
	                          (unsigned)window.height, 0, depth, InputOutput, visual,
	                          CWColormap | CWEventMask | CWBorderPixel, &attributes);
	XStoreName(display, window.id, plant_text("title", "planted"));
	if (plant_number("fullscreen", 0))
		ask_for_fullscreen(display, window.id);
	XMapWindow(display, window.id);
	for (XEvent event = {0}; event.type != MapNotify;)
		XWindowEvent(display, window.id, StructureNotifyMask, &event);
	return window;
}

bool plant_window_frame(struct plant_window *window, long frame)
{
	bool resizes = frame == plant_number("resize-at", 0);
	bool unmaps = frame == plant_number("unmap-at", 0);
	for (XEvent event; XCheckWindowEvent(window->display, window->id, StructureNotifyMask, &event);) {
		window->width = event.type == ConfigureNotify ? event.xconfigure.width : window->width;
		window->height = event.type == ConfigureNotify ? event.xconfigure.height : window->height;
	}
	if (resizes) {
		window->width /= 2;
		window->height /= 2;
		XResizeWindow(window->display, window->id, (unsigned)window->width, (unsigned)window->height);
	}
	if (unmaps)
		XUnmapWindow(window->display, window->id);
	if (resizes || unmaps)
		XSync(window->display, False);
	return resizes;
}

void plant_colour(long frame, float colour[3])
{
	long still_until = plant_number("still-until", 0);
	long freeze_at = plant_number("freeze-at", frame);
	long shown = frame < still_until ? still_until : frame > freeze_at ? freeze_at : frame;
	long picture = shown / plant_number("change-every", 1);
	struct timespec now;
	if (plant_number("timed", 0) && clock_gettime(CLOCK_MONOTONIC, &now) == 0)
		picture = now.tv_nsec / 1000;
	bool is_black = frame >= plant_number("black-at", frame + 1);
	/* Neighbouring pictures differ plainly, and none comes back soon. */
	colour[0] = is_black ? 0 : (float)(64 + picture * 37 % 191) / 255;
	colour[1] = is_black ? 0 : (float)(64 + picture * 59 % 181) / 255;
	colour[2] = is_black ? 0 : 0.5F;
	for (int channel = 0; frame < plant_number("fade-until", 0) && channel < 3; channel++)
		colour[channel] = (float)frame / (float)plant_number("fade-until", 1);
}
