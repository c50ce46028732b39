/* Finds what the current GL context offers for timestamps. It asks only what the context's version has. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdint.h>

#include "inject/calls/exports.h"
#include "inject/gl/version.h"

/* A function of any loaded GL library, with the type that the header gives it. It may be NULL. */
#define GL_FUNCTION(name)                                                                                    \
	({                                                                                                   \
		static void *_Atomic cache;                                                                  \
		if (!cache)                                                                                  \
			cache = framelab_find_gl(#name);                                                     \
		(__typeof__(&(name)))cache;                                                                  \
	})

struct gl_queries {
	PFNGLGENQUERIESPROC generate;
	PFNGLDELETEQUERIESPROC release;
	PFNGLGETQUERYOBJECTUIVPROC ask;
	PFNGLQUERYCOUNTERPROC stamp; /* NULL where there are no timestamps */
	PFNGLGETQUERYOBJECTUI64VPROC read;
	uint64_t time_mask; /* older Intel GPUs have 36 bits, which wrap about once a minute */
	/* llvmpipe stamps the time at the end of a batch, wherever in it the query stands. */
	bool needs_flushes;
	bool has_query_buffer;
};

/* Returns "" in place of NULL. */
const char *gl_string(GLenum name);
GLint gl_integer(GLenum name);

/* This is for a context that has queries of some kind. */
void gl_queries_find(struct gl_queries *queries, bool with_extension_names);
/* For zeroed storage. Returns whether the context has timestamps. */
bool gl_queries_find_timestamps(struct gl_queries *queries);
void gl_queries_generate(const struct gl_queries *queries, GLsizei count, GLuint *names);
/* Results go to the query buffer, if the program has bound one. Put these two around the reading of results.
 */
GLuint gl_queries_unbind_buffer(const struct gl_queries *queries);
void gl_queries_rebind_buffer(GLuint buffer);
