#include "model/offline_comparison.h"

#include <stdlib.h>

void standing_finish(struct standing *standing)
{
	for (struct standing_side *side = standing->sides; side < standing->sides + 2; side++) {
		strings_finish(&side->paths);
		strings_finish(&side->tools);
		strings_finish(&side->hosts);
		strings_finish(&side->renderers);
		strings_finish(&side->sizes);
		summaries_finish(&side->summaries);
	}
	free(standing->metric);
	findings_finish(&standing->findings);
}
