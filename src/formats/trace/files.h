/* Reads trace files of every format into the model, and writes the model as a trace file. */
#pragma once

#include "formats/io/input.h"
#include "formats/io/sink.h"
#include "model/trace.h"

#define RUN_TRACE "trace.pftrace"
/* Near the start of a converted trace. A run's own trace cannot be made again, so it has no such mark. */
#define TRACE_CONVERTED_MARK "Converted by framelab"

enum trace_format {
	TRACE_PERFETTO,
	TRACE_CHROME
};

/*
 * Reads a file, a run folder or "-", and tells the format by the content. The trace is sealed, and needs
 * finishing even after a failure.
 */
bool trace_read(const char *path, bool keeps_details, struct trace *trace, struct error *error);
/* This is trace_read() for an open input. Errors do not name the file. */
bool trace_read_input(struct input *input, struct trace *trace, struct error *error);
/* The trace must be sealed. Perfetto's format has no times below zero. */
bool trace_write(const struct trace *trace, const char *path, enum trace_format format, struct error *error);

/* For the files of this folder alone. A reader fails by way of input_fail(). */
void chrome_read(struct input *input, struct trace *trace);
void perfetto_read(struct input *input, struct trace *trace);
/* These two return whether they found anything of their format. */
bool ftrace_read(struct input *input, struct trace *trace);
bool systrace_html_read(struct input *input, struct trace *trace);
void chrome_write(const struct trace *trace, struct sink *sink);
void perfetto_write(const struct trace *trace, struct sink *sink);
