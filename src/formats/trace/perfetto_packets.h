/* Cuts a Perfetto trace into packets, some of which hold further packets in compressed form. */
#pragma once

#include "formats/io/input.h"
#include "formats/trace/perfetto_fields.h"
#include "formats/trace/protobuf.h"

/* For packets_next() alone. */
bool packets_next_slowly(struct input *input, struct message *packet, bool *is_cut);

/* Gives the next packet, in the input's buffer. Returns false at the end, which may be a cut or a failure. */
static inline bool packets_next(struct input *input, struct message *packet, bool *is_cut)
{
	size_t length = (unsigned char)input->next[1];
	bool is_short_packet = *input->next == (TRACE_PACKET << 3 | FIELD_BYTES) && length < 0x80;
	if (!is_short_packet || input_length(input) < 2 + length || input->has_failed)
		return packets_next_slowly(input, packet, is_cut);
	*packet = message_of(input->next + 2, length);
	input->next += 2 + length;
	return true;
}

static inline bool packets_is_compressed(uint32_t field)
{
	return field == PACKET_COMPRESSED || field == PACKET_ZSTD_COMPRESSED;
}

/* The packets in that field of a compressed one. They count towards the file's limits. */
struct input *packets_unpack(struct input *file, uint32_t field, struct message data);
