/* Keeps framelab's own command line, by which a result can be made again. */
#pragma once

/* `words` come after the program's name, and end with NULL. */
void invocation_set(char *const *words);
/* Returns the line, quoted for a shell and without secrets; or NULL before it is set. */
const char *invocation_line(void);
