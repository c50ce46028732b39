/*
 * Measures a frame's GPU time with a timestamp before its first drawing, and one before its swap. Timestamps,
 * unlike elapsed time, can stand beside the program's own queries. They are read only once they are
 * available.
 */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>
#include <errno.h>
#include <string.h>

#include "inject/calls/exports.h"
#include "inject/calls/gl_work.h"
#include "inject/gl/version.h"

enum {
	MAX_CONTEXTS = 16,
	FRAMES_IN_FLIGHT = 16,
	/* An old program may use low names for its queries without asking for them. */
	SPARED_NAMES = 1024
};

struct timer {
	_Atomic(const void *) context;
	bool is_tried, is_running;
	/* llvmpipe stamps the time at the end of a batch, wherever in it the query stands. */
	bool needs_flushes;
	bool has_query_buffer;
	PFNGLQUERYCOUNTERPROC stamp; /* NULL where there is none */
	PFNGLGETQUERYOBJECTUIVPROC ask;
	PFNGLGETQUERYOBJECTUI64VPROC read;
	GLuint queries[FRAMES_IN_FLIGHT][2];
	uint64_t time_mask; /* older Intel GPUs have 36 bits, which wrap about once a minute */
	uint32_t epochs[FRAMES_IN_FLIGHT];
	uint32_t started, collected;
};

static struct timer timers[MAX_CONTEXTS];
static THREAD_LOCAL struct timer *current;

void gl_timer_switch_context(const void *context)
{
	current = NULL;
	for (size_t i = 0; context && !current && i < 2 * MAX_CONTEXTS; i++) {
		struct timer *timer = &timers[i % MAX_CONTEXTS];
		const void *none = NULL;
		if (timer->context == context) {
			current = timer;
		} else if (i >= MAX_CONTEXTS) {
			/* No timer has the context, so the second pass claims a free one. */
			if (atomic_compare_exchange_strong(&timer->context, &none, context))
				current = timer;
		}
	}
}

void gl_timer_forget_context(const void *context)
{
	for (struct timer *timer = timers; context && timer < timers + MAX_CONTEXTS; timer++) {
		if (timer->context == context)
			*timer = (struct timer){NULL};
	}
}

static const char *string_of(GLenum name)
{
	const char *string = GL_FUNCTION(glGetString) ? (const char *)GL_FUNCTION(glGetString)(name) : NULL;
	return string ? string : "";
}

static bool has_timer_queries(struct gl_version version)
{
	if (version.is_es)
		return strstr(string_of(GL_EXTENSIONS), "GL_EXT_disjoint_timer_query") != NULL;
	if (version.number >= 33)
		return true;
	if (version.number >= 30)
		return false;
	return strstr(string_of(GL_EXTENSIONS), "GL_ARB_timer_query") != NULL;
}

/* Asks only what the context's version has, so that the program gets no error. */
static void set_up(struct timer *timer)
{
	struct gl_version version = gl_version_of(string_of(GL_VERSION));
	bool is_es = version.is_es;
	GLint bits = 0;
	timer->is_tried = true;
	if (!has_timer_queries(version))
		return;
	PFNGLGENQUERIESPROC generate = framelab_find_gl(is_es ? "glGenQueriesEXT" : "glGenQueries");
	PFNGLGETQUERYIVPROC describe = framelab_find_gl(is_es ? "glGetQueryivEXT" : "glGetQueryiv");
	timer->ask = framelab_find_gl(is_es ? "glGetQueryObjectuivEXT" : "glGetQueryObjectuiv");
	timer->read = framelab_find_gl(is_es ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v");
	PFNGLDELETEQUERIESPROC release = framelab_find_gl(is_es ? "glDeleteQueriesEXT" : "glDeleteQueries");
	GLuint spared[SPARED_NAMES];
	bool can_allocate = generate && release;
	bool can_read = timer->ask && timer->read;
	if (can_allocate && can_read && describe)
		describe(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
	if (bits == 0)
		return;
	timer->time_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
	generate(SPARED_NAMES, spared);
	generate(2 * FRAMES_IN_FLIGHT, &timer->queries[0][0]);
	release(SPARED_NAMES, spared);
	timer->needs_flushes = strstr(string_of(GL_RENDERER), "pipe") != NULL;
	timer->has_query_buffer = !is_es && version.number >= 44;
	timer->stamp = framelab_find_gl(is_es ? "glQueryCounterEXT" : "glQueryCounter");
}

void gl_timer_start(void)
{
	struct timer *timer = current;
	if (!timer || !timer->stamp || timer->is_running)
		return;
	if (timer->started - timer->collected == FRAMES_IN_FLIGHT)
		return;
	timer->is_running = true;
	timer->stamp(timer->queries[timer->started % FRAMES_IN_FLIGHT][0], GL_TIMESTAMP);
	if (timer->needs_flushes)
		GL_FUNCTION(glFlush)();
}

static void collect(struct timer *timer)
{
	GLint buffer = 0;
	if (timer->has_query_buffer)
		GL_FUNCTION(glGetIntegerv)(GL_QUERY_BUFFER_BINDING, &buffer);
	if (buffer)
		GL_FUNCTION(glBindBuffer)(GL_QUERY_BUFFER, 0);
	for (; timer->collected != timer->started; timer->collected++) {
		const GLuint *queries = timer->queries[timer->collected % FRAMES_IN_FLIGHT];
		GLuint is_there = GL_FALSE;
		GLuint64 times_ns[2] = {0};
		timer->ask(queries[1], GL_QUERY_RESULT_AVAILABLE, &is_there);
		if (!is_there)
			break;
		timer->read(queries[0], GL_QUERY_RESULT, &times_ns[0]);
		timer->read(queries[1], GL_QUERY_RESULT, &times_ns[1]);
		tally_add_late(WIRE_GPU_TIME, timer->epochs[timer->collected % FRAMES_IN_FLIGHT],
		               (times_ns[1] - times_ns[0]) & timer->time_mask);
	}
	if (buffer)
		GL_FUNCTION(glBindBuffer)(GL_QUERY_BUFFER, (GLuint)buffer);
}

/* Only a context that ends frames is timed. */
void gl_timer_stop(void)
{
	struct timer *timer = current;
	int saved = errno;
	if (timer && !timer->is_tried)
		set_up(timer);
	if (timer && timer->stamp)
		collect(timer);
	if (timer && timer->stamp && timer->is_running) {
		if (timer->needs_flushes)
			GL_FUNCTION(glFlush)();
		timer->epochs[timer->started % FRAMES_IN_FLIGHT] = tally_epoch();
		timer->stamp(timer->queries[timer->started++ % FRAMES_IN_FLIGHT][1], GL_TIMESTAMP);
		timer->is_running = false;
	}
	errno = saved;
}
