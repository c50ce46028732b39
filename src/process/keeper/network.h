/* Gives the keeper, and so all that it starts, a network with nothing but a loopback interface. */
#pragma once

#include <stdbool.h>

/* Sets errno on failure. */
bool network_leave(void);
