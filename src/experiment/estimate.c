#include "experiment/estimate.h"

#include <math.h>

static double share_of(double change, double difference)
{
	if (!isnan(change) || isnan(difference))
		return change;
	if (difference == 0)
		return 0;
	return difference * INFINITY;
}

struct estimate estimate_of_effect(const struct effect *effect)
{
	return (struct estimate){share_of(effect->change, effect->difference),
	                         share_of(effect->low, effect->difference_low),
	                         share_of(effect->high, effect->difference_high), effect->pairs};
}
