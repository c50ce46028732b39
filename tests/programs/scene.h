/*
 * A scene with several passes, for GL, OpenGL ES and Vulkan; tests/scene.html has it for the web. Each frame
 * has:
 *
 *     cull       a dispatch of 4096 workgroups
 *     shadows    6 to 10 draws into a depth buffer
 *     opaque     8 tiles that take turns between two shaders, and the draw "lost", which is off the screen
 *     bloom      with --bloom 1: a costly pass
 *     fog        the costliest pass; --fog thick edits its shader
 *     compose    to the window
 *
 * Beside what plant.c offers: --labels 0, --tiles N, --layers N (of fog), and --invalid 1 (a validation
 * error).
 */
#pragma once

#include "plant.h"

enum {
	SCENE_SIDE = 256,
	SCENE_SHADOW_SIDE = 512,
	SCENE_WORKGROUPS = 4096
};

enum scene_shader {
	SHADER_DEPTH,
	SHADER_RED,
	SHADER_BLUE,
	SHADER_BLOOM,
	SHADER_FOG,
	SHADER_COMPOSE,
	SHADER_CULL,
	SHADER_COUNT
};

static const char *const scene_shader_names[SHADER_COUNT] = {"depth", "red",     "blue", "bloom",
                                                             "fog",   "compose", "cull"};

/* A triangle's corner, its size and its depth. */
struct place {
	float x, y, size, z;
};

static const struct place scene_whole = {-1, -1, 4, 0.5F}, scene_lost = {5, 5, 1, 0.5F};
static const float scene_corners[] = {0, 0, 1, 0, 0, 1};

static inline struct place scene_tile(long index)
{
	return (struct place){-0.9F + 0.45F * (float)(index % 4), -0.9F + 0.45F * (float)(index / 4 % 4),
	                      0.4F, 0.2F + 0.03F * (float)(index % 16)};
}

static inline long scene_casters(long frame)
{
	return 6 + frame % 5;
}
