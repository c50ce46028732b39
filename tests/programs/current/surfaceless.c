/* Finishes 30 frames with no display, on whichever GPU EGL finds. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stddef.h>

int main(void)
{
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
	if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API))
		return 1;
	if (!eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, NULL, NULL, NULL)))
		return 1;
	for (int frame = 0; frame < 30; frame++)
		glFinish();
	return 0;
}
