/* Converts a run's target and options to and from the request that an agent receives. */
#pragma once

#include <jansson.h>

#include "backend/spec.h"

/* What an agent runs. It owns all that the spec points to. */
struct request {
	struct target target;
	struct run_options options;
	struct run_spec spec;
	struct strings words; /* of the options */
};

json_t *request_to_json(const struct run_spec *spec);
/* The storage must stay where it is, and needs finishing even after a failure. */
bool request_from_json(struct request *request, const json_t *document, struct error *error);
void request_finish(struct request *request);
