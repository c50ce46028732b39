#include "options/image_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/inputs.h"
#include "base/memory.h"
#include "base/units.h"
#include "formats/png.h"

#define FIELD(member) offsetof(struct image_rules, member)

static bool option_fraction(const struct option *option, const char *value, void *field, struct error *error)
{
	char *end = NULL;
	double fraction = strtod(value, &end);
	bool is_percent = strcmp(end, "%") == 0;
	fraction /= is_percent ? 100 : 1;
	if (end == value || (*end && !is_percent) || !(fraction >= 0 && fraction <= 1))
		return error_set(error, ERROR_INPUT,
		                 "\"%s\" is not a share from 0 to 1, such as 0.001 or 0.1%%", value);
	*(double *)field = fraction;
	return true;
}

static bool option_mask(const struct option *option, const char *value, void *field, struct error *error)
{
	struct image_rules *rules = field;
	if (rules->mask_path)
		return error_set(error, ERROR_INPUT, "there can be only one mask");
	rules->mask_path = value;
	inputs_note(value);
	return png_read(value, &rules->mask, error);
}

static bool option_rectangle(const struct option *option, const char *value, void *field, struct error *error)
{
	struct boxes *boxes = field;
	uint64_t numbers[4];
	const char *rest = value;
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		rest += strspn(rest, " ");
		size_t length = strcspn(rest, ",");
		AUTO_FREE char *word = string_copy_part(rest, length);
		if ((rest[length] == ',') != (i + 1 < ARRAY_LENGTH(numbers)))
			return error_set(error, ERROR_INPUT, "\"%s\" is not X,Y,W,H, such as 0,0,200,40",
			                 value);
		if (!parse_count(word, i >= 2, IMAGE_MAX_PIXELS, &numbers[i], error))
			return error_add_context(error, "%c of %s", "XYWH"[i], value);
		rest += length + 1;
	}
	*ARRAY_APPEND(boxes->items, boxes->count) = (struct box){.x = (uint32_t)numbers[0],
	                                                         .y = (uint32_t)numbers[1],
	                                                         .width = (uint32_t)numbers[2],
	                                                         .height = (uint32_t)numbers[3]};
	return true;
}

const struct option image_options[] = {
	{"tolerance", "N", option_count, FIELD(tolerance),
         "A pixel differs when its R, G, B or A, from 0 to 255, differs by more than this; by default 2.",
         .max = UINT8_MAX},
	{"max-fraction", "SHARE", option_fraction, FIELD(max_fraction),
         "The share of compared pixels that may differ; by default 0.001."},
	{"mask", "FILE", option_mask, 0, "Leave out the pixels where this PNG's alpha is not zero."},
	{"ignore", "X,Y,W,H", option_rectangle, FIELD(ignored),
         "Leave out a rectangle, counted from the top left. May be repeated."},
	{"ignore-antialiasing", NULL, option_flag, FIELD(ignores_antialiasing),
         "Do not count the pixels that only smooth an edge."},
	{"fail-on-block", "N", option_count, FIELD(failing_block),
         "Also fail on a solid square of NxN differing pixels, however small its share.", .min = 1},
	{0},
};
