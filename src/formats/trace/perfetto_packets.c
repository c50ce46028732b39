#include "formats/trace/perfetto_packets.h"

#include <inttypes.h>

#include "base/memory.h"
#include "formats/foresight.h"

enum {
	LARGEST_PACKET_BYTES = 1 << 28 /* as in Perfetto */
};

bool packets_next_slowly(struct input *input, struct message *packet, bool *is_cut)
{
	uint64_t length = 0;
	input_need(input, VARINT_MOST_BYTES + 1);
	if (input_length(input) == 0 || input->has_failed)
		return false;
	struct message head = message_of(input->next + 1, input_length(input) - 1);
	bool has_length = message_varint(&head, &length);
	size_t head_bytes = (size_t)((const char *)head.next - input->next);
	uint64_t place = input_offset(input, input->next) + 1;
	if (*input->next && *input->next != (TRACE_PACKET << 3 | FIELD_BYTES))
		return input_fail(input, "byte %" PRIu64 ": the file is damaged: no packet begins here",
		                  place);
	if (*input->next && length > LARGEST_PACKET_BYTES)
		return input_exceed(input, "byte %" PRIu64 ": a packet is over the limit of 256 MiB", place);
	/* A crash can leave zeros in place of a file's end. */
	if (!*input->next || !has_length || !input_need(input, head_bytes + length)) {
		*is_cut = true;
		return false;
	}
	*packet = message_of(input->next + head_bytes, length);
	input->next += head_bytes + length;
	return true;
}

struct input *packets_unpack(uint32_t field, struct message data)
{
	struct input *input = input_of_bytes(data.next, message_length(data));
	input_decode(input, field == PACKET_COMPRESSED ? CODING_DEFLATE : CODING_ZSTD);
	return input;
}

struct packing packing_within(const struct packing *outer, const struct input *input, struct message packet)
{
	if (outer->depth == 0)
		return (struct packing){1, 1, message_length(packet)};
	return (struct packing){outer->depth + 1, outer->outer_ratio * foresight_ratio(input),
	                        outer->file_bytes};
}

/* What the compressed packets come to, down to that depth; or some number above `enough`. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited */
static uint64_t count_inflated(struct input *input, size_t depth, uint64_t enough)
{
	uint64_t bytes = 0;
	for (struct message packet = {0}; bytes <= enough && packets_next(input, &packet, &(bool){false});) {
		struct field data = {0};
		for (struct field field; message_next(&packet, &field);)
			data = field.type == FIELD_BYTES && data.number != PACKET_TRACK_EVENT ? field : data;
		if (!packets_is_compressed(data.number) || message_is_damaged(packet))
			continue;
		struct input *inner = packets_unpack(data.number, data.bytes);
		bytes += MIN(foresight_count(inner, enough - bytes), enough + 1);
		if (depth > 1 && bytes <= enough)
			bytes += count_inflated(inner, depth - 1, enough - bytes);
		input_destroy(inner);
	}
	return bytes;
}

static bool foresee_excess(struct inflation *inflation, const struct input *file,
                           const struct input *unpacked, const struct packing *packing)
{
	if (inflation->counted_depth >= packing->depth ||
	    inflation->bytes - inflation->foreseen_bytes < FORESIGHT_PERIOD_BYTES)
		return false;
	inflation->foreseen_bytes = inflation->bytes;
	double file_bytes = foresight_bytes_left(file) + (double)packing->file_bytes;
	double ratio = packing->outer_ratio * foresight_ratio(unpacked);
	if (!foresight_is_worth_counting((double)inflation->bytes + ratio * file_bytes))
		return false;
	inflation->counted_depth = packing->depth;
	struct input *again = input_again(file);
	bool is_excess = again && count_inflated(again, packing->depth, INPUT_MOST_BYTES) > INPUT_MOST_BYTES;
	input_destroy(again);
	return is_excess;
}

bool inflation_add(struct inflation *inflation, struct input *file, const struct input *unpacked,
                   struct packing *packing)
{
	inflation->bytes += unpacked->delivered_bytes - packing->added_bytes;
	packing->added_bytes = unpacked->delivered_bytes;
	if (inflation->bytes > INPUT_MOST_BYTES || foresee_excess(inflation, file, unpacked, packing))
		input_exceed(file, INPUT_TOO_LARGE);
	return !file->has_failed;
}
