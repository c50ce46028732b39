/* Decides which names of variables, flags, headers, parameters and functions stand for secrets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool name_is_secret(const char *name, size_t length, bool is_in_url);
/* Whether the value shows that this secret name means something else here, as in key:F12 and PWD=/home. */
bool value_is_innocent(const char *name, size_t name_length, char sign, const char *value,
                       size_t value_length);
/* A function whose arguments are secrets, such as login() or setToken(). */
bool function_takes_secrets(const char *name, size_t length);
