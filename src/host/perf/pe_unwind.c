/* The codes are those of Microsoft's "x64 exception handling". */
#include "host/perf/pe_unwind.h"

#include <string.h>

enum {
	RSP = 4,
	KERNELS_RSP = 7,
	KERNELS_RIP = 8,
	IS_CHAINED = 4 << 3,
	MAX_CHAINED = 32,
};

enum operation {
	PUSH,
	ALLOCATE_LARGE,
	ALLOCATE_SMALL,
	SET_FRAME_POINTER,
	SAVE,
	SAVE_FAR,
	EPILOG,
	SAVE_VECTOR = 8,
	SAVE_VECTOR_FAR
};

struct unwind_info {
	uint8_t flags, prolog_bytes, slot_count;
	uint8_t frame; /* the frame pointer's register, and above it that register's distance from RSP in 16
	                  bytes */
};

struct pe_context pe_unwind_begin(const struct stack_copy *copy)
{
	/* For each register, its place among the kernel's. */
	static const uint8_t places[PE_REGISTER_COUNT] = {0, 2,  3,  1,  7,  6,  4,  5,
	                                                  9, 10, 11, 12, 13, 14, 15, 16};
	struct pe_context context = {.copy = copy, .instruction = copy->registers[KERNELS_RIP]};
	for (size_t i = 0; i < PE_REGISTER_COUNT; i++)
		context.registers[i] = copy->registers[places[i]];
	return context;
}

static bool load(const struct pe_context *context, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - context->copy->registers[KERNELS_RSP];
	if (offset > context->copy->length || context->copy->length - offset < sizeof(*value))
		return false;
	memcpy(value, context->copy->bytes + offset, sizeof(*value));
	return true;
}

static bool pop(struct pe_context *context, uint64_t *value)
{
	context->registers[RSP] += sizeof(*value);
	return load(context, context->registers[RSP] - sizeof(*value), value);
}

static enum operation operation_of(uint16_t slot)
{
	return slot >> 8 & 0xf;
}

static size_t count_slots(uint16_t first)
{
	switch (operation_of(first)) {
	case ALLOCATE_LARGE:
		return first >> 12 ? 3 : 2;
	case SAVE:
	case SAVE_VECTOR:
		return 2;
	case SAVE_FAR:
	case SAVE_VECTOR_FAR:
		return 3;
	default:
		return 1;
	}
}

/* `frame` is where RSP stood at the end of the prolog. */
static bool undo(struct pe_context *context, const uint16_t *slots, uint64_t frame)
{
	unsigned operand = slots[0] >> 12;
	uint64_t amount =
		count_slots(slots[0]) == 3 ? slots[1] | (uint64_t)slots[2] << 16 : slots[1] * UINT64_C(8);
	switch (operation_of(slots[0])) {
	case PUSH:
		return pop(context, &context->registers[operand]);
	case ALLOCATE_LARGE:
		context->registers[RSP] += amount;
		return true;
	case ALLOCATE_SMALL:
		context->registers[RSP] += (operand + 1) * UINT64_C(8);
		return true;
	case SET_FRAME_POINTER:
		context->registers[RSP] = frame;
		return true;
	case SAVE:
	case SAVE_FAR:
		return load(context, frame + amount, &context->registers[operand]);
	case EPILOG:
	case SAVE_VECTOR:
	case SAVE_VECTOR_FAR:
		return true;
	default:
		return false;
	}
}

/* Undoes what the first `done_bytes` of the function's prolog did. */
static bool undo_prolog(struct pe_context *context, const struct pe_image *image, uint32_t address,
                        const struct unwind_info *info, uint32_t done_bytes)
{
	uint16_t slots[UINT8_MAX + 2] = {0};
	uint64_t frame = context->registers[RSP];
	if (!pe_image_read(image, address + sizeof(*info), slots, info->slot_count * sizeof(*slots)) &&
	    info->slot_count > 0)
		return false;
	if (info->frame & 0xf && done_bytes >= info->prolog_bytes)
		frame = context->registers[info->frame & 0xf] - (info->frame >> 4) * UINT64_C(16);
	for (size_t i = 0; i < info->slot_count; i += count_slots(slots[i])) {
		bool is_done = (slots[i] & 0xff) <= done_bytes;
		if (is_done && !undo(context, slots + i, frame))
			return false;
	}
	return true;
}

bool pe_unwind_step(struct pe_context *context, const struct pe_image *image, uint32_t address)
{
	struct pe_function function;
	/* A function without a row has not touched the stack. */
	if (!pe_image_find_function(image, address, &function))
		return pop(context, &context->instruction);
	uint32_t done_bytes = address - function.start;
	for (int i = 0; i < MAX_CHAINED; i++) {
		struct unwind_info info;
		if (!pe_image_read(image, function.unwind_info, &info, sizeof(info)))
			return false;
		if (!undo_prolog(context, image, function.unwind_info, &info, done_bytes))
			return false;
		if (!(info.flags & IS_CHAINED))
			return pop(context, &context->instruction);
		uint32_t slots_bytes = (info.slot_count + 1U) / 2 * 4;
		if (!pe_image_read(image, function.unwind_info + sizeof(info) + slots_bytes, &function,
		                   sizeof(function)))
			return false;
		done_bytes = UINT32_MAX;
	}
	return false;
}
