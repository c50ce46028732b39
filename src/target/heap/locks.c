/* For --with locks: a lock that is free costs one try. One that is not is timed, and its stack taken. */
#include <errno.h>
#include <pthread.h>

#include "target/tally/stacks.h"

/* The stack is taken first, while the thread would only wait, and not while it holds the lock. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define TIMED(type, function, attempt)                                                                       \
	EXPORT int function(type *lock)                                                                      \
	{                                                                                                    \
		if (!tally_shared || stacks_is_busy)                                                         \
			return NEXT(function)(lock);                                                         \
		int result = attempt(lock);                                                                  \
		if (result != EBUSY)                                                                         \
			return result;                                                                       \
		uint32_t subject = stacks_subject(WIRE_ROLE_LOCKING_STACK, __builtin_return_address(0));     \
		uint64_t start = tally_ticks();                                                              \
		result = NEXT(function)(lock);                                                               \
		note_wait(subject, start);                                                                   \
		return result;                                                                               \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

static void note_wait(uint32_t subject, uint64_t start)
{
	struct wire_tally *row = tally_row(subject ? subject : WIRE_UNKNOWN_LOCKS);
	row->ticks += tally_ticks() - start;
	row->count++;
}

TIMED(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_trylock)
TIMED(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)
TIMED(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_trywrlock)
TIMED(pthread_spinlock_t, pthread_spin_lock, pthread_spin_trylock)
