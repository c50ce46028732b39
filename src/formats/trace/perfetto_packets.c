#include "formats/trace/perfetto_packets.h"

#include <inttypes.h>

enum {
	MAX_PACKET_BYTES = 1 << 28 /* as in Perfetto */
};

bool packets_next_slowly(struct input *input, struct message *packet, bool *is_cut)
{
	uint64_t length = 0;
	input_need(input, VARINT_MAX_BYTES + 1);
	if (input_length(input) == 0 || input->has_failed)
		return false;
	struct message head = message_of(input->next + 1, input_length(input) - 1);
	bool has_length = message_varint(&head, &length);
	size_t head_bytes = (size_t)((const char *)head.next - input->next);
	uint64_t place = input_offset(input, input->next) + 1;
	if (*input->next && *input->next != (TRACE_PACKET << 3 | FIELD_BYTES))
		return input_fail(input, "byte %" PRIu64 ": the file is damaged: no packet begins here",
		                  place);
	if (*input->next && length > MAX_PACKET_BYTES)
		return input_exceed(input, "byte %" PRIu64 ": a packet is over the limit of 256 MiB", place);
	/* A crash can leave zeros in place of a file's end. */
	bool is_whole = *input->next && has_length;
	if (is_whole)
		is_whole = input_need(input, head_bytes + length);
	if (!is_whole) {
		*is_cut = true;
		return false;
	}
	*packet = message_of(input->next + head_bytes, length);
	input->next += head_bytes + length;
	return true;
}

struct input *packets_unpack(struct input *file, uint32_t field, struct message data)
{
	struct input *input = input_of_bytes(data.next, message_length(data));
	input->container = file;
	input_decode(input, field == PACKET_COMPRESSED ? CODING_DEFLATE : CODING_ZSTD);
	return input;
}
