/*
 * The GL commands that inject/recorder/work.h counts. An extension's command shares the hook of its core
 * twin.
 */
#include "inject/gl/work.h"

#include <GL/gl.h>
#include <string.h>

#include "inject/recorder/work.h"

/* Defines the hook of a command that counts by `note` and calls on. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a list in parentheses. */
#define COUNTED(symbol, parameters, arguments, note)                                                         \
	extern struct hook hook_##symbol;                                                                    \
	static inline void count_##symbol(void(*real) parameters, HOOK_SPREAD parameters)                    \
	{                                                                                                    \
		(note);                                                                                      \
		real arguments;                                                                              \
	}                                                                                                    \
	HOOK(void, symbol, WIRE_ON_PRESENT, count_##symbol, parameters, arguments)
/* NOLINTEND(bugprone-macro-parentheses) */

#define DRAW(vertices, instances) work_add_draws(1, (uint32_t)(vertices) * (uint32_t)(instances))
#define UPLOAD(width, height, depth)                                                                         \
	work_add_texels((uint32_t)(width) * (uint32_t)(height) * (uint32_t)(depth))

static void note_multiple(const GLsizei *counts, GLsizei draws)
{
	for (GLsizei i = 0; counts && i < draws; i++)
		DRAW(counts[i], 1);
}

/* The parameters that do not matter here have one letter. */
/* clang-format off */
COUNTED(glBegin, (GLenum m), (m), DRAW(0, 0))
COUNTED(glCallList, (GLuint l), (l), DRAW(0, 0))
COUNTED(glDrawArrays, (GLenum m, GLint f, GLsizei count), (m, f, count), DRAW(count, 1))
COUNTED(glDrawElements, (GLenum m, GLsizei count, GLenum t, const void *i), (m, count, t, i), DRAW(count, 1))
COUNTED(glDrawRangeElements, (GLenum m, GLuint s, GLuint e, GLsizei count, GLenum t, const void *i),
	(m, s, e, count, t, i), DRAW(count, 1))
COUNTED(glDrawElementsBaseVertex, (GLenum m, GLsizei count, GLenum t, const void *i, GLint b),
	(m, count, t, i, b), DRAW(count, 1))
COUNTED(glDrawRangeElementsBaseVertex, (GLenum m, GLuint s, GLuint e, GLsizei count, GLenum t, const void *i, GLint b),
	(m, s, e, count, t, i, b), DRAW(count, 1))
COUNTED(glDrawArraysInstanced, (GLenum m, GLint f, GLsizei count, GLsizei copies), (m, f, count, copies),
	DRAW(count, copies))
COUNTED(glDrawArraysInstancedBaseInstance, (GLenum m, GLint f, GLsizei count, GLsizei copies, GLuint n),
	(m, f, count, copies, n), DRAW(count, copies))
COUNTED(glDrawElementsInstanced, (GLenum m, GLsizei count, GLenum t, const void *i, GLsizei copies),
	(m, count, t, i, copies), DRAW(count, copies))
COUNTED(glDrawElementsInstancedBaseVertex, (GLenum m, GLsizei count, GLenum t, const void *i, GLsizei copies, GLint b),
	(m, count, t, i, copies, b), DRAW(count, copies))
COUNTED(glDrawElementsInstancedBaseVertexBaseInstance,
	(GLenum m, GLsizei count, GLenum t, const void *i, GLsizei copies, GLint b, GLuint n),
	(m, count, t, i, copies, b, n), DRAW(count, copies))
COUNTED(glMultiDrawArrays, (GLenum m, const GLint *f, const GLsizei *counts, GLsizei draws), (m, f, counts, draws),
	note_multiple(counts, draws))
COUNTED(glMultiDrawElements, (GLenum m, const GLsizei *counts, GLenum t, const void *const *i, GLsizei draws),
	(m, counts, t, i, draws), note_multiple(counts, draws))
COUNTED(glDrawArraysIndirect, (GLenum m, const void *i), (m, i), DRAW(0, 0))
COUNTED(glDrawElementsIndirect, (GLenum m, GLenum t, const void *i), (m, t, i), DRAW(0, 0))
COUNTED(glMultiDrawArraysIndirect, (GLenum m, const void *i, GLsizei draws, GLsizei s), (m, i, draws, s),
	work_add_draws((uint32_t)draws, 0))
COUNTED(glMultiDrawElementsIndirect, (GLenum m, GLenum t, const void *i, GLsizei draws, GLsizei s),
	(m, t, i, draws, s), work_add_draws((uint32_t)draws, 0))
COUNTED(glTexImage2D,
	(GLenum t, GLint l, GLint i, GLsizei width, GLsizei height, GLint b, GLenum f, GLenum k, const void *pixels),
	(t, l, i, width, height, b, f, k, pixels), UPLOAD(width, height, pixels != NULL))
COUNTED(glTexSubImage2D,
	(GLenum t, GLint l, GLint x, GLint y, GLsizei width, GLsizei height, GLenum f, GLenum k, const void *p),
	(t, l, x, y, width, height, f, k, p), UPLOAD(width, height, 1))
COUNTED(glTexSubImage3D,
	(GLenum t, GLint l, GLint x, GLint y, GLint z, GLsizei width, GLsizei height, GLsizei depth, GLenum f, GLenum k,
	 const void *p),
	(t, l, x, y, z, width, height, depth, f, k, p), UPLOAD(width, height, depth))
COUNTED(glTextureSubImage2D,
	(GLuint t, GLint l, GLint x, GLint y, GLsizei width, GLsizei height, GLenum f, GLenum k, const void *p),
	(t, l, x, y, width, height, f, k, p), UPLOAD(width, height, 1))
COUNTED(glCompressedTexImage2D,
	(GLenum t, GLint l, GLenum i, GLsizei width, GLsizei height, GLint b, GLsizei s, const void *pixels),
	(t, l, i, width, height, b, s, pixels), UPLOAD(width, height, pixels != NULL))
COUNTED(glCompressedTexSubImage2D,
	(GLenum t, GLint l, GLint x, GLint y, GLsizei width, GLsizei height, GLenum f, GLsizei s, const void *p),
	(t, l, x, y, width, height, f, s, p), UPLOAD(width, height, 1))
/* clang-format on */

static struct hook *const hooks[] = {
	&hook_glBegin,
	&hook_glCallList,
	&hook_glDrawArrays,
	&hook_glDrawElements,
	&hook_glDrawRangeElements,
	&hook_glDrawElementsBaseVertex,
	&hook_glDrawRangeElementsBaseVertex,
	&hook_glDrawArraysInstanced,
	&hook_glDrawArraysInstancedBaseInstance,
	&hook_glDrawElementsInstanced,
	&hook_glDrawElementsInstancedBaseVertex,
	&hook_glDrawElementsInstancedBaseVertexBaseInstance,
	&hook_glMultiDrawArrays,
	&hook_glMultiDrawElements,
	&hook_glDrawArraysIndirect,
	&hook_glDrawElementsIndirect,
	&hook_glMultiDrawArraysIndirect,
	&hook_glMultiDrawElementsIndirect,
	&hook_glTexImage2D,
	&hook_glTexSubImage2D,
	&hook_glTexSubImage3D,
	&hook_glTextureSubImage2D,
	&hook_glCompressedTexImage2D,
	&hook_glCompressedTexSubImage2D,
	NULL,
};

static bool is_twin_suffix(const char *suffix)
{
	return !*suffix || strcmp(suffix, "ARB") == 0 || strcmp(suffix, "EXT") == 0 ||
	       strcmp(suffix, "OES") == 0;
}

struct hook *work_hook_find(const char *name)
{
	/* That one has a parameter more than the core command. */
	if (!name || !symbol_is_of_gl(name) || strcmp(name, "glTextureSubImage2DEXT") == 0)
		return NULL;
	for (struct hook *const *hook = hooks; *hook; hook++) {
		size_t length = strlen((*hook)->name);
		if (strncmp((*hook)->name, name, length) == 0 && is_twin_suffix(name + length))
			return *hook;
	}
	return NULL;
}

void *framelab_counting_wrapper(const char *name, void *next, const void *caller)
{
	struct hook *hook = work_hook_find(name);
	if (!next)
		next = hook_resolve_linked(hook, caller);
	return hook_wrap(hook, next);
}
