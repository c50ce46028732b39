#include "model/pacing.h"

#include <stdlib.h>

void pacing_finish(struct pacing *pacing)
{
	for (size_t i = 0; i < pacing->worst_count; i++)
		free(pacing->worst[i].busiest_other);
	free(pacing->worst);
	free(pacing->windows);
	*pacing = (struct pacing){0};
}
