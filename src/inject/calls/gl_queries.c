#include "inject/calls/gl_queries.h"

enum {
	/* An old program may use low names for its queries without asking for them. */
	SPARED_NAMES = 1024
};

const char *gl_string(GLenum name)
{
	const char *string = GL_FUNCTION(glGetString) ? (const char *)GL_FUNCTION(glGetString)(name) : NULL;
	return string ? string : "";
}

GLint gl_integer(GLenum name)
{
	GLint value = 0;
	GL_FUNCTION(glGetIntegerv)(name, &value);
	return value;
}

static bool has_timer_queries(struct gl_version version)
{
	if (version.is_es)
		return strstr(gl_string(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query") != NULL;
	if (version.number >= 33)
		return true;
	if (version.number >= 30)
		return false;
	return strstr(gl_string(GL_EXTENSIONS), "GL_ARB_timer_query") != NULL;
}

void gl_queries_find(struct gl_queries *queries, bool with_extension_names)
{
	struct gl_version version = gl_version_of(gl_string(GL_VERSION));
	queries->generate = framelab_find_gl(with_extension_names ? "glGenQueriesEXT" : "glGenQueries");
	queries->release = framelab_find_gl(with_extension_names ? "glDeleteQueriesEXT" : "glDeleteQueries");
	queries->ask =
		framelab_find_gl(with_extension_names ? "glGetQueryObjectuivEXT" : "glGetQueryObjectuiv");
	queries->has_query_buffer = !version.is_es && version.number >= 44;
}

bool gl_queries_find_timestamps(struct gl_queries *queries)
{
	struct gl_version version = gl_version_of(gl_string(GL_VERSION));
	bool is_es = version.is_es;
	GLint bits = 0;
	if (!has_timer_queries(version))
		return false;
	gl_queries_find(queries, is_es);
	PFNGLGETQUERYIVPROC describe = framelab_find_gl(is_es ? "glGetQueryivEXT" : "glGetQueryiv");
	queries->read = framelab_find_gl(is_es ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v");
	bool can_allocate = queries->generate && queries->release;
	bool can_read = queries->ask && queries->read;
	if (can_allocate && can_read && describe)
		describe(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
	if (bits == 0)
		return false;
	queries->time_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
	queries->needs_flushes = strstr(gl_string(GL_RENDERER), "pipe") != NULL;
	queries->stamp = framelab_find_gl(is_es ? "glQueryCounterEXT" : "glQueryCounter");
	return queries->stamp != NULL;
}

void gl_queries_generate(const struct gl_queries *queries, GLsizei count, GLuint *names)
{
	GLuint spared[SPARED_NAMES];
	queries->generate(SPARED_NAMES, spared);
	queries->generate(count, names);
	queries->release(SPARED_NAMES, spared);
}

GLuint gl_queries_unbind_buffer(const struct gl_queries *queries)
{
	GLint buffer = queries->has_query_buffer ? gl_integer(GL_QUERY_BUFFER_BINDING) : 0;
	if (buffer)
		GL_FUNCTION(glBindBuffer)(GL_QUERY_BUFFER, 0);
	return (GLuint)buffer;
}

void gl_queries_rebind_buffer(GLuint buffer)
{
	if (buffer)
		GL_FUNCTION(glBindBuffer)(GL_QUERY_BUFFER, buffer);
}
