#include "formats/trace/protobuf.h"

#include "base/escape.h"
#include "base/memory.h"

const unsigned char message_damage[1];

static void put_tag(struct text *out, uint32_t number, enum field_type type)
{
	char bytes[VARINT_MAX_BYTES];
	text_add_part(out, bytes, (size_t)(varint_encode(bytes, (uint64_t)number << 3 | type) - bytes));
}

void protobuf_put_varint(struct text *out, uint32_t number, uint64_t value)
{
	char bytes[VARINT_MAX_BYTES * 2];
	text_add_part(out, bytes, (size_t)(varint_field_encode(bytes, number, value) - bytes));
}

void protobuf_put_double(struct text *out, uint32_t number, double value)
{
	uint64_t bits = 0;
	memcpy(&bits, &value, sizeof(bits));
	put_tag(out, number, FIELD_FIXED64);
	for (size_t i = 0; i < sizeof(bits); i++)
		text_add_char(out, (char)(bits >> 8 * i));
}

void protobuf_put_string(struct text *out, uint32_t number, const char *string)
{
	AUTO_FREE char *valid = escape_utf8(string);
	size_t opened = protobuf_open(out, number);
	text_add(out, valid);
	protobuf_close(out, opened);
}

size_t protobuf_open(struct text *out, uint32_t number)
{
	put_tag(out, number, FIELD_BYTES);
	text_add_char(out, '\0');
	return out->length;
}

void protobuf_close(struct text *out, size_t opened)
{
	char bytes[VARINT_MAX_BYTES];
	size_t length = out->length - opened;
	size_t size = (size_t)(varint_encode(bytes, length) - bytes);
	if (size > 1) {
		text_add_part(out, bytes, size - 1);
		memmove(out->data + opened + size - 1, out->data + opened, length);
	}
	memcpy(out->data + opened - 1, bytes, size);
}
