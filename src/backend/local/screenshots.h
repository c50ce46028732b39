/* Saves the pictures that the program's presents left as PNG files. */
#pragma once

#include "backend/local/collector.h"
#include "backend/local/program.h"

/*
 * Writes screenshots/TITLE.png and lists it; or where the picture could not be taken, says why in a finding.
 */
bool screenshots_save(struct program *program, const struct wire_picture *picture, const char *title,
                      bool follows_output, struct error *error);
/* Saves the frames that --screenshot names. */
bool screenshots_save_numbered(struct program *program, const struct collector *collector,
                               struct error *error);
