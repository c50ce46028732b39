#include "model/knobs.h"

#include <math.h>
#include <stdlib.h>

const char *const effect_names[EFFECT_COUNT] = {"inconclusive", "none", "clear"};

size_t knobs_point_count(const struct knobs *knobs)
{
	size_t count = 1;
	for (size_t i = 0; i < knobs->count; i++)
		count *= knobs->items[i].values.count;
	return count;
}

size_t knobs_level_at(const struct knobs *knobs, size_t knob, size_t arm)
{
	for (size_t i = knob + 1; i < knobs->count; i++)
		arm /= knobs->items[i].values.count;
	return arm % knobs->items[knob].values.count;
}

void knob_clear_result(struct knob *knob)
{
	*knob = (struct knob){.name = knob->name, .values = knob->values};
	knob->largest_change = knob->exponent = knob->exponent_low = knob->exponent_high = NAN;
	knob->fixed = knob->slope = knob->slope_low = knob->slope_high = NAN;
}

void knobs_finish(struct knobs *knobs)
{
	for (size_t i = 0; i < knobs->count; i++) {
		free(knobs->items[i].name);
		strings_finish(&knobs->items[i].values);
	}
	free(knobs->items);
	*knobs = (struct knobs){0};
}
