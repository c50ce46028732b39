#include "inject/passes/gl_thumbnail.h"

#include <stdlib.h>

#include "inject/passes/inspect.h"

struct reading {
	struct gl_version version;
	uint32_t width, height;
	GLenum attachment, internal_format; /* the first is GL_NONE for the window */
	GLenum format, type;
	void *pixels;
};

static void read_pixel(const void *self, uint32_t x, uint32_t y, float color[3])
{
	const struct reading *reading = self;
	size_t index = (size_t)(reading->height - 1 - y) * reading->width + x;
	for (size_t channel = 0; channel < 3; channel++) {
		if (reading->format == GL_DEPTH_COMPONENT && reading->type == GL_FLOAT)
			color[channel] = ((const float *)reading->pixels)[index];
		else if (reading->format == GL_DEPTH_COMPONENT)
			color[channel] =
				(float)((const uint32_t *)reading->pixels)[index] / (float)UINT32_MAX;
		else if (reading->type == GL_FLOAT)
			color[channel] = ((const float *)reading->pixels)[index * 4 + channel];
		else
			color[channel] = ((const uint8_t *)reading->pixels)[index * 4 + channel] / 255.0F;
	}
}

/* Returns false where GL could not convert the attachment, as with integers. */
static bool choose_format(struct reading *reading)
{
	GLint type = GL_UNSIGNED_NORMALIZED;
	PFNGLGETFRAMEBUFFERATTACHMENTPARAMETERIVPROC ask = GL_FUNCTION(glGetFramebufferAttachmentParameteriv);
	if (reading->attachment == GL_DEPTH_ATTACHMENT) {
		bool is_float = reading->internal_format == GL_DEPTH_COMPONENT32F ||
		                reading->internal_format == GL_DEPTH32F_STENCIL8;
		reading->format = GL_DEPTH_COMPONENT;
		reading->type = is_float ? GL_FLOAT : GL_UNSIGNED_INT;
		return !reading->version.is_es || strstr(gl_string(GL_EXTENSIONS), "GL_NV_read_depth ");
	}
	if (reading->attachment && reading->version.number >= 30)
		ask(GL_READ_FRAMEBUFFER, reading->attachment, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE,
		    &type);
	reading->format = GL_RGBA;
	reading->type = type == GL_FLOAT ? GL_FLOAT : GL_UNSIGNED_BYTE;
	if (reading->version.is_es && reading->version.number < 30)
		return gl_integer(GL_IMPLEMENTATION_COLOR_READ_TYPE) != GL_FLOAT &&
		       gl_integer(GL_RED_BITS) <= 8;
	return type == GL_FLOAT || type == GL_UNSIGNED_NORMALIZED;
}

static void read_plainly(const struct reading *reading)
{
	const GLint box[4] = {0, 0, (GLint)reading->width, (GLint)reading->height};
	framelab_read_pixels(box, reading->format, reading->type, reading->pixels);
}

/* A framebuffer with several samples a pixel cannot be read, so it is resolved into one of framelab's. */
static void read_resolved(const struct reading *reading)
{
	GLint width = (GLint)reading->width;
	GLint height = (GLint)reading->height;
	bool is_depth = reading->attachment == GL_DEPTH_ATTACHMENT;
	GLuint framebuffer = 0;
	GLuint renderbuffer = 0;
	GLint drawn = gl_integer(GL_DRAW_FRAMEBUFFER_BINDING);
	GLint read = gl_integer(GL_READ_FRAMEBUFFER_BINDING);
	GLint bound = gl_integer(GL_RENDERBUFFER_BINDING);
	bool has_scissor = GL_FUNCTION(glIsEnabled)(GL_SCISSOR_TEST);
	GL_FUNCTION(glGenFramebuffers)(1, &framebuffer);
	GL_FUNCTION(glGenRenderbuffers)(1, &renderbuffer);
	GL_FUNCTION(glBindRenderbuffer)(GL_RENDERBUFFER, renderbuffer);
	GL_FUNCTION(glRenderbufferStorage)(GL_RENDERBUFFER, reading->internal_format, width, height);
	GL_FUNCTION(glBindFramebuffer)(GL_DRAW_FRAMEBUFFER, framebuffer);
	GL_FUNCTION(glFramebufferRenderbuffer)
	(GL_DRAW_FRAMEBUFFER, is_depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
	 renderbuffer);
	if (has_scissor)
		GL_FUNCTION(glDisable)(GL_SCISSOR_TEST);
	GL_FUNCTION(glBlitFramebuffer)
	(0, 0, width, height, 0, 0, width, height, is_depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT,
	 GL_NEAREST);
	if (has_scissor)
		GL_FUNCTION(glEnable)(GL_SCISSOR_TEST);
	GL_FUNCTION(glBindFramebuffer)(GL_READ_FRAMEBUFFER, framebuffer);
	read_plainly(reading);
	GL_FUNCTION(glBindFramebuffer)(GL_DRAW_FRAMEBUFFER, (GLuint)drawn);
	GL_FUNCTION(glBindFramebuffer)(GL_READ_FRAMEBUFFER, (GLuint)read);
	GL_FUNCTION(glBindRenderbuffer)(GL_RENDERBUFFER, (GLuint)bound);
	GL_FUNCTION(glDeleteFramebuffers)(1, &framebuffer);
	GL_FUNCTION(glDeleteRenderbuffers)(1, &renderbuffer);
}

/* The target is bound for reading. Returns whether the pixels were read. */
static bool read_target(struct reading *reading, bool has_samples)
{
	bool chooses_buffer = reading->attachment != GL_DEPTH_ATTACHMENT &&
	                      (!reading->version.is_es || reading->version.number >= 30);
	GLenum binding = reading->version.number >= 30 ? GL_READ_FRAMEBUFFER : GL_FRAMEBUFFER;
	if (reading->attachment && GL_FUNCTION(glCheckFramebufferStatus)(binding) != GL_FRAMEBUFFER_COMPLETE)
		return false;
	if (!choose_format(reading) || (has_samples && reading->version.number < 30))
		return false;
	GLint buffer = chooses_buffer ? gl_integer(GL_READ_BUFFER) : 0;
	GLenum wanted = reading->attachment;
	if (!wanted)
		wanted = reading->version.is_es || gl_integer(GL_DOUBLEBUFFER) ? GL_BACK : GL_FRONT;
	if (chooses_buffer)
		GL_FUNCTION(glReadBuffer)(wanted);
	if (has_samples)
		read_resolved(reading);
	else
		read_plainly(reading);
	if (chooses_buffer)
		GL_FUNCTION(glReadBuffer)((GLenum)buffer);
	return true;
}

/* Chooses the first attachment that is drawn to. */
static bool choose_attachment(const struct gl_context *context, struct reading *reading)
{
	const struct gl_object *framebuffer = gl_object_of(context, GL_FRAMEBUFFER, context->framebuffer);
	if (!framebuffer)
		return true;
	const struct gl_attachment *attachments = framebuffer->framebuffer.attachments;
	bool can_ask = reading->version.number >= 30 && context->framebuffer == context->draw_framebuffer;
	size_t index = can_ask ? (size_t)gl_integer(GL_DRAW_BUFFER0) - GL_COLOR_ATTACHMENT0 : 0;
	if (index >= COLOR_ATTACHMENTS || !attachments[index].name)
		index = attachments[DEPTH_ATTACHMENT].name ? DEPTH_ATTACHMENT : 0;
	const struct gl_object *image =
		gl_object_of(context, attachments[index].kind, attachments[index].name);
	if (!image)
		return false;
	reading->attachment =
		index == DEPTH_ATTACHMENT ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0 + (GLenum)index;
	reading->internal_format = image->image.format;
	return true;
}

static enum wire_thumbnail_kind kind_of(const struct reading *reading)
{
	if (reading->format == GL_DEPTH_COMPONENT)
		return WIRE_THUMBNAIL_DEPTH;
	return reading->type == GL_FLOAT ? WIRE_THUMBNAIL_LINEAR : WIRE_THUMBNAIL_ENCODED;
}

void gl_thumbnail_take(const struct gl_context *context, struct gl_version version, uint32_t pass,
                       uint32_t window_width, uint32_t window_height)
{
	if (!context->site)
		return;
	const struct target_facts *facts = &context->site->target->facts;
	bool is_window = facts->kind == TARGET_WINDOW;
	struct reading reading = {.version = version,
	                          .width = is_window ? window_width : facts->width,
	                          .height = is_window ? window_height : facts->height};
	/* Before version 3 there is one binding for drawing and reading, and a pass draws to what is bound.
	 */
	bool rebinds = version.number >= 30 && context->read_framebuffer != context->framebuffer;
	if (!reading.width || !reading.height || !choose_attachment(context, &reading))
		return;
	reading.pixels = calloc((size_t)reading.width * reading.height, 4 * sizeof(float));
	if (!reading.pixels)
		return;
	if (rebinds)
		GL_FUNCTION(glBindFramebuffer)(GL_READ_FRAMEBUFFER, context->framebuffer);
	if (read_target(&reading, facts->samples > 1))
		inspect_add_thumbnail(pass, &(struct thumbnail_source){.width = reading.width,
		                                                       .height = reading.height,
		                                                       .kind = kind_of(&reading),
		                                                       .read = read_pixel,
		                                                       .self = &reading});
	if (rebinds)
		GL_FUNCTION(glBindFramebuffer)(GL_READ_FRAMEBUFFER, context->read_framebuffer);
	free(reading.pixels);
}
