/* Stands in for the GL library of a GPU that has been reset. */
#include <GL/gl.h>

GLenum glGetGraphicsResetStatusARB(void);

GLenum glGetGraphicsResetStatusARB(void)
{
	return GL_GUILTY_CONTEXT_RESET_ARB;
}
