/*
 * Planted GL work: --triangles N in one draw, none of them visible; --draws N, with a change of state
 * before each; --redundant N rounds of calls that change nothing; --readbacks N; --upload-kib; a leak,
 * with --leak-textures 1; --compile-at N; --offscreen-fill N; --own-query 1; --tricky 1, calls that look
 * redundant and are not; --old-ways 1; --attributes N; --multi 1, which makes the triangles a multiple draw;
 * --saves-scissor 1.
 */
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdlib.h>
#include <unistd.h>

#include "plant.h"

static GLuint buffer, textures[2], program;

static GLuint make_program(void)
{
	const char *source = "uniform vec4 tint[2]; void main() { gl_FragColor = tint[0] + tint[1]; }";
	GLuint made = glCreateProgram();
	GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(made, shader);
	glLinkProgram(made);
	glDeleteShader(shader);
	return made;
}

static void draw_triangles(long triangles, long draws)
{
	if (!buffer) {
		size_t bytes = (size_t)(triangles + 2) * 3 * 2 * sizeof(float);
		void *zeros = calloc(1, bytes);
		glGenBuffers(1, &buffer);
		glBindBuffer(GL_ARRAY_BUFFER, buffer);
		glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)bytes, zeros, GL_STATIC_DRAW);
		glVertexPointer(2, GL_FLOAT, 0, NULL);
		glEnableClientState(GL_VERTEX_ARRAY);
		free(zeros);
	}
	if (plant_number("multi", 0))
		glMultiDrawArrays(GL_TRIANGLES, (GLint[]){0}, (GLsizei[]){(GLsizei)triangles * 3}, 1);
	else if (triangles > 0)
		glDrawArrays(GL_TRIANGLES, 0, (GLsizei)triangles * 3);
	for (long i = 0; i < plant_number("churn", 0); i++) {
		glVertexPointer(2, GL_FLOAT, 0, i % 2 ? NULL : (const void *)8);
		glDrawArrays(GL_TRIANGLES, 0, 3);
	}
	for (long i = 0; i < draws; i++) {
		glCullFace(i % 2 ? GL_FRONT : GL_BACK);
		(i % 2 ? glEnable : glDisable)(GL_DEPTH_TEST);
		glDrawArrays(GL_TRIANGLES, 0, 3);
	}
	glDisable(GL_DEPTH_TEST);
}

static void repeat_state(long rounds)
{
	static GLint tint;
	if (!program) {
		program = make_program();
		tint = glGetUniformLocation(program, "tint");
		glGenTextures(2, textures);
		draw_triangles(0, 0);
	}
	glUseProgram(program);
	for (long i = 0; i < rounds; i++) {
		glBindTexture(GL_TEXTURE_2D, textures[0]);
		glBindBufferARB(GL_ARRAY_BUFFER, buffer);
		glBindBuffer(GL_ARRAY_BUFFER, buffer);
		glVertexPointer(2, GL_FLOAT, 0, NULL);
		glEnable(GL_DITHER);
		glUniform4f(tint, 1, 0, 0, 1);
		glBindTexture(GL_TEXTURE_1D, i % 2 ? 0 : textures[1]);
	}
	glUseProgram(0);
}

static void expect(GLenum name, GLint wanted)
{
	GLint value = 0;
	glGetIntegerv(name, &value);
	if (value != wanted)
		plant_fail("a call that mattered was dropped");
}

static void play_tricks(void)
{
	GLuint name = 77;
	GLuint list = glGenLists(1);
	GLfloat tint[8] = {1, 1, 1, 1, 1, 1, 1, 1};
	glBindTexture(GL_TEXTURE_2D, name);
	glDeleteTextures(1, &name);
	glBindTexture(GL_TEXTURE_2D, name);
	expect(GL_TEXTURE_BINDING_2D, 77);
	glActiveTexture(GL_TEXTURE1);
	glBindTexture(GL_TEXTURE_2D, name);
	expect(GL_TEXTURE_BINDING_2D, 77);
	glActiveTexture(GL_TEXTURE0);
	glPushAttrib(GL_ENABLE_BIT);
	glEnable(GL_CULL_FACE);
	glPopAttrib();
	glEnable(GL_CULL_FACE);
	expect(GL_CULL_FACE, 1);
	glNewList(list, GL_COMPILE);
	glDisable(GL_CULL_FACE);
	glEndList();
	glEnable(GL_CULL_FACE);
	glCallList(list);
	expect(GL_CULL_FACE, 0);
	glDeleteLists(list, 1);
	glBlendFunc(GL_ONE, GL_ONE);
	glBlendFuncSeparate(GL_ZERO, GL_ZERO, GL_ONE, GL_ONE);
	glBlendFunc(GL_ONE, GL_ONE);
	expect(GL_BLEND_SRC_RGB, GL_ONE);
	GLuint buffers[2];
	glGenBuffers(2, buffers);
	glBindBuffer(GL_COPY_READ_BUFFER, buffers[1]);
	glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[0]);
	glTransformFeedbackBufferBase(0, 0, buffers[1]);
	glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[0]);
	GLint bound = 0;
	glGetIntegeri_v(GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, 0, &bound);
	glDeleteBuffers(2, buffers);
	if ((GLuint)bound != buffers[0])
		plant_fail("an indexed bind that mattered was dropped");
	program = program ? program : make_program();
	glUseProgram(program);
	GLint second = glGetUniformLocation(program, "tint[1]");
	glUniform4f(second, 0, 0, 0, 0);
	glUniform4fv(glGetUniformLocation(program, "tint"), 2, tint);
	glUniform4f(second, 0, 0, 0, 0);
	glGetUniformfv(program, second, tint);
	glUseProgram(0);
	if (tint[0] != 0)
		plant_fail("a uniform that mattered was dropped");
}

static void fill_offscreen(long layers)
{
	static GLuint framebuffer;
	if (!framebuffer) {
		GLuint colour = 0;
		glGenRenderbuffers(1, &colour);
		glBindRenderbuffer(GL_RENDERBUFFER, colour);
		glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 64, 64);
		glGenFramebuffers(1, &framebuffer);
		glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
		glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);
	}
	GLubyte pixel[4];
	glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	glScissor(0, 0, 64, 64);
	glColor3f(0, 1, 0);
	for (long i = 0; i < layers; i++)
		glRectf(-1, -1, 1, 1);
	glReadPixels(32, 32, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
	glBindFramebuffer(GL_FRAMEBUFFER, 0);
	plant_say_once(pixel[1] == 255 ? "offscreen: drawn" : "offscreen: empty");
}

/* It is open across the swap. */
static void run_own_query(long frame)
{
	static GLuint query;
	GLuint elapsed_ns = 0;
	if (frame == 1) {
		glGenQueries(1, &query);
	} else {
		glEndQuery(GL_TIME_ELAPSED);
		glGetQueryObjectuiv(query, GL_QUERY_RESULT, &elapsed_ns);
	}
	glBeginQuery(GL_TIME_ELAPSED, query);
}

/* Four draws by way of display lists, and a query whose name was never asked for. */
static void use_old_ways(long frame)
{
	GLuint samples = 0;
	if (frame < 3)
		return;
	glBeginQuery(GL_SAMPLES_PASSED, 1);
	glNewList(101, GL_COMPILE_AND_EXECUTE);
	glRectf(0, 0, 1, 1);
	glEndList();
	glListBase(100);
	glCallLists(3, GL_2_BYTES, "\0\1\0\1\0\1");
	glEndQuery(GL_SAMPLES_PASSED);
	glGetQueryObjectuiv(1, GL_QUERY_RESULT, &samples);
	if (glGetError() != GL_NO_ERROR)
		plant_fail("the program's own query failed");
}

/* As a user interface library does. It prints whether its own scissor, which is off, is what it finds. */
static void save_and_restore_scissor(void)
{
	GLint box[4];
	glClear(GL_COLOR_BUFFER_BIT);
	glGetIntegerv(GL_SCISSOR_BOX, box);
	bool was_on = glIsEnabled(GL_SCISSOR_TEST);
	if (was_on)
		plant_say_once("the scissor is not the program's");
	glEnable(GL_SCISSOR_TEST);
	glScissor(0, 0, 2, 2);
	glRectf(0, 0, 0.01F, 0.01F);
	glScissor(box[0], box[1], box[2], box[3]);
	if (!was_on)
		glDisable(GL_SCISSOR_TEST);
}

void plant_gl_frame(long frame)
{
	static char bytes[64 << 10];
	GLuint name = 0;
	if (plant_number("triangles", 0) || plant_number("draws", 0))
		draw_triangles(plant_number("triangles", 0), plant_number("draws", 0));
	if (plant_number("redundant", 0))
		repeat_state(plant_number("redundant", 0));
	for (long i = plant_number("readbacks", 0); i > 0; i--) {
		glRectf(0, 0, 0.01F, 0.01F);
		glReadPixels(0, 0, 64, 64, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
	}
	for (long i = plant_number("upload-kib", 0); i > 0; i--)
		glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 16, 16, 0, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
	if (plant_number("leak-textures", 0))
		glGenTextures(1, &name);
	if (frame == plant_number("compile-at", 0)) {
		glDeleteProgram(make_program());
		usleep(300000);
	}
	if (plant_number("offscreen-fill", 0))
		fill_offscreen(plant_number("offscreen-fill", 0));
	if (plant_number("own-query", 0))
		run_own_query(frame);
	for (GLuint i = 0; i < plant_number("attributes", 0); i++) {
		draw_triangles(0, 0);
		glEnableVertexAttribArray(i);
		glVertexAttribPointer(i, 2, GL_FLOAT, GL_FALSE, 0, NULL);
	}
	if (plant_number("old-ways", 0))
		use_old_ways(frame);
	if (plant_number("saves-scissor", 0))
		save_and_restore_scissor();
	if (plant_number("tricky", 0))
		play_tricks();
}
