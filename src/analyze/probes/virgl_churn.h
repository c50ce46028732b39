/* Judges the ranking of the VirGL commands that set state. */
#pragma once

#include "model/findings.h"
#include "model/table.h"

void virgl_churn_judge(const struct table *state, double frame_ns, struct findings *findings);
