#include "experiment/estimate.h"

#include <math.h>

static double share_of(double change, double difference)
{
	return !isnan(change) || isnan(difference) ? change : difference == 0 ? 0 : difference * INFINITY;
}

struct estimate estimate_of_contrast(const struct contrast *contrast)
{
	return (struct estimate){share_of(contrast->change, contrast->difference),
	                         share_of(contrast->low, contrast->difference_low),
	                         share_of(contrast->high, contrast->difference_high), contrast->pairs};
}
