#include "model/doctor.h"

#include <stdlib.h>

void checkup_finish(struct checkup *checkup)
{
	for (size_t i = 0; i < checkup->probe_count; i++) {
		free(checkup->probes[i].name);
		free(checkup->probes[i].provides);
		free(checkup->probes[i].reason);
		free(checkup->probes[i].hint);
	}
	free(checkup->probes);
	free(checkup->governor);
	host_identity_finish(&checkup->host);
	metrics_finish(&checkup->metrics);
	findings_finish(&checkup->findings);
	*checkup = (struct checkup){0};
}
