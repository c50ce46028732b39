#include "formats/foresight.h"

#include "base/memory.h"
#include "formats/decoders.h"

/* A rate wavers, even in data that repeats itself. */
#define SUSPECT_SHARE 0.9
/* Real logs and traces expand less. Counting such data costs little beside parsing it. */
#define SUSPECT_RATIO 100

static uint64_t taken_bytes(const struct input *input)
{
	return input_offset(input->below, input->below->next) - input->start;
}

double foresight_ratio(const struct input *input)
{
	return (double)input->delivered_bytes / (double)MAX(taken_bytes(input), 1);
}

double foresight_bytes_left(const struct input *input)
{
	double bytes = 0;
	double ratio = 1;
	for (; input->below; input = input->below) {
		bytes += ratio * (double)input_length(input);
		ratio *= foresight_ratio(input);
	}
	uint64_t size = MAX(input->file_bytes, input->delivered_bytes);
	return bytes + ratio * (double)(size - input_offset(input, input->next));
}

bool foresight_is_worth_counting(double likely_bytes)
{
	return likely_bytes > SUSPECT_SHARE * (double)INPUT_MOST_BYTES;
}

static uint64_t count_by_decoding(const struct input *input, uint64_t enough)
{
	struct input *again = input_again(input);
	if (!again)
		return 0;
	again->mark.is_counted = true;
	input_skip(again, enough + 1);
	uint64_t bytes = again->is_past_limit ? UINT64_MAX : again->delivered_bytes;
	input_destroy(again);
	return bytes;
}

uint64_t foresight_count(const struct input *input, uint64_t enough)
{
	struct input *coded = input_again(input->below);
	struct size_bounds bounds = {0};
	if (coded && input_skip(coded, input->start))
		bounds = decoders[input->coding].measure(coded, enough);
	bool is_past_limit = coded && coded->is_past_limit;
	input_destroy(coded);
	if (is_past_limit)
		return UINT64_MAX;
	return bounds.least > enough || bounds.least == bounds.most ? bounds.least
	                                                            : count_by_decoding(input, enough);
}

bool foresight_sees_excess(struct input *input)
{
	struct input_mark last = input->mark;
	if (last.is_counted || input->is_over || !decoders[input->coding].measure ||
	    input->delivered_bytes - last.delivered_bytes < FORESIGHT_PERIOD_BYTES)
		return false;
	struct input_mark now = {input->delivered_bytes, taken_bytes(input)};
	double ratio = (double)(now.delivered_bytes - last.delivered_bytes) /
	               (double)MAX(now.taken_bytes - last.taken_bytes, 1);
	/* Under another compression, a few bytes that its decoder holds back can stand for any amount. */
	now.is_counted = input->below->below || ratio > SUSPECT_RATIO ||
	                 foresight_is_worth_counting((double)now.delivered_bytes +
	                                             ratio * foresight_bytes_left(input->below));
	input->mark = now;
	return now.is_counted && foresight_count(input, INPUT_MOST_BYTES) > INPUT_MOST_BYTES;
}
