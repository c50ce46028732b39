/* framelab's own command line, by which a result can be made again. */
#pragma once

/* `words` come after the program's name, and end with NULL. */
void invocation_set(char *const *words);
/* Quoted for a shell, and without secrets. NULL before it is set. */
const char *invocation_line(void);
