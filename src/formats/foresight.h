/*
 * Finds that compressed data is past the limit before it has been parsed into memory. Its rate of expansion
 * only says when to look: what refuses it is a count, on a second input.
 */
#pragma once

#include "formats/input.h"

/* What is parsed between two looks at the rate. As rows of two bytes, it takes some 100 MiB. */
#define FORESIGHT_PERIOD_BYTES (UINT64_C(4) << 20)

/* For a decoded input, whenever it has delivered more. Never for a pipe. */
bool foresight_sees_excess(struct input *input);
/* Whether a size that follows from a rate is near enough to the limit to count the true one. */
bool foresight_is_worth_counting(double likely_bytes);
/* How many bytes a decoded input delivers in all, or some number above `enough`. At worst too few. */
uint64_t foresight_count(const struct input *input, uint64_t enough);
/* What a decoded input has delivered for each byte that it took. */
double foresight_ratio(const struct input *input);
/* After `next`, going by the rates so far. */
double foresight_bytes_left(const struct input *input);
