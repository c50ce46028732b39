/* Stands in for a GPU whose timestamps wrap: after 26 bits, or 67 ms. Preloaded, it takes the place of libGL.
 */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

enum {
	BITS = 26
};

void *glXGetProcAddressARB(const char *name);

void glGetQueryiv(GLenum target, GLenum name, GLint *value)
{
	((PFNGLGETQUERYIVPROC)glXGetProcAddressARB("glGetQueryiv"))(target, name, value);
	if (name == GL_QUERY_COUNTER_BITS)
		*value = BITS;
}

void glGetQueryObjectui64v(GLuint query, GLenum name, GLuint64 *value)
{
	((PFNGLGETQUERYOBJECTUI64VPROC)glXGetProcAddressARB("glGetQueryObjectui64v"))(query, name, value);
	*value &= (1U << BITS) - 1;
}
