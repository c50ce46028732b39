/* Turns Ctrl-C, SIGTERM and SIGHUP into requests to stop in good order. */
#pragma once

void interrupt_install(void);
/* How many requests have come. Cleaning up after the first is cut short by the second. */
int interrupt_count(void);
/* Readable from the first request on, for poll(); -1 before interrupt_install(). */
int interrupt_descriptor(void);
/* How often framelab has gone on after being stopped, as by Ctrl-Z. Call it at least every 100 ms. */
int interrupt_resumptions(void);
