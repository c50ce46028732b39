/*
 * Knows shaders by their code. A shader is all the stages of a program or a pipeline together. It is named by
 * its label, or else by a hash of their code.
 */
#pragma once

#include "inject/passes/groups.h"

enum stage {
	STAGE_VERTEX,
	STAGE_CONTROL,
	STAGE_EVALUATION,
	STAGE_GEOMETRY,
	STAGE_TASK,
	STAGE_MESH,
	STAGE_FRAGMENT,
	STAGE_COMPUTE,
	STAGE_OTHER, /* ray tracing, and a driver's binary */
	STAGE_COUNT
};

struct stages {
	uint64_t codes[STAGE_COUNT]; /* hashes; 0 where there is no such stage */
	bool is_spirv;
};

struct shader {
	uint32_t subject; /* 0 if there was no room */
	char name[LABEL_BYTES];
	uint64_t skips;
};

/* Sends the code to the host, unless that has it, and returns its hash. Stored names depend on that hash. */
uint64_t shaders_add_code(const void *code, size_t length);
/* `label` may be empty. With no stages it is the fixed-function pipeline. Returns NULL without memory. */
const struct shader *shader_of(const struct stages *stages, const char *label);
/* The subject for a shader in a pass, or 0. */
uint32_t shader_use_of(const struct pass *pass, const struct shader *shader);
