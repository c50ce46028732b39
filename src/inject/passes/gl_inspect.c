#include "inject/passes/gl_inspect.h"

#include <errno.h>
#include <stdlib.h>

#include "inject/passes/gl_bindings.h"
#include "inject/passes/gl_thumbnail.h"

enum {
	QUERIES_AT_ONCE = 4096
};

struct gl_inspection {
	struct gl_version version;
	uint32_t pass; /* its number, or 0 outside the frame */
	bool has_changed_target;
	uint32_t window_width, window_height;

	/* The draw or dispatch under way. */
	bool is_in_work, is_dispatch, is_counting;
	struct gpu_work work;
	struct fields fields;

	struct gl_queries gl;
	GLenum query_target; /* 0 where samples cannot be counted */
	GLuint queries[QUERIES_AT_ONCE];
	struct wire_note *notes[QUERIES_AT_ONCE];
	size_t query_count;
};

static struct gl_inspection *create(void)
{
	struct gl_inspection *inspection = calloc(1, sizeof(*inspection));
	if (!inspection)
		return NULL;
	struct gl_version version = gl_version_of(gl_string(GL_VERSION));
	inspection->version = version;
	if (version.number < (version.is_es ? 30 : 15))
		return inspection;
	/* OpenGL ES tells only whether there were any. */
	inspection->query_target = version.is_es ? GL_ANY_SAMPLES_PASSED : GL_SAMPLES_PASSED;
	gl_queries_find(&inspection->gl, false);
	gl_queries_generate(&inspection->gl, QUERIES_AT_ONCE, inspection->queries);
	return inspection;
}

void gl_inspect_begin_pass(struct gl_context *context)
{
	if (inspect_frames_left() != 0) {
		if (context->inspection)
			context->inspection->pass = 0;
		return;
	}
	if (!context->inspection)
		context->inspection = create();
	struct gl_inspection *inspection = context->inspection;
	if (!inspection)
		return;
	bool is_window = context->pass->target->facts.kind == TARGET_WINDOW;
	if (is_window)
		framelab_window_size(&inspection->window_width, &inspection->window_height);
	GLint samples = 0;
	if (is_window && context->draw_framebuffer == 0)
		GL_FUNCTION(glGetIntegerv)(GL_SAMPLES, &samples);
	inspection->pass = inspect_add_pass(context->pass, is_window ? inspection->window_width : 0,
	                                    is_window ? inspection->window_height : 0, (uint32_t)samples);
}

void gl_inspect_leave_target(struct gl_context *context)
{
	struct gl_inspection *inspection = context->inspection;
	if (!inspection || !inspection->has_changed_target)
		return;
	int saved = errno;
	inspection->has_changed_target = false;
	if (inspect_frames_left() == 0 && inspect_wants_thumbnail())
		gl_thumbnail_take(context, inspection->version, inspection->pass, inspection->window_width,
		                  inspection->window_height);
	errno = saved;
}

void gl_inspect_note_fill(struct gl_context *context)
{
	if (context->inspection && context->inspection->pass)
		context->inspection->has_changed_target = true;
}

static void collect(struct gl_inspection *inspection)
{
	if (inspection->query_count == 0)
		return;
	GLuint buffer = gl_queries_unbind_buffer(&inspection->gl);
	for (size_t i = 0; i < inspection->query_count; i++) {
		GLuint samples = 0;
		inspection->gl.ask(inspection->queries[i], GL_QUERY_RESULT, &samples);
		if (samples == 0 || inspection->query_target == GL_SAMPLES_PASSED)
			inspection->notes[i]->value = (uint64_t)samples + 1;
		else
			inspection->notes[i]->value = WIRE_SOME_SAMPLES;
	}
	gl_queries_rebind_buffer(buffer);
	inspection->query_count = 0;
}

/* Only one occlusion query of any kind can be active. */
static bool program_counts_samples(struct gl_version version)
{
	const struct {
		GLenum target;
		bool exists;
	} kinds[] = {{GL_SAMPLES_PASSED, !version.is_es},
	             {GL_ANY_SAMPLES_PASSED, version.is_es || version.number >= 33},
	             {GL_ANY_SAMPLES_PASSED_CONSERVATIVE, version.is_es || version.number >= 43}};
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		GLint active = 0;
		if (kinds[i].exists)
			GL_FUNCTION(glGetQueryiv)(kinds[i].target, GL_CURRENT_QUERY, &active);
		if (active)
			return true;
	}
	return false;
}

void gl_inspect_begin_work(struct gl_context *context, struct call *call, struct gpu_work work)
{
	struct gl_inspection *inspection = context->inspection;
	if (!inspection || !inspection->pass)
		return;
	struct fields *fields = &inspection->fields;
	call->is_inspected = true;
	inspection->is_in_work = true;
	inspection->is_dispatch = context->kind == WORK_DISPATCH;
	inspection->work = work;
	fields->length = 0;
	fields_add(fields, "call", call->command->name);
	fields_add(fields, "shader", context->used_shader->name);
	fields_add(fields, "label", groups_innermost(&context->groups));
	gl_bindings_describe(context, inspection->version, call->command->name, fields);
	if (inspection->is_dispatch)
		return;
	inspection->has_changed_target = true;
	inspection->is_counting = inspection->query_target && !program_counts_samples(inspection->version);
	if (inspection->is_counting)
		GL_FUNCTION(glBeginQuery)
	(inspection->query_target, inspection->queries[inspection->query_count]);
}

static const char *name_of_enum(int64_t value)
{
	static const char *const modes[] = {"GL_POINTS",
	                                    "GL_LINES",
	                                    "GL_LINE_LOOP",
	                                    "GL_LINE_STRIP",
	                                    "GL_TRIANGLES",
	                                    "GL_TRIANGLE_STRIP",
	                                    "GL_TRIANGLE_FAN",
	                                    "GL_QUADS",
	                                    "GL_QUAD_STRIP",
	                                    "GL_POLYGON",
	                                    "GL_LINES_ADJACENCY",
	                                    "GL_LINE_STRIP_ADJACENCY",
	                                    "GL_TRIANGLES_ADJACENCY",
	                                    "GL_TRIANGLE_STRIP_ADJACENCY",
	                                    "GL_PATCHES"};
	switch (value) {
	case GL_UNSIGNED_BYTE:
		return "GL_UNSIGNED_BYTE";
	case GL_UNSIGNED_SHORT:
		return "GL_UNSIGNED_SHORT";
	case GL_UNSIGNED_INT:
		return "GL_UNSIGNED_INT";
	default:
		return value >= 0 && value <= GL_PATCHES ? modes[value] : NULL;
	}
}

void gl_inspect_argument(const char *name, int64_t value)
{
	struct fields *fields = &gl_context_current()->inspection->fields;
	bool is_enum = strcmp(name, ".mode") == 0 || strcmp(name, ".type") == 0;
	if (is_enum && name_of_enum(value))
		fields_add(fields, name, name_of_enum(value));
	else
		fields_add_number(fields, name, value);
}

void gl_inspect_set_vertices(struct gl_context *context, uint64_t vertices)
{
	if (context->inspection)
		context->inspection->work.elements = vertices;
}

void gl_inspect_end_work(struct gl_context *context)
{
	struct gl_inspection *inspection = context->inspection;
	if (!inspection || !inspection->is_in_work)
		return;
	struct fields *fields = &inspection->fields;
	inspection->is_in_work = false;
	fields_add_work(fields, inspection->work, inspection->is_dispatch);
	struct wire_note *note =
		inspect_add_work(inspection->pass, inspection->is_dispatch, fields->bytes, fields->length);
	if (!inspection->is_counting)
		return;
	inspection->is_counting = false;
	GL_FUNCTION(glEndQuery)(inspection->query_target);
	if (note)
		inspection->notes[inspection->query_count++] = note;
	if (inspection->query_count == QUERIES_AT_ONCE)
		collect(inspection);
}

void gl_inspect_collect(void)
{
	struct gl_inspection *inspection = gl_context_current()->inspection;
	int saved = errno;
	if (inspection)
		collect(inspection);
	errno = saved;
}

void gl_inspect_finish(struct gl_context *context)
{
	free(context->inspection);
	context->inspection = NULL;
}
