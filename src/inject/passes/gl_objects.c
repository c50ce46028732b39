#include "inject/field.h"
#include "inject/passes/gl_context.h"
#include "inject/passes/gl_inspect.h"
#include "inject/passes/gl_passes.h"
#include "inject/passes/table.h"

enum {
	TEXTURE_EXTERNAL_OES = 0x8D65
};

static const GLenum texture_targets[TEXTURE_TARGETS] = {
	GL_TEXTURE_2D,        GL_TEXTURE_CUBE_MAP,       GL_TEXTURE_2D_ARRAY,
	GL_TEXTURE_3D,        GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_2D_MULTISAMPLE_ARRAY,
	GL_TEXTURE_1D,        GL_TEXTURE_1D_ARRAY,       GL_TEXTURE_CUBE_MAP_ARRAY,
	GL_TEXTURE_RECTANGLE, GL_TEXTURE_BUFFER,         TEXTURE_EXTERNAL_OES};

static _Atomic uint32_t generation = 1;
static _Atomic uint64_t context_count;
static THREAD_LOCAL struct gl_context *current;

void gl_objects_changed(void)
{
	generation++;
}

uint32_t gl_objects_generation(void)
{
	return generation;
}

static struct gl_context *context_of(const void *handle)
{
	static struct gl_context without_memory;
	struct gl_context *context = table_get(
		(struct table_key){.kind = TABLE_GL_CONTEXT, .name = (uintptr_t)handle}, sizeof(*context));
	if (!context) {
		tally_shared->is_full = true;
		context = &without_memory;
	}
	if (!context->id)
		context->id = context->share_group = ++context_count;
	return context;
}

/* A thread whose context was made current in a way that is not seen gets one of its own. */
struct gl_context *gl_context_current(void)
{
	if (!current)
		current = context_of(&current);
	return current;
}

void gl_objects_create_context(const void *handle, const void *shared)
{
	struct gl_context *context = context_of(handle);
	gl_stamps_finish(&context->stamps);
	gl_inspect_finish(context);
	memset(context, 0, sizeof(*context));
	context->id = ++context_count;
	context->share_group = shared ? context_of(shared)->share_group : context->id;
}

void gl_objects_switch_context(const void *handle)
{
	current = handle ? context_of(handle) : NULL;
	if (current)
		current->handle = handle;
}

static GLenum plain_kind(GLenum kind)
{
	switch (kind) {
	case GL_BUFFER_OBJECT_EXT:
		return GL_BUFFER;
	case GL_SHADER_OBJECT_EXT:
		return GL_SHADER;
	case GL_PROGRAM_OBJECT_EXT:
		return GL_PROGRAM;
	case GL_VERTEX_ARRAY_OBJECT_EXT:
		return GL_VERTEX_ARRAY;
	case GL_PROGRAM_PIPELINE_OBJECT_EXT:
		return GL_PROGRAM_PIPELINE;
	default:
		return kind;
	}
}

static struct table_key key_of(const struct gl_context *context, GLenum kind, GLuint name)
{
	bool is_container = kind == GL_FRAMEBUFFER || kind == GL_VERTEX_ARRAY || kind == GL_PROGRAM_PIPELINE;
	return (struct table_key){.kind = TABLE_GL_OBJECT,
	                          .owner = is_container ? context->id : context->share_group,
	                          .name = (uint64_t)kind << 32 | name};
}

struct gl_object *gl_object_of(const struct gl_context *context, GLenum kind, GLuint name)
{
	return name ? table_get(key_of(context, kind, name), sizeof(struct gl_object)) : NULL;
}

void gl_objects_label(uint32_t kind, uint32_t name, const char *text, int64_t length)
{
	struct gl_context *context = gl_context_current();
	struct gl_object *object = gl_object_of(context, plain_kind(kind), name);
	if (!object)
		return;
	label_copy(object->label, text, length);
	context->shader = NULL;
	gl_objects_changed();
}

void gl_objects_delete(uint32_t kind, int64_t count, const uint32_t *names)
{
	struct gl_context *context = gl_context_current();
	for (int64_t i = 0; names && i < count; i++) {
		struct gl_object *object = table_find(key_of(context, kind, names[i]));
		if (kind == GL_FRAMEBUFFER && names[i] && names[i] == context->draw_framebuffer)
			gl_objects_bind_framebuffer(GL_DRAW_FRAMEBUFFER, 0);
		if (kind == GL_FRAMEBUFFER && names[i] == context->read_framebuffer)
			context->read_framebuffer = 0;
		if (object)
			memset(object, 0, sizeof(*object));
	}
}

/* Returns TEXTURE_TARGETS for a proxy, or for what is no target. */
static size_t index_of_target(GLenum target)
{
	size_t index = 0;
	if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
		target = GL_TEXTURE_CUBE_MAP;
	while (index < TEXTURE_TARGETS && texture_targets[index] != target)
		index++;
	return index;
}

GLuint gl_bound_texture(const struct gl_context *context, uint32_t unit, GLenum target)
{
	size_t index = index_of_target(target);
	return unit < MAX_TEXTURE_UNITS && index < TEXTURE_TARGETS ? context->textures[unit][index] : 0;
}

static void bind(struct gl_context *context, uint32_t unit, GLenum target, GLuint name)
{
	size_t index = index_of_target(target);
	if (unit < MAX_TEXTURE_UNITS && index < TEXTURE_TARGETS)
		context->textures[unit][index] = name;
}

void gl_objects_select_unit(uint32_t unit)
{
	gl_context_current()->unit = unit - GL_TEXTURE0;
}

void gl_objects_enable(uint32_t capability, bool is_on)
{
	struct gl_context *context = gl_context_current();
	if (capability == GL_VERTEX_ARRAY)
		context->has_old_arrays = true;
	if (capability != GL_TEXTURE_2D || context->unit >= 32)
		return;
	context->textured_units &= ~(1U << context->unit);
	context->textured_units |= (uint32_t)is_on << context->unit;
}

void gl_objects_create_textures(uint32_t target, int64_t count, const uint32_t *names)
{
	for (int64_t i = 0; names && i < count; i++) {
		struct gl_object *texture = gl_object_of(gl_context_current(), GL_TEXTURE, names[i]);
		if (texture)
			texture->image.target = target;
	}
}

void gl_objects_bind_texture(uint32_t target, uint32_t name)
{
	struct gl_context *context = gl_context_current();
	bind(context, context->unit, target, name);
}

void gl_objects_bind_units(uint32_t first, int64_t count, const uint32_t *names)
{
	struct gl_context *context = gl_context_current();
	for (uint32_t i = 0; i < count && first + i < MAX_TEXTURE_UNITS; i++) {
		const struct gl_object *texture = names ? gl_object_of(context, GL_TEXTURE, names[i]) : NULL;
		if (texture)
			bind(context, first + i, texture->image.target, names[i]);
		else
			memset(context->textures[first + i], 0, sizeof(context->textures[0]));
	}
}

void gl_objects_bind_renderbuffer(uint32_t name)
{
	gl_context_current()->renderbuffer = name;
}

void gl_objects_view_texture(uint32_t name, uint32_t original, uint32_t format, uint32_t level)
{
	struct gl_object *view = gl_object_of(gl_context_current(), GL_TEXTURE, name);
	const struct gl_object *whole = gl_object_of(gl_context_current(), GL_TEXTURE, original);
	if (!view || !whole)
		return;
	view->image = whole->image;
	view->image.format = format;
	view->image.width = target_side_at(whole->image.width, level);
	view->image.height = target_side_at(whole->image.height, level);
	gl_objects_changed();
}

void gl_objects_store(struct gl_storage storage)
{
	const struct gl_context *context = gl_context_current();
	bool is_renderbuffer = storage.target == GL_RENDERBUFFER;
	GLuint name = storage.name;
	if (!name)
		name = is_renderbuffer ? context->renderbuffer
		                       : gl_bound_texture(context, context->unit, storage.target);
	struct gl_object *object =
		gl_object_of(context, is_renderbuffer ? GL_RENDERBUFFER : GL_TEXTURE, name);
	if (!object || storage.level != 0)
		return;
	if (storage.target)
		object->image.target = storage.target;
	object->image.format = storage.format;
	object->image.width = (uint32_t)storage.width;
	object->image.height = (uint32_t)storage.height;
	object->image.samples = storage.samples > 1 ? (uint32_t)storage.samples : 0;
	gl_objects_changed();
}

void gl_objects_attach(struct gl_attaching attaching)
{
	struct gl_context *context = gl_context_current();
	GLuint name = attaching.framebuffer;
	if (!name)
		name = attaching.target == GL_READ_FRAMEBUFFER ? context->read_framebuffer
		                                               : context->draw_framebuffer;
	struct gl_object *object = gl_object_of(context, GL_FRAMEBUFFER, name);
	if (!object)
		return;
	if (name == context->framebuffer)
		gl_passes_leave_target();
	struct gl_attachment attached = {0};
	if (attaching.texture || attaching.renderbuffer)
		attached = (struct gl_attachment){.kind = attaching.texture ? GL_TEXTURE : GL_RENDERBUFFER,
		                                  .name = attaching.texture | attaching.renderbuffer,
		                                  .level = (uint32_t)attaching.level,
		                                  .layer = (uint32_t)attaching.layer};
	struct gl_attachment *attachments = object->framebuffer.attachments;
	GLenum place = attaching.attachment;
	if (place - GL_COLOR_ATTACHMENT0 < COLOR_ATTACHMENTS)
		attachments[place - GL_COLOR_ATTACHMENT0] = attached;
	if (place == GL_DEPTH_ATTACHMENT || place == GL_DEPTH_STENCIL_ATTACHMENT)
		attachments[DEPTH_ATTACHMENT] = attached;
	if (place == GL_STENCIL_ATTACHMENT || place == GL_DEPTH_STENCIL_ATTACHMENT)
		attachments[STENCIL_ATTACHMENT] = attached;
	object->generation = 0;
}

void gl_objects_bind_framebuffer(uint32_t target, uint32_t name)
{
	struct gl_context *context = gl_context_current();
	if (target != GL_DRAW_FRAMEBUFFER)
		context->read_framebuffer = name;
	if (target == GL_READ_FRAMEBUFFER || name == context->draw_framebuffer)
		return;
	gl_passes_leave_target();
	context->draw_framebuffer = name;
}

static void add_attachment(const struct gl_context *context, const struct gl_attachment *attachment,
                           struct target_facts *facts)
{
	const struct gl_object *object = gl_object_of(context, attachment->kind, attachment->name);
	if (!object)
		return;
	const char *format = gl_format_name(object->image.format);
	if (format)
		target_add_format(facts, format);
	if (facts->width)
		return;
	facts->width = target_side_at(object->image.width, attachment->level);
	facts->height = target_side_at(object->image.height, attachment->level);
	facts->samples = object->image.samples;
	if (!facts->label[0])
		FIELD_SET(facts->label, object->label);
}

static const struct target *describe(const struct gl_context *context, const struct gl_object *framebuffer)
{
	const struct gl_attachment *attachments = framebuffer->framebuffer.attachments;
	struct target_facts facts = {.kind = attachments[DEPTH_ATTACHMENT].name ? TARGET_DEPTH
	                                                                        : TARGET_COLOR};
	FIELD_SET(facts.label, framebuffer->label);
	for (size_t i = 0; i < ATTACHMENTS; i++) {
		if (i < COLOR_ATTACHMENTS && attachments[i].name)
			facts.kind = TARGET_COLOR;
		if (i != STENCIL_ATTACHMENT || attachments[i].name != attachments[DEPTH_ATTACHMENT].name)
			add_attachment(context, &attachments[i], &facts);
	}
	return target_of(&facts);
}

const struct target *gl_target_of(const struct gl_context *context, GLuint framebuffer, uint64_t *hash)
{
	static const struct target_facts window_facts = {.kind = TARGET_WINDOW, .formats = "window"};
	static const struct target *_Atomic window;
	struct gl_object *object = gl_object_of(context, GL_FRAMEBUFFER, framebuffer);
	*hash = 0;
	if (!object) {
		if (!window)
			window = target_of(&window_facts);
		return window;
	}
	if (object->generation != generation) {
		object->generation = generation;
		object->framebuffer.target = describe(context, object);
		object->framebuffer.hash = HASH_OF(0, object->framebuffer.attachments);
	}
	*hash = object->framebuffer.hash;
	return object->framebuffer.target;
}
