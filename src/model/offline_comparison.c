#include "model/offline_comparison.h"

#include <stdlib.h>

void offline_comparison_finish(struct offline_comparison *offline_comparison)
{
	for (struct offline_side *side = offline_comparison->sides; side < offline_comparison->sides + 2;
	     side++) {
		strings_finish(&side->paths);
		strings_finish(&side->tools);
		strings_finish(&side->hosts);
		strings_finish(&side->renderers);
		strings_finish(&side->sizes);
		summaries_finish(&side->summaries);
	}
	free(offline_comparison->metric);
	findings_finish(&offline_comparison->findings);
}
