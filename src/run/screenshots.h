/* From the pictures that the program's presents left to PNG files. For the files of run/ alone. */
#pragma once

#include "run/run.h"

/* The window that is photographed: the measured one, or beside the SDK's marks the busiest. May be NULL. */
const struct stream *screenshots_stream(const struct run *run);
/*
 * Writes screenshots/TITLE.png and lists it; or where the picture could not be taken, says why in a finding.
 */
bool screenshots_save(struct run *run, const struct wire_picture *picture, const char *title,
                      bool follows_output, struct error *error);
/* Those of --screenshot. */
bool screenshots_save_numbered(struct run *run, struct error *error);
