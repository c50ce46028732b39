/* Shows what --explain found of an arm's passes and shaders. */
#pragma once

#include "model/comparison.h"
#include "report/printer.h"

void gpu_changes_report(struct printer *printer, const struct comparison *comparison, size_t arm);
