/* For --with locks: a lock that is free costs one try. One that is not is timed, and its stack taken. */
#include <errno.h>
#include <pthread.h>

#include "inject/tally/stacks.h"

/* The stack is taken first, while the thread would only wait, and not while it holds the lock. */
#define TIMED(function, attempt, parameters, ...)                                                            \
	EXPORT int function parameters                                                                       \
	{                                                                                                    \
		if (!tally_shared || stacks_is_busy)                                                         \
			return NEXT(function)(__VA_ARGS__);                                                  \
		int result = attempt(lock);                                                                  \
		if (result != EBUSY)                                                                         \
			return result;                                                                       \
		uint32_t subject = stacks_subject(WIRE_ROLE_LOCKING_STACK, CALLER);                          \
		uint64_t start = tally_ticks();                                                              \
		result = NEXT(function)(__VA_ARGS__);                                                        \
		note_wait(subject, start);                                                                   \
		return result;                                                                               \
	}
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a type. */
#define WITH_DEADLINES(type, prefix, verb)                                                                   \
	TIMED(prefix##timed##verb, prefix##try##verb, (type * lock, const struct timespec *until), lock,     \
	      until)                                                                                         \
	TIMED(prefix##clock##verb, prefix##try##verb,                                                        \
	      (type * lock, clockid_t clock, const struct timespec *until), lock, clock, until)
/* NOLINTEND(bugprone-macro-parentheses) */

static void note_wait(uint32_t subject, uint64_t start)
{
	struct wire_tally *row = tally_row(subject ? subject : WIRE_UNKNOWN_LOCKS);
	row->ticks += tally_ticks() - start;
	row->count++;
}

WITH_DEADLINES(pthread_mutex_t, pthread_mutex_, lock)
WITH_DEADLINES(pthread_rwlock_t, pthread_rwlock_, rdlock)
WITH_DEADLINES(pthread_rwlock_t, pthread_rwlock_, wrlock)
#ifndef LIBC_TIME64
TIMED(pthread_mutex_lock, pthread_mutex_trylock, (pthread_mutex_t * lock), lock)
TIMED(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t * lock), lock)
TIMED(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t * lock), lock)
TIMED(pthread_spin_lock, pthread_spin_trylock, (pthread_spinlock_t * lock), lock)
#endif
