/* The results that a program gives itself: what it prints, and the trace that it writes. */
#pragma once

#include "run/run.h"

#define PROGRAM_TRACE "program.trace"

/* Tells the program where its trace goes, if it is to write one. */
bool program_results_add_arguments(const struct run *run, struct strings *arguments, struct error *error);
/* For a run that has been judged: adds the metrics, or the findings that say why it cannot. */
bool program_results_collect(struct run *run, struct error *error);
/* What is observed must be as in an earlier run: its `observed`, joined by "; ". */
void program_results_check_observed(struct run_result *result, const char *earlier);
