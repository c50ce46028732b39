/*
 * The GL test program. Beside what plant.c offers: --api glx|egl; --windows 2, whose second presents every
 * --second-every frames; --route, the way to the swap; --end finish|flush, which never presents; --fill N, so
 * many blended layers; --hidden 1, which draws them into a texture; --swap-interval N; --bad-swap-every N.
 * --fall-back-at N goes on in a new window with softpipe; --ask-for-reset LIBRARY asks that for the reset
 * status. --groups linked|proc puts debug groups around the drawing, and --marks 1 a frame mark after it.
 * --corner 1 draws a white square at the top left; --odd-state 1 presents in a state that would spoil a
 * screenshot.
 */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glx.h>
#include <dlfcn.h>
#include <framelab/trace.h>
#include <stdio.h>
#include <stdlib.h>

#include "plant.h"

struct view {
	struct plant_window window;
	GLXContext glx_context;
	EGLSurface surface;
	EGLContext egl_context;
};

static Display *display;
static EGLDisplay egl_display;
static void *swap_function;

int planted_main(int count, char **arguments);

static void *find_swap(const char *name, const char *library, const char *lookup_name)
{
	void *(*lookup)(const char *) = NULL;
	if (plant_is("route", "dlsym"))
		return dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), name);
	if (plant_is("route", "default") || plant_is("route", "next"))
		return dlsym(plant_is("route", "next") ? RTLD_NEXT : RTLD_DEFAULT, name);
	if (plant_is("route", "proc"))
		return egl_display ? eglGetProcAddress(name) : glXGetProcAddress((const GLubyte *)name);
	if (plant_is("route", "damage-khr"))
		return eglGetProcAddress("eglSwapBuffersWithDamageKHR");
	if (plant_is("route", "damage-ext"))
		return eglGetProcAddress("eglSwapBuffersWithDamageEXT");
	if (plant_is("route", "dlsym-proc"))
		lookup = dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), lookup_name);
	return lookup ? lookup(name) : NULL;
}

static void open_glx(struct view *view, int index)
{
	int wanted[] = {GLX_RGBA, GLX_DOUBLEBUFFER, GLX_RED_SIZE, 8, None};
	XVisualInfo *visual = glXChooseVisual(display, DefaultScreen(display), wanted);
	if (!visual)
		plant_fail("no GLX visual");
	view->window = plant_window_open(display, visual->visual, visual->depth, index);
	view->glx_context = glXCreateContext(display, visual, NULL, True);
	XFree(visual);
}

static void open_egl(struct view *view, int index)
{
	EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
	EGLConfig config = NULL;
	EGLint count = 0;
	egl_display = eglGetPlatformDisplay(EGL_PLATFORM_X11_KHR, display, NULL);
	if (!eglInitialize(egl_display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
	    !eglChooseConfig(egl_display, wanted, &config, 1, &count) || count == 0)
		plant_fail("no EGL config");
	view->window = plant_window_open(display, NULL, CopyFromParent, index);
	view->surface = eglCreateWindowSurface(egl_display, config, view->window.id, NULL);
	view->egl_context = eglCreateContext(egl_display, config, EGL_NO_CONTEXT, NULL);
}

static void make_current(const struct view *view)
{
	static const struct view *current;
	if (view != current &&
	    !(egl_display ? eglMakeCurrent(egl_display, view->surface, view->surface, view->egl_context)
	                  : (unsigned)glXMakeCurrent(display, view->window.id, view->glx_context)))
		plant_fail("cannot make the context current");
	current = view;
}

static void draw(const struct view *view, long frame)
{
	float colour[3];
	plant_colour(frame, colour);
	glViewport(0, 0, view->window.width, view->window.height);
	glClearColor(colour[0], colour[1], colour[2], 1);
	/* Until then, only a small spot changes, as a loading screen's spinner does. */
	if (frame > 2 && frame < plant_number("spinner-until", 0)) {
		glClearColor(0.2F, 0.2F, 0.2F, 1);
		glClear(GL_COLOR_BUFFER_BIT);
		glEnable(GL_SCISSOR_TEST);
		glScissor(8, 8, view->window.width / 16, view->window.height / 16);
		glClearColor(colour[0], colour[1], colour[2], 1);
	}
	glClear(GL_COLOR_BUFFER_BIT);
	if (plant_number("corner", 0)) {
		glEnable(GL_SCISSOR_TEST);
		glScissor(0, view->window.height - 32, 32, 32);
		glClearColor(1, 1, 1, 0);
		glClear(GL_COLOR_BUFFER_BIT);
	}
	glDisable(GL_SCISSOR_TEST);
	for (long layer = plant_number("fill", 0); layer > 0; layer--) {
		glEnable(GL_BLEND);
		glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
		glColor4f(colour[1], colour[0], colour[2], 0.1F);
		glRectf(-1, -1, 1, 1);
	}
}

static void draw_in_groups(const struct view *view, long frame)
{
	void *(*lookup)(const char *) = egl_display ? (void *)eglGetProcAddress : (void *)glXGetProcAddress;
	PFNGLPUSHDEBUGGROUPPROC push =
		plant_is("groups", "proc") ? lookup("glPushDebugGroup") : (void *)glPushDebugGroup;
	PFNGLPOPDEBUGGROUPPROC pop =
		plant_is("groups", "proc") ? lookup("glPopDebugGroup") : (void *)glPopDebugGroup;
	push(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "scene");
	push(GL_DEBUG_SOURCE_APPLICATION, 0, 5, "clear, and no more");
	draw(view, frame);
	pop();
	pop();
}

/* Nothing then waits for the driver's threads, so work queues up as it does before a GPU. */
static void draw_into_texture(const struct view *view)
{
	GLuint names[2];
	glGenTextures(1, &names[0]);
	glBindTexture(GL_TEXTURE_2D, names[0]);
	glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, view->window.width, view->window.height, 0, GL_RGBA,
	             GL_UNSIGNED_BYTE, NULL);
	glGenFramebuffers(1, &names[1]);
	glBindFramebuffer(GL_FRAMEBUFFER, names[1]);
	glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, names[0], 0);
}

static void present(const struct view *view)
{
	EGLint box[] = {0, 0, 8, 8};
	if (plant_is("end", "finish"))
		glFinish();
	else if (plant_is("end", "flush"))
		glFlush();
	else if (!egl_display && swap_function)
		((__typeof__(&glXSwapBuffers))swap_function)(display, view->window.id);
	else if (!egl_display)
		glXSwapBuffers(display, view->window.id);
	else if (plant_is("route", "damage-khr") || plant_is("route", "damage-ext"))
		((PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC)swap_function)(egl_display, view->surface, box, 1);
	else if (swap_function)
		((__typeof__(&eglSwapBuffers))swap_function)(egl_display, view->surface);
	else
		eglSwapBuffers(egl_display, view->surface);
}

static void present_in_odd_state(const struct view *view)
{
	static const GLenum names[] = {
		GL_PACK_ALIGNMENT,   GL_PACK_ROW_LENGTH,           GL_PACK_SKIP_ROWS,
		GL_PACK_SKIP_PIXELS, GL_PIXEL_PACK_BUFFER_BINDING, GL_READ_FRAMEBUFFER_BINDING};
	static const GLint values[] = {8, 1000, 3, 5, 9, 1};
	GLuint framebuffer = 1;
	GLint value = 0;
	if (!glIsFramebuffer(framebuffer))
		glGenFramebuffers(1, &framebuffer);
	for (int i = 0; i < 4; i++)
		glPixelStorei(names[i], values[i]);
	glBindBuffer(GL_PIXEL_PACK_BUFFER, values[4]);
	glReadBuffer(GL_NONE);
	glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
	glEnable(0);
	present(view);
	if (glGetError() != GL_INVALID_ENUM)
		plant_fail("an error was lost");
	for (int i = 0; i < 6; i++) {
		glGetIntegerv(names[i], &value);
		if (value != values[i])
			plant_fail("the state has changed");
	}
	glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
	glGetIntegerv(GL_READ_BUFFER, &value);
	if (value != GL_NONE)
		plant_fail("the read buffer has changed");
}

/* The program must see its own errors, and none of framelab's. */
static void check_errors(long frame)
{
	long bad_every = plant_number("bad-swap-every", 0);
	if (egl_display && eglGetError() != EGL_SUCCESS)
		plant_fail("an EGL error came from nowhere");
	if (bad_every && frame % bad_every == 0 &&
	    (eglSwapBuffers(egl_display, EGL_NO_SURFACE) || eglGetError() != EGL_BAD_SURFACE))
		plant_fail("a bad swap lost its error");
	if (glGetError() != GL_NO_ERROR)
		plant_fail("a GL error came from nowhere");
}

static void fall_back(struct view *view)
{
	glXMakeCurrent(display, None, NULL);
	XDestroyWindow(display, view->window.id);
	XSync(display, False);
	setenv("GALLIUM_DRIVER", "softpipe", 1);
	display = XOpenDisplay(NULL);
	open_glx(view, 0);
	glXMakeCurrent(display, view->window.id, view->glx_context);
}

static void ask_for_reset(const char *library)
{
	GLenum (*ask)(void) = dlsym(dlopen(library, RTLD_NOW), "glGetGraphicsResetStatusARB");
	if (!ask || ask() == GL_NO_ERROR)
		plant_fail("the reset did not reach the program");
}

int planted_main(int count, char **arguments)
{
	static struct view views[2];
	plant_init(count, arguments);
	int view_count = plant_number("windows", 1) > 1 ? 2 : 1;
	display = XOpenDisplay(NULL);
	if (!display)
		plant_fail("cannot open the display");
	for (int i = 0; i < view_count; i++)
		(plant_is("api", "egl") ? open_egl : open_glx)(&views[i], i);
	make_current(&views[0]);
	if (plant_number("hidden", 0))
		draw_into_texture(&views[0]);
	if (egl_display && plant_text("swap-interval", NULL))
		eglSwapInterval(egl_display, (EGLint)plant_number("swap-interval", 0));
	swap_function = egl_display ? find_swap("eglSwapBuffers", "libEGL.so.1", "eglGetProcAddress")
	                            : find_swap("glXSwapBuffers", "libGL.so.1", "glXGetProcAddressARB");
	if (!swap_function && !plant_is("route", "linked") && plant_text("route", NULL))
		plant_fail("the route leads nowhere");
	for (long frame = 1; plant_frame(frame); frame++) {
		if (frame == plant_number("fall-back-at", 0))
			fall_back(&views[0]);
		plant_window_frame(&views[0].window, frame);
		for (int i = 0; i < view_count; i++) {
			if (i > 0 && frame % plant_number("second-every", 2) != 0)
				continue;
			make_current(&views[i]);
			(plant_text("groups", NULL) ? draw_in_groups : draw)(&views[i], frame);
			plant_gl_frame(frame);
			(plant_number("odd-state", 0) ? present_in_odd_state : present)(&views[i]);
			check_errors(frame);
		}
		if (plant_number("marks", 0))
			FRAMELAB_FRAME();
	}
	if (plant_text("ask-for-reset", NULL))
		ask_for_reset(plant_text("ask-for-reset", NULL));
	return plant_finish();
}

#ifndef PLUG_IN
int main(int count, char **arguments)
{
	return planted_main(count, arguments);
}
#endif
