/* Makes shell completions from the tables of commands and options. */
#pragma once

#include "base/text.h"

void completions_for_bash(struct text *script);
void completions_for_zsh(struct text *script);
void completions_for_fish(struct text *script);
