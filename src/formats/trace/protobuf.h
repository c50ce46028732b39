/* Reads the protocol buffer wire format in place, and writes it to a struct text. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/text.h"

enum field_type {
	FIELD_VARINT = 0,
	FIELD_FIXED64 = 1,
	FIELD_BYTES = 2,
	FIELD_FIXED32 = 5
};

enum {
	VARINT_MAX_BYTES = 10
};

/* What is left to read. `next` is NULL for an absent message. Two words, so it travels in registers. */
struct message {
	const unsigned char *next, *end;
};

/* A damaged message has nothing left, at this address. */
extern const unsigned char message_damage[1];

static inline bool message_is_damaged(struct message message)
{
	return message.next == message_damage;
}

/* Whichever of `value` and `bytes` does not suit the type is empty. */
struct field {
	uint32_t number;
	enum field_type type;
	uint64_t value;
	struct message bytes;
};

static inline struct message message_of(const void *bytes, size_t length)
{
	return (struct message){bytes, (const unsigned char *)bytes + length};
}

static inline size_t message_length(struct message message)
{
	return message.next ? (size_t)(message.end - message.next) : 0;
}

static inline bool message_varint(struct message *message, uint64_t *value)
{
	if (__builtin_expect(message->next != message->end && *message->next < 0x80, 1)) {
		*value = *message->next++;
		return true;
	}
	*value = 0;
	for (unsigned shift = 0; shift < 64 && message->next != message->end; shift += 7) {
		unsigned char byte = *message->next++;
		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

static inline bool message_fixed(struct message *message, size_t size, uint64_t *value)
{
	if (message_length(*message) < size)
		return false;
	for (size_t i = 0; i < size; i++)
		*value |= (uint64_t)*message->next++ << 8 * i;
	return true;
}

/* False at the end, and where the message is damaged. */
__attribute__((always_inline)) static inline bool message_next(struct message *message, struct field *field)
{
	uint64_t tag = 0;
	uint64_t length = 0;
	if (message->next == message->end)
		return false;
	bool ok = message_varint(message, &tag) && tag >= 8 && tag <= UINT32_MAX;
	*field = (struct field){.number = (uint32_t)tag >> 3, .type = tag & 7};
	if (ok && field->type == FIELD_VARINT && message_varint(message, &field->value))
		return true;
	if (ok && field->type == FIELD_BYTES && message_varint(message, &length) &&
	    length <= (size_t)(message->end - message->next)) {
		field->bytes = message_of(message->next, length);
		message->next += length;
		return true;
	}
	if (ok && (field->type == FIELD_FIXED64 || field->type == FIELD_FIXED32) &&
	    message_fixed(message, field->type == FIELD_FIXED64 ? 8 : 4, &field->value))
		return true;
	*message = (struct message){message_damage, message_damage};
	return false;
}

/* The last field of that number, or a zeroed one. */
static inline struct field message_find(struct message message, uint32_t number)
{
	struct field found = {0};
	for (struct field field; message_next(&message, &field);) {
		if (field.number == number)
			found = field;
	}
	return found;
}

static inline double field_double(uint64_t bits)
{
	double value = 0;
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Returns the end of what it wrote. */
static inline char *varint_encode(char *into, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*into++ = (char)(value | 0x80);
	*into++ = (char)value;
	return into;
}

static inline char *varint_field_encode(char *into, uint32_t number, uint64_t value)
{
	return varint_encode(varint_encode(into, (uint64_t)number << 3 | FIELD_VARINT), value);
}

void protobuf_put_varint(struct text *out, uint32_t number, uint64_t value);
void protobuf_put_double(struct text *out, uint32_t number, double value);
/* As valid UTF-8. */
void protobuf_put_string(struct text *out, uint32_t number, const char *string);
/* What is put between these two calls becomes a nested message. */
size_t protobuf_open(struct text *out, uint32_t number);
void protobuf_close(struct text *out, size_t opened);
