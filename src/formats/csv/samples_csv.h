/* Writes and reads host.csv, with a row for each sample, and window.csv, with a row for each picture. */
#pragma once

#include "base/error.h"
#include "model/observations.h"

#define HOST_CSV "host.csv"
#define WINDOW_CSV "window.csv"

void host_csv_add_header(struct text *rows);
void host_csv_add_row(struct text *rows, const struct sample *sample);
void window_csv_add_header(struct text *rows);
void window_csv_add_row(struct text *rows, const struct picture *picture);

/* If the file `may_be_cut`, a last line without its newline is left out. */
bool host_csv_read(const char *path, bool may_be_cut, struct samples *samples, struct error *error);
bool window_csv_read(const char *path, bool may_be_cut, struct pictures *pictures, struct error *error);
