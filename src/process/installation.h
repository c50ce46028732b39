/* Finds framelab's private files relative to the running command, in the build tree or under any prefix. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define INSTALLATION_LAYER_FOLDER "vulkan/implicit_layer.d"

/* The folder of the injected libraries. */
const char *installation_folder(void);
/* The path has no space or colon, at which LD_PRELOAD would split it. NULL if the file is missing. */
char *installation_file(const char *name, struct error *error);
/* Puts an injected library first in LD_PRELOAD, in the form that fits each process that is started. */
bool installation_preload(struct strings *environment, const char *library, struct error *error);
/* Whether there are injected libraries for 32-bit programs. */
bool installation_injects_32_bit(void);
