/*
 * Describes the settings that a sweep varies. Its arms are their combinations, with the last knob varying
 * fastest.
 */
#pragma once

#include "base/text.h"

enum knob_effect {
	EFFECT_INCONCLUSIVE,
	EFFECT_NONE,
	EFFECT_CLEAR,
	EFFECT_COUNT
};

struct knob {
	char *name;
	struct strings values;
	/* The rest is the result, over all values of the other knobs. Figures that do not exist are NaN. */
	enum knob_effect effect;
	double largest_change; /* of a value against the first */
	/*
	 * Where the values are numbers, or sizes such as 640x480: the metric against them, or against their
	 * pixels.
	 */
	bool is_size;
	double exponent, exponent_low, exponent_high;
	double fixed, slope, slope_low, slope_high;
	bool is_linear;
};

struct knobs {
	struct knob *items;
	size_t count;
};

size_t knobs_point_count(const struct knobs *knobs);
/* Which of its values that knob has in that arm. */
size_t knobs_level_at(const struct knobs *knobs, size_t knob, size_t arm);
void knob_clear_result(struct knob *knob);
void knobs_finish(struct knobs *knobs);

extern const char *const effect_names[EFFECT_COUNT];
