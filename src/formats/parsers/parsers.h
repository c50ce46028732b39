/* Reads the results that a program printed. */
#pragma once

#include <jansson.h>

#include "base/names.h"
#include "model/metrics.h"
#include "model/parser.h"
#include "model/summaries.h"

/* Zeroed storage is empty. */
struct parsed {
	struct metrics metrics;
	struct names names;      /* of the metrics */
	struct strings observed; /* TAG=text */
};

/* For the kinds that read output. Lines come from both streams, and JSON from the first. */
bool parser_read(const struct parser *parser, const char *output, const char *errors, struct parsed *parsed,
                 struct error *error);
/* Adds every repetition of each benchmark to `repeats`. */
bool google_benchmark_gather(const json_t *document, struct summaries *repeats, struct error *error);
void parsed_finish(struct parsed *parsed);

/* For the files of this folder alone. */

/* Walks the lines of both streams, trimmed and without colours. */
struct line_walk {
	const char *rest, *next;
	struct text kept;
	const char *line;
};

/* Frees the walk at its end. */
bool line_walk_step(struct line_walk *walk);
/* Puts the line before the error's message, and frees the walk. Yields false. */
bool line_walk_fail(struct line_walk *walk, struct error *error);
/* `prefix` is empty, or ends in a slash. A name may come once. */
bool parsed_add(struct parsed *parsed, const char *prefix, const char *name, double value,
                struct error *error);
bool parsed_number(const char *name, const char *text, double *value, struct error *error);
/* KEY=value/ for each key, from the row's cells. */
char *parsed_prefix(const struct strings *keys, const struct strings *columns, const struct strings *cells);
bool key_value_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                    struct error *error);
bool csv_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed, struct error *error);
bool regex_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                struct error *error);
bool tagged_rows_read(const struct parser *parser, struct line_walk walk, struct parsed *parsed,
                      struct error *error);
bool google_benchmark_read(const json_t *document, struct parsed *parsed, struct error *error);
bool json_output_read(const struct parser *parser, const char *output, struct parsed *parsed,
                      struct error *error);
