/* A run's target and options, on their way to an agent. */
#pragma once

#include <jansson.h>

#include "run/spec.h"

/* What an agent runs. It owns all that the spec points to. */
struct request {
	struct target target;
	struct run_options options;
	struct run_spec spec;
	json_t *document;
};

json_t *request_to_json(const struct run_spec *spec);
/* Takes the document. The storage must stay where it is, and lasts as long as the worker's process. */
bool request_from_json(struct request *request, json_t *document, struct error *error);
