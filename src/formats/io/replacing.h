/*
 * Decides whether a file that the user names as an output may be replaced. framelab replaces what it wrote
 * there itself, never an input, and anything else only with --force.
 */
#pragma once

#include "base/error.h"

/*
 * framelab's own file is known by the `mark` among its first bytes, also under gzip; NULL matches none.
 * Devices, pipes and empty files hold nothing that could be lost.
 */
bool replacing_check(const char *path, const char *mark, bool forces, struct error *error);
