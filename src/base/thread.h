/* Starts framelab's own helper threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * The thread blocks all signals, so that they still interrupt the main thread's waits. Sets errno on failure.
 */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
