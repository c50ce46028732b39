/* Holds what the `trace` commands share. */
#pragma once

#include "analyze/trace/trace_view.h"
#include "cli/output.h"
#include "model/table.h"

struct tracing {
	struct output_settings output;
	bool csv;
	uint64_t top; /* 0: the command's default */
	struct trace_query query;
};

/* For a struct tracing. */
extern const struct option trace_frame_options[], trace_filter_options[], trace_print_options[];

struct opened_trace {
	const char *path;
	struct trace trace;
	struct trace_view view;
};

/* `settings` begins with a struct tracing. `needs` says what the operands are, such as "one trace". */
bool tracing_parse(const struct command *command, char **arguments, struct tracing *settings,
                   struct strings *operands, size_t count, const char *needs, struct error *error);
/* Warns on standard error of a cut-off file. It needs closing even after a failure. */
bool tracing_open(struct opened_trace *opened, const char *path, const struct trace_query *query,
                  bool keeps_details, struct error *error);
void tracing_close(struct opened_trace *opened);

/* Adds the path, format, length and frames, and what was left out. Returns `object`. */
json_t *tracing_put_facts(json_t *object, const struct opened_trace *opened);
/* The same, as the lines above and below a table. */
void tracing_add_title(struct printer *printer, const char *label, const struct opened_trace *opened);
/* Adds nothing for a table without rows. */
void tracing_add_gpu_counters(struct printer *printer, const struct table *counters);
void tracing_add_omissions(struct printer *printer, const char *label, const struct trace *trace);
/* With what was left out on standard error. Both print and free the text. */
int tracing_print_text(struct text *text, const struct opened_trace *opened, size_t trace_count);
int tracing_print_csv(const struct table *table, const struct opened_trace *opened, size_t trace_count);
