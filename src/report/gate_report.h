/* A gate, with its answer. */
#pragma once

#include "model/gate.h"
#include "report/page.h"

/* `folder` may be NULL. */
void gate_report(struct page *page, const struct gate *gate, const char *folder);
