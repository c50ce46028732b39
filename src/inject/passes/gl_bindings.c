#include "inject/passes/gl_bindings.h"

#include "inject/field.h"
#include "inject/passes/table.h"

enum {
	SAMPLER_EXTERNAL_OES = 0x8D66,
	TEXTURE_EXTERNAL_OES = 0x8D65,
	MAX_SAMPLERS = 64,
	MAX_ATTRIBUTES = 16
};

/* The uniforms of a program that name a unit. */
struct samplers {
	uint32_t generation; /* of the objects */
	size_t count;
	struct {
		GLint location;
		GLenum target; /* of the texture; 0 for an image */
	} items[MAX_SAMPLERS];
};

struct asking {
	const struct gl_context *context;
	struct gl_version version;
	struct fields *fields;
};

static bool is_at_least(const struct asking *asking, int desktop, int es)
{
	return asking->version.number >= (asking->version.is_es ? es : desktop);
}

static void add_object(const struct asking *asking, GLenum kind, GLint name)
{
	const struct gl_object *object = gl_object_of(asking->context, kind, (GLuint)name);
	if (object)
		fields_add_object(asking->fields, kind == GL_TEXTURE ? "texture" : "buffer", object->label,
		                  (GLuint)name);
}

static void add_indexed(const struct asking *asking, GLenum kind, GLenum binding, GLint index)
{
	GLint name = 0;
	GL_FUNCTION(glGetIntegeri_v)(binding, (GLuint)index, &name);
	add_object(asking, kind, name);
}

#define OF_EACH_TYPE(name)                                                                                   \
	case GL_##name:                                                                                      \
	case GL_INT_##name:                                                                                  \
	case GL_UNSIGNED_INT_##name

/* Returns 0 for what is no sampler. */
static GLenum target_of_sampler(GLenum type)
{
	/* clang-format off */
	switch (type) {
	OF_EACH_TYPE(SAMPLER_1D): case GL_SAMPLER_1D_SHADOW: return GL_TEXTURE_1D;
	OF_EACH_TYPE(SAMPLER_2D): case GL_SAMPLER_2D_SHADOW: return GL_TEXTURE_2D;
	OF_EACH_TYPE(SAMPLER_3D): return GL_TEXTURE_3D;
	OF_EACH_TYPE(SAMPLER_CUBE): case GL_SAMPLER_CUBE_SHADOW: return GL_TEXTURE_CUBE_MAP;
	OF_EACH_TYPE(SAMPLER_1D_ARRAY): case GL_SAMPLER_1D_ARRAY_SHADOW: return GL_TEXTURE_1D_ARRAY;
	OF_EACH_TYPE(SAMPLER_2D_ARRAY): case GL_SAMPLER_2D_ARRAY_SHADOW: return GL_TEXTURE_2D_ARRAY;
	OF_EACH_TYPE(SAMPLER_CUBE_MAP_ARRAY): case GL_SAMPLER_CUBE_MAP_ARRAY_SHADOW: return GL_TEXTURE_CUBE_MAP_ARRAY;
	OF_EACH_TYPE(SAMPLER_2D_RECT): case GL_SAMPLER_2D_RECT_SHADOW: return GL_TEXTURE_RECTANGLE;
	OF_EACH_TYPE(SAMPLER_2D_MULTISAMPLE): return GL_TEXTURE_2D_MULTISAMPLE;
	OF_EACH_TYPE(SAMPLER_2D_MULTISAMPLE_ARRAY): return GL_TEXTURE_2D_MULTISAMPLE_ARRAY;
	OF_EACH_TYPE(SAMPLER_BUFFER): return GL_TEXTURE_BUFFER;
	case SAMPLER_EXTERNAL_OES: return TEXTURE_EXTERNAL_OES;
	default: return 0;
	}
	/* clang-format on */
}

static void find_samplers(GLuint program, struct samplers *samplers)
{
	GLint count = 0;
	GL_FUNCTION(glGetProgramiv)(program, GL_ACTIVE_UNIFORMS, &count);
	for (GLint i = 0; i < count; i++) {
		char name[256] = {0};
		GLint size = 0;
		GLenum type = 0;
		GL_FUNCTION(glGetActiveUniform)
		(program, (GLuint)i, sizeof(name) - 16, NULL, &size, &type, name);
		bool is_image = type >= GL_IMAGE_1D && type <= GL_UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY;
		if (!is_image && !target_of_sampler(type))
			continue;
		for (GLint element = 0; element < size && samplers->count < MAX_SAMPLERS; element++) {
			char *bracket = strrchr(name, '[');
			if (element > 0 && bracket) {
				bracket[1] = '\0';
				FIELD_APPEND_NUMBER(name, (uint32_t)element);
				FIELD_APPEND(name, "]");
			}
			GLint location = GL_FUNCTION(glGetUniformLocation)(program, name);
			samplers->items[samplers->count].location = location;
			samplers->items[samplers->count].target = target_of_sampler(type);
			samplers->count += location >= 0;
		}
	}
}

static void add_textures(const struct asking *asking, GLuint program)
{
	struct table_key key = {.kind = TABLE_GL_SAMPLERS, .owner = asking->context->id, .name = program};
	struct samplers *samplers = table_get(key, sizeof(*samplers));
	if (!samplers)
		return;
	if (samplers->generation != gl_objects_generation()) {
		*samplers = (struct samplers){.generation = gl_objects_generation()};
		find_samplers(program, samplers);
	}
	for (size_t i = 0; i < samplers->count; i++) {
		GLint unit[2] = {0};
		GLenum target = samplers->items[i].target;
		GL_FUNCTION(glGetUniformiv)(program, samplers->items[i].location, unit);
		if (target)
			add_object(asking, GL_TEXTURE,
			           (GLint)gl_bound_texture(asking->context, (uint32_t)unit[0], target));
		else
			add_indexed(asking, GL_TEXTURE, GL_IMAGE_BINDING_NAME, unit[0]);
	}
}

static void add_blocks(const struct asking *asking, GLuint program)
{
	GLint count = 0;
	GLint binding = 0;
	if (is_at_least(asking, 31, 30))
		GL_FUNCTION(glGetProgramiv)(program, GL_ACTIVE_UNIFORM_BLOCKS, &count);
	for (GLint i = 0; i < count; i++) {
		GL_FUNCTION(glGetActiveUniformBlockiv)
		(program, (GLuint)i, GL_UNIFORM_BLOCK_BINDING, &binding);
		add_indexed(asking, GL_BUFFER, GL_UNIFORM_BUFFER_BINDING, binding);
	}
	count = 0;
	if (is_at_least(asking, 43, 31))
		GL_FUNCTION(glGetProgramInterfaceiv)
	(program, GL_SHADER_STORAGE_BLOCK, GL_ACTIVE_RESOURCES, &count);
	for (GLint i = 0; i < count; i++) {
		PFNGLGETPROGRAMRESOURCEIVPROC ask = GL_FUNCTION(glGetProgramResourceiv);
		ask(program, GL_SHADER_STORAGE_BLOCK, (GLuint)i, 1, &(GLenum){GL_BUFFER_BINDING}, 1, NULL,
		    &binding);
		add_indexed(asking, GL_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING, binding);
	}
}

static void add_program(const struct asking *asking, GLuint program)
{
	GLint is_linked = GL_FALSE;
	if (program && is_at_least(asking, 20, 20) && GL_FUNCTION(glIsProgram)(program))
		GL_FUNCTION(glGetProgramiv)(program, GL_LINK_STATUS, &is_linked);
	if (!is_linked)
		return;
	add_blocks(asking, program);
	add_textures(asking, program);
}

static void add_resources(const struct asking *asking)
{
	const struct gl_context *context = asking->context;
	const struct gl_object *pipeline = gl_object_of(context, GL_PROGRAM_PIPELINE, context->pipeline);
	if (context->program) {
		add_program(asking, context->program);
		return;
	}
	for (size_t stage = 0; pipeline && stage < STAGE_OTHER; stage++)
		add_program(asking, pipeline->program.attached[stage]);
	for (uint32_t unit = 0; !pipeline && unit < 32; unit++) {
		if (context->textured_units >> unit & 1)
			add_object(asking, GL_TEXTURE, (GLint)gl_bound_texture(context, unit, GL_TEXTURE_2D));
	}
}

static void add_vertex_buffers(const struct asking *asking, const char *command)
{
	const struct gl_context *context = asking->context;
	if (!is_at_least(asking, 15, 11) || !strstr(command, "Draw"))
		return;
	if (context->has_old_arrays && GL_FUNCTION(glIsEnabled)(GL_VERTEX_ARRAY))
		add_object(asking, GL_BUFFER, gl_integer(GL_VERTEX_ARRAY_BUFFER_BINDING));
	GLint attributes = is_at_least(asking, 20, 20) ? gl_integer(GL_MAX_VERTEX_ATTRIBS) : 0;
	for (GLint i = 0; i < attributes && i < MAX_ATTRIBUTES; i++) {
		GLint value = 0;
		GL_FUNCTION(glGetVertexAttribiv)((GLuint)i, GL_VERTEX_ATTRIB_ARRAY_ENABLED, &value);
		if (!value)
			continue;
		GL_FUNCTION(glGetVertexAttribiv)((GLuint)i, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &value);
		add_object(asking, GL_BUFFER, value);
	}
	if (strstr(command, "Elements"))
		add_object(asking, GL_BUFFER, gl_integer(GL_ELEMENT_ARRAY_BUFFER_BINDING));
	if (strstr(command, "Indirect"))
		add_object(asking, GL_BUFFER, gl_integer(GL_DRAW_INDIRECT_BUFFER_BINDING));
}

static void add_state(const struct asking *asking)
{
	__typeof__(&glIsEnabled) is_enabled = GL_FUNCTION(glIsEnabled);
	bool is_discarded = is_at_least(asking, 30, 30) && is_enabled(GL_RASTERIZER_DISCARD);
	if (is_enabled(GL_BLEND))
		fields_add(asking->fields, "state", "blend");
	if (is_enabled(GL_DEPTH_TEST))
		fields_add(asking->fields, "state", "depth-test");
	if (is_enabled(GL_STENCIL_TEST))
		fields_add(asking->fields, "state", "stencil-test");
	if (is_discarded)
		fields_add(asking->fields, "state", "rasterizer-discard");
}

void gl_bindings_describe(const struct gl_context *context, struct gl_version version, const char *command,
                          struct fields *fields)
{
	struct asking asking = {.context = context, .version = version, .fields = fields};
	if (context->kind == WORK_DRAW) {
		add_state(&asking);
		add_vertex_buffers(&asking, command);
	} else if (strstr(command, "Indirect")) {
		add_object(&asking, GL_BUFFER, gl_integer(GL_DISPATCH_INDIRECT_BUFFER_BINDING));
	}
	add_resources(&asking);
}
