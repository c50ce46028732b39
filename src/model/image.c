#include "model/image.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

const char *const image_outcome_names[IMAGE_OUTCOME_COUNT] = {
	"match", "too_many_pixels", "solid_block", "other_size", "no_reference", "no_candidate",
};

struct image_rules image_rules_default(void)
{
	return (struct image_rules){.tolerance = IMAGE_DEFAULT_TOLERANCE,
	                            .max_fraction = IMAGE_DEFAULT_FRACTION};
}

void image_rules_finish(struct image_rules *rules)
{
	image_finish(&rules->mask);
	free(rules->ignored.items);
	rules->ignored = (struct boxes){0};
}

char *image_diff_describe(const struct image_diff *diff)
{
	struct text text = {0};
	if (diff->outcome == IMAGE_OTHER_SIZE)
		return string_format("the sizes are %ux%u and %ux%u", diff->width, diff->height,
		                     diff->candidate_width, diff->candidate_height);
	if (!image_diff_has_counts(diff))
		return string_format("there is no %s",
		                     diff->outcome == IMAGE_NO_REFERENCE ? "reference" : "candidate");
	if (diff->different_pixels == 0)
		return string_format("none of %" PRIu64 " pixels differs", diff->compared_pixels);
	text_printf(&text, "%" PRIu64 " of %" PRIu64 " pixels (%.3g%%) %s", diff->different_pixels,
	            diff->compared_pixels,
	            100.0 * (double)diff->different_pixels / (double)diff->compared_pixels,
	            diff->different_pixels == 1 ? "differs" : "differ");
	if (diff->outcome == IMAGE_SOLID_BLOCK)
		text_printf(&text, ", with a solid block of %ux%u", diff->largest_block, diff->largest_block);
	return text_take(&text);
}

void image_diff_finish(struct image_diff *diff)
{
	free(diff->name);
	free(diff->reference);
	free(diff->candidate);
	free(diff->picture);
	free(diff->boxes.items);
	*diff = (struct image_diff){0};
}

void image_finish(struct image *image)
{
	free(image->bytes);
	*image = (struct image){0};
}
