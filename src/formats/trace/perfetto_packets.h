/* How a Perfetto trace is cut into packets, some of which hold more of them, compressed. */
#pragma once

#include "formats/input.h"
#include "formats/trace/perfetto_fields.h"
#include "formats/trace/protobuf.h"

/* Where a series of packets lies. Zeroed storage is for those of the file itself. */
struct packing {
	size_t depth;         /* of compression */
	double outer_ratio;   /* the bytes of its compressed data for each one of the file */
	size_t file_bytes;    /* of the file's packet that it is in */
	uint64_t added_bytes; /* to the inflation */
};

/* What a file's compressed packets have come to. Zeroed storage is nothing. */
struct inflation {
	uint64_t bytes, foreseen_bytes;
	size_t counted_depth;
};

/* For packets_next() alone. */
bool packets_next_slowly(struct input *input, struct message *packet, bool *is_cut);

/* The next packet, in the window. False at the end, which may be a cut or a failure. */
static inline bool packets_next(struct input *input, struct message *packet, bool *is_cut)
{
	size_t length = (unsigned char)input->next[1];
	if (*input->next != (TRACE_PACKET << 3 | FIELD_BYTES) || length >= 0x80 ||
	    input_length(input) < 2 + length || input->has_failed)
		return packets_next_slowly(input, packet, is_cut);
	*packet = message_of(input->next + 2, length);
	input->next += 2 + length;
	return true;
}

static inline bool packets_is_compressed(uint32_t field)
{
	return field == PACKET_COMPRESSED || field == PACKET_ZSTD_COMPRESSED;
}

/* The packets in that field of a compressed one. */
struct input *packets_unpack(uint32_t field, struct message data);
/* Of those in a compressed packet that has just been taken from `input`. */
struct packing packing_within(const struct packing *outer, const struct input *input, struct message packet);
/* Adds what `unpacked` has delivered since the last call. False once the file has failed. */
bool inflation_add(struct inflation *inflation, struct input *file, const struct input *unpacked,
                   struct packing *packing);
