/* Chooses the passes and shaders that `diagnose` tries without, and words what it found. */
#pragma once

#include "model/diagnosis.h"

enum {
	MAX_SUSPECTS = 8
};

/* Takes them from the diagnosis's tables of passes and shaders. */
void suspects_choose(struct diagnosis *diagnosis);
/* The suspect whose experiment is also that of this one, as a shader's is of the pass that only it draws; or
 * itself. */
size_t suspects_find_twin(const struct diagnosis *diagnosis, size_t index);
/* Call this once the experiments' gains are in. Ranks the suspects, and puts the first in the summary. */
void suspects_conclude(struct diagnosis *diagnosis);
