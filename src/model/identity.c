#include "model/identity.h"

#include <stdlib.h>

void host_identity_finish(struct host_identity *host)
{
	free(host->name);
	free(host->kernel);
	free(host->system);
	free(host->architecture);
	free(host->cpu);
	*host = (struct host_identity){0};
}

void identity_finish(struct identity *identity)
{
	free(identity->started);
	strings_finish(&identity->command);
	free(identity->directory);
	strings_finish(&identity->environment);
	free(identity->executable);
	free(identity->build_id);
	host_identity_finish(&identity->host);
	free(identity->source.commit);
	*identity = (struct identity){0};
}
