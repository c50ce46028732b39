/* Writes and reads frames.csv, which has a row for each frame of every stream, and grows during the run. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/frames.h"

#define FRAMES_CSV "frames.csv"

void frames_csv_add_header(struct text *rows);
void frames_csv_add_row(struct text *rows, uint32_t stream, const struct frame *frame);

/*
 * Adds the file's frames to `streams`. If the file `may_be_cut`, a last line without its newline is left out.
 */
bool frames_csv_read(const char *path, bool may_be_cut, struct streams *streams, struct error *error);
