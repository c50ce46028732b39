/* Turns the notes of the inspected frame into inspection.json and its thumbnails, in the run's folder. */
#pragma once

#include "backend/local/probes/pass_totals.h"

bool inspector_save(const struct program *program, const struct wire_notes *notes,
                    const struct pass_totals *totals, struct error *error);
