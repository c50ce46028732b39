/* Lets framelab's libraries into a Flatpak app, which has its own files and drops LD_PRELOAD. */
#pragma once

#include "base/text.h"

/* If the command is `flatpak run`, adds options that pass on what the environment injects. */
void flatpak_admit(struct strings *arguments, const struct strings *environment);
