/* Keeps the result of `ab --each` up to date, in memory and in its folder. */
#pragma once

#include "cli/each_setup.h"

/* Saves the workload's comparison as it stands, and updates its row. */
bool each_save_workload(struct each *each, size_t index, struct error *error);
/* For a stored comparison that was opened, and got no further than its warm-up runs. */
void each_restore_workload(struct each *each, size_t index);
/* Works out what follows from all rows, and writes the result's own files. */
bool each_save(struct each *each, enum stop stop, struct error *error);
