/*
 * GLX never says that a drawable is gone, so the calls that destroy windows are overheard. The next window
 * that the process presents to then carries its stream on.
 */
#include <GL/glx.h>

#include "inject/gl/hooks.h"

static int destroy_x_window(__typeof__(&XDestroyWindow) real, Display *display, Window window)
{
	recorder_streams_retire(WIRE_API_GLX, NULL, window);
	return real(display, window);
}

static void destroy_glx_window(__typeof__(&glXDestroyWindow) real, Display *display, GLXWindow window)
{
	recorder_streams_retire(WIRE_API_GLX, NULL, window);
	real(display, window);
}

static int close_display(__typeof__(&XCloseDisplay) real, Display *display)
{
	recorder_streams_retire(WIRE_API_GLX, display, 0);
	return real(display);
}

HOOK_EXPORTED(int, XDestroyWindow, destroy_x_window, (Display * display, Window window), (display, window), 0)
HOOK_EXPORTED(int, XCloseDisplay, close_display, (Display * display), (display), 0)
HOOK_EXPORTED(void, glXDestroyWindow, destroy_glx_window, (Display * display, GLXWindow window),
              (display, window), 0)
