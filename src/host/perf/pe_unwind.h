/* Unwinds 64-bit Windows code by its exception tables. */
#pragma once

#include "host/perf/pe_image.h"
#include "host/perf/symbols.h"

enum {
	PE_REGISTER_COUNT = 16
};

struct pe_context {
	const struct stack_copy *copy;
	uint64_t registers[PE_REGISTER_COUNT]; /* numbered as in x86 instructions */
	uint64_t instruction;
};

struct pe_context pe_unwind_begin(const struct stack_copy *copy);
/* Moves to the caller of the code at that address of the image. Returns false where it cannot. */
bool pe_unwind_step(struct pe_context *context, const struct pe_image *image, uint32_t address);
