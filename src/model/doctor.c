#include "model/doctor.h"

#include <stdlib.h>

void doctor_finish(struct doctor *doctor)
{
	for (size_t i = 0; i < doctor->probe_count; i++) {
		free(doctor->probes[i].name);
		free(doctor->probes[i].provides);
		free(doctor->probes[i].reason);
		free(doctor->probes[i].hint);
	}
	free(doctor->probes);
	free(doctor->governor);
	host_identity_finish(&doctor->host);
	metrics_finish(&doctor->metrics);
	findings_finish(&doctor->findings);
	*doctor = (struct doctor){0};
}
