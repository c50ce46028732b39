/*
 * The counted commands of GL 1.1, for programs that link them. This library is preloaded before all others.
 * Later commands are not exported, because loaders often keep a pointer in a variable of the command's own
 * name.
 */
#include <GL/gl.h>

#include "inject/gl/work.h"

#define FORWARD(symbol, parameters, arguments)                                                               \
	EXPORT void symbol parameters                                                                        \
	{                                                                                                    \
		static void *_Atomic known;                                                                  \
		__typeof__(&(symbol)) wrapper = atomic_load_explicit(&known, memory_order_relaxed);          \
		if (__builtin_expect(!wrapper, 0)) {                                                         \
			wrapper = framelab_counting_wrapper(#symbol, NEXT(symbol), CALLER);                  \
			known = wrapper;                                                                     \
		}                                                                                            \
		if (wrapper)                                                                                 \
			wrapper arguments;                                                                   \
	}

/* clang-format off */
FORWARD(glBegin, (GLenum m), (m))
FORWARD(glCallList, (GLuint l), (l))
FORWARD(glDrawArrays, (GLenum m, GLint f, GLsizei c), (m, f, c))
FORWARD(glDrawElements, (GLenum m, GLsizei c, GLenum t, const void *i), (m, c, t, i))
FORWARD(glTexImage2D, (GLenum t, GLint l, GLint i, GLsizei w, GLsizei h, GLint b, GLenum f, GLenum k, const void *p),
	(t, l, i, w, h, b, f, k, p))
FORWARD(glTexSubImage2D, (GLenum t, GLint l, GLint x, GLint y, GLsizei w, GLsizei h, GLenum f, GLenum k, const void *p),
	(t, l, x, y, w, h, f, k, p))
/* clang-format on */
