/* Follows GL's shaders, programs and pipelines of programs, to know the code that a draw runs. */
#include <errno.h>
#include <stdlib.h>

#include "inject/field.h"
#include "inject/passes/gl_context.h"

static const struct {
	GLenum type;
	GLbitfield bit;
} stage_names[STAGE_OTHER] = {
	[STAGE_VERTEX] = {GL_VERTEX_SHADER, GL_VERTEX_SHADER_BIT},
	[STAGE_CONTROL] = {GL_TESS_CONTROL_SHADER, GL_TESS_CONTROL_SHADER_BIT},
	[STAGE_EVALUATION] = {GL_TESS_EVALUATION_SHADER, GL_TESS_EVALUATION_SHADER_BIT},
	[STAGE_GEOMETRY] = {GL_GEOMETRY_SHADER, GL_GEOMETRY_SHADER_BIT},
	[STAGE_TASK] = {GL_TASK_SHADER_NV, GL_TASK_SHADER_BIT_NV},
	[STAGE_MESH] = {GL_MESH_SHADER_NV, GL_MESH_SHADER_BIT_NV},
	[STAGE_FRAGMENT] = {GL_FRAGMENT_SHADER, GL_FRAGMENT_SHADER_BIT},
	[STAGE_COMPUTE] = {GL_COMPUTE_SHADER, GL_COMPUTE_SHADER_BIT},
};

static enum stage stage_of(GLenum type)
{
	enum stage stage = STAGE_VERTEX;
	while (stage < STAGE_OTHER && stage_names[stage].type != type)
		stage++;
	return stage;
}

static struct gl_object *object_of(GLenum kind, GLuint name)
{
	return gl_object_of(gl_context_current(), kind, name);
}

static void note_change(void)
{
	gl_context_current()->shader = NULL;
	gl_objects_changed();
}

void gl_programs_create_shader(uint32_t shader, uint32_t type)
{
	struct gl_object *object = object_of(GL_SHADER, shader);
	if (!object)
		return;
	memset(object, 0, sizeof(*object));
	object->source.stage = stage_of(type);
}

static size_t length_of(const char *const *strings, const int32_t *lengths, int64_t index)
{
	if (!strings[index])
		return 0;
	if (lengths && lengths[index] >= 0)
		return strnlen(strings[index], (size_t)lengths[index]);
	return strlen(strings[index]);
}

static uint64_t add_source(int64_t count, const char *const *strings, const int32_t *lengths)
{
	size_t total = 0;
	for (int64_t i = 0; strings && i < count; i++)
		total += length_of(strings, lengths, i);
	int saved = errno;
	char *joined = total > 0 ? malloc(total) : NULL;
	errno = saved;
	if (!joined)
		return 0;
	char *end = joined;
	for (int64_t i = 0; i < count; i++) {
		if (strings[i])
			end = mempcpy(end, strings[i], length_of(strings, lengths, i));
	}
	uint64_t code = shaders_add_code(joined, total);
	free(joined);
	return code;
}

void gl_programs_set_source(uint32_t shader, int64_t count, const char *const *strings,
                            const int32_t *lengths)
{
	struct gl_object *object = object_of(GL_SHADER, shader);
	if (!object)
		return;
	object->source.code = add_source(count, strings, lengths);
	object->source.is_spirv = false;
}

void gl_programs_set_spirv(int64_t count, const uint32_t *shaders, uint32_t format, const void *code,
                           int64_t length)
{
	for (int64_t i = 0; shaders && code && length > 0 && i < count; i++) {
		struct gl_object *object = object_of(GL_SHADER, shaders[i]);
		if (!object)
			continue;
		object->source.is_spirv = format == GL_SHADER_BINARY_FORMAT_SPIR_V;
		if (object->source.is_spirv)
			object->source.code = shaders_add_code(code, (size_t)length);
		else
			object->source.code = calls_hash(0, code, (size_t)length);
	}
}

void gl_programs_create(uint32_t program)
{
	struct gl_object *object = object_of(GL_PROGRAM, program);
	if (object)
		memset(object, 0, sizeof(*object));
}

void gl_programs_attach(uint32_t program, uint32_t shader, bool is_attached)
{
	struct gl_object *object = object_of(GL_PROGRAM, program);
	for (size_t i = 0; object && i < MAX_ATTACHED_SHADERS; i++) {
		if (object->program.attached[i] == (is_attached ? 0 : shader)) {
			object->program.attached[i] = is_attached ? shader : 0;
			return;
		}
	}
}

void gl_programs_link(uint32_t program)
{
	struct gl_object *object = object_of(GL_PROGRAM, program);
	enum stage labelled = STAGE_VERTEX;
	if (!object)
		return;
	struct stages *stages = &object->program.stages;
	*stages = (struct stages){0};
	FIELD_SET(object->program.stage_label, "");
	for (size_t i = 0; i < MAX_ATTACHED_SHADERS; i++) {
		const struct gl_object *shader = object_of(GL_SHADER, object->program.attached[i]);
		if (!shader)
			continue;
		/* A stage may be linked from several shaders. Its code is then not saved. */
		stages->codes[shader->source.stage] += shader->source.code;
		stages->is_spirv = shader->source.is_spirv;
		if (shader->label[0] && shader->source.stage >= labelled) {
			labelled = shader->source.stage;
			FIELD_SET(object->program.stage_label, shader->label);
		}
	}
	note_change();
}

void gl_programs_load_binary(uint32_t program, const void *binary, int64_t length)
{
	struct gl_object *object = object_of(GL_PROGRAM, program);
	if (!object || !binary || length <= 0)
		return;
	object->program.stages = (struct stages){.codes[STAGE_OTHER] = calls_hash(0, binary, (size_t)length)};
	note_change();
}

void gl_programs_create_from_source(uint32_t program, uint32_t type, int64_t count,
                                    const char *const *strings)
{
	struct gl_object *object = object_of(GL_PROGRAM, program);
	if (!object)
		return;
	memset(object, 0, sizeof(*object));
	object->program.stages.codes[stage_of(type)] = add_source(count, strings, NULL);
}

void gl_programs_use(uint32_t program)
{
	struct gl_context *context = gl_context_current();
	if (program != context->program)
		context->shader = NULL;
	context->program = program;
}

void gl_programs_bind_pipeline(uint32_t pipeline)
{
	struct gl_context *context = gl_context_current();
	context->pipeline = pipeline;
	context->shader = NULL;
}

void gl_programs_use_stages(uint32_t pipeline, uint32_t stages, uint32_t program)
{
	struct gl_object *object = object_of(GL_PROGRAM_PIPELINE, pipeline);
	const struct gl_object *part = object_of(GL_PROGRAM, program);
	if (!object)
		return;
	for (enum stage stage = STAGE_VERTEX; stage < STAGE_OTHER; stage++) {
		if (!(stages & stage_names[stage].bit))
			continue;
		uint64_t code = 0;
		if (part)
			code = part->program.stages.codes[stage] | part->program.stages.codes[STAGE_OTHER];
		object->program.stages.codes[stage] = code;
		object->program.attached[stage] = program;
	}
	if (stages & GL_FRAGMENT_SHADER_BIT)
		FIELD_SET(object->program.stage_label, part ? part->label : "");
	object->generation = 0;
	gl_context_current()->shader = NULL;
}

static const struct shader *find_shader(const struct gl_context *context)
{
	struct gl_object *object = gl_object_of(context, GL_PROGRAM, context->program);
	if (!object)
		object = gl_object_of(context, GL_PROGRAM_PIPELINE, context->pipeline);
	if (!object)
		return shader_of(&(struct stages){0}, "");
	if (object->generation != gl_objects_generation()) {
		object->generation = gl_objects_generation();
		object->program.shader =
			shader_of(&object->program.stages,
		                  object->label[0] ? object->label : object->program.stage_label);
	}
	return object->program.shader;
}

const struct shader *gl_shader_in_use(struct gl_context *context)
{
	if (!context->shader)
		context->shader = find_shader(context);
	return context->shader;
}
