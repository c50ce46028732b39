/* Prints what cheap GL calls and an allocation cost. */
#include <GL/glx.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "plant.h"

enum {
	BATCH = 20000,
	FRAMES = 41,
	KINDS = 4
};

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void call_plainly(int i)
{
	glColor3f((float)i, 0, 0);
}

static void set_state(int i)
{
	glBindTexture(GL_TEXTURE_2D, 1);
}

static void allocate(int i)
{
	void *volatile memory = malloc(16 + (size_t)i % 200);
	free(memory);
}

static void draw_nothing(int i)
{
	glDrawArrays(GL_POINTS, i, 0);
}

int main(int count, char **arguments)
{
	void (*const kinds[])(int) = {call_plainly, set_state, allocate, draw_nothing};
	double costs[KINDS][FRAMES];
	int wanted[] = {GLX_RGBA, GLX_DOUBLEBUFFER, None};
	plant_init(count, arguments);
	Display *display = XOpenDisplay(NULL);
	XVisualInfo *visual = display ? glXChooseVisual(display, DefaultScreen(display), wanted) : NULL;
	if (!visual)
		plant_fail("no GLX visual");
	Window window = plant_window_open(display, visual->visual, visual->depth, 0).id;
	glXMakeCurrent(display, window, glXCreateContext(display, visual, NULL, True));
	glClearColor(1, 1, 1, 1);
	for (int frame = 0; frame < FRAMES; frame++) {
		for (int kind = 0; kind < KINDS; kind++) {
			double begin_ns = now_ns();
			for (int i = 0; i < BATCH; i++)
				kinds[kind](i);
			costs[kind][frame] = (now_ns() - begin_ns) / BATCH;
		}
		glClear(GL_COLOR_BUFFER_BIT);
		glXSwapBuffers(display, window);
	}
	for (int frame = 0; frame < FRAMES; frame++)
		printf("costs %f %f %f %f\n", costs[0][frame], costs[1][frame], costs[2][frame],
		       costs[3][frame]);
	return 0;
}
