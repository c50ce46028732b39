/*
 * Follows the GL calls that make, bind and label objects. The generated wrappers call these while passes are
 * followed. A texture or a framebuffer is given by its name, or with a name of 0 by the target that it is
 * bound to.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void gl_objects_create_context(const void *context, const void *shared);
void gl_objects_switch_context(const void *context);

/* `kind` is as for glObjectLabel or glLabelObjectEXT. A negative length means that the text ends with a zero.
 */
void gl_objects_label(uint32_t kind, uint32_t name, const char *text, int64_t length);
void gl_objects_delete(uint32_t kind, int64_t count, const uint32_t *names);

void gl_objects_select_unit(uint32_t unit);
void gl_objects_enable(uint32_t capability, bool is_on);
void gl_objects_create_textures(uint32_t target, int64_t count, const uint32_t *names);
void gl_objects_bind_texture(uint32_t target, uint32_t name);
/* `names` may be NULL. */
void gl_objects_bind_units(uint32_t first, int64_t count, const uint32_t *names);
void gl_objects_bind_renderbuffer(uint32_t name);
void gl_objects_view_texture(uint32_t name, uint32_t original, uint32_t format, uint32_t level);

struct gl_storage {
	uint32_t name, target; /* the target of a renderbuffer is GL_RENDERBUFFER */
	uint32_t format;
	int64_t level, width, height, samples;
};

void gl_objects_store(struct gl_storage storage);

struct gl_attaching {
	uint32_t framebuffer, target, attachment;
	uint32_t texture, renderbuffer;
	int64_t level, layer;
};

void gl_objects_attach(struct gl_attaching attaching);
void gl_objects_bind_framebuffer(uint32_t target, uint32_t name);

/* These are in gl_programs.c. */
void gl_programs_create_shader(uint32_t shader, uint32_t type);
/* `lengths` may be NULL. */
void gl_programs_set_source(uint32_t shader, int64_t count, const char *const *strings,
                            const int32_t *lengths);
void gl_programs_set_spirv(int64_t count, const uint32_t *shaders, uint32_t format, const void *code,
                           int64_t length);
void gl_programs_create(uint32_t program);
void gl_programs_attach(uint32_t program, uint32_t shader, bool is_attached);
void gl_programs_link(uint32_t program);
void gl_programs_load_binary(uint32_t program, const void *binary, int64_t length);
void gl_programs_create_from_source(uint32_t program, uint32_t type, int64_t count,
                                    const char *const *strings);
void gl_programs_use(uint32_t program);
void gl_programs_bind_pipeline(uint32_t pipeline);
void gl_programs_use_stages(uint32_t pipeline, uint32_t stages, uint32_t program);
