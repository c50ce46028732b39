#include "model/identity.h"

#include <stdlib.h>

bool host_identity_is_same(const struct host_identity *a, const struct host_identity *b)
{
	bool has_same_software = string_equal(a->kernel, b->kernel) && string_equal(a->system, b->system);
	return has_same_software && string_equal(a->cpu, b->cpu) && a->cpu_count == b->cpu_count;
}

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
