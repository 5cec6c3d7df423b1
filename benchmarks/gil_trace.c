/* An LD_PRELOAD library that records when each thread takes and drops CPython's GIL.
 *
 * `take_gil` signals one condition variable and `drop_gil` another, on every call. Intercepting
 * pthread_cond_signal also works if libpython is linked statically, and it sees forced switches.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

/* The first two members of `EventKind` in tracing.py. */
enum { TAKE_GIL, DROP_GIL };

typedef struct {
    int64_t thread_id, kind, value, cpu_nanoseconds;
} Event;

static Event *events;
static int64_t capacity;
static atomic_int_fast64_t event_count, thread_count;
static pthread_cond_t *gil_conditions[2];
static _Thread_local pthread_cond_t *last_condition;
static _Thread_local int64_t thread_id;

/* Call with the GIL for TAKE_GIL, and without it for DROP_GIL. */
void identify_condition(int kind) { gil_conditions[kind] = last_condition; }

/* Record into `buffer`, or stop if it is NULL. Returns the event count of the previous trace. */
int64_t set_buffer(Event *buffer, int64_t buffer_capacity) {
    events = buffer;
    capacity = buffer_capacity;
    return atomic_exchange(&event_count, 0);
}

void record_event(int kind, int value) {
    if (!events) return;
    if (!thread_id) thread_id = ++thread_count;
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    int64_t index = event_count++;
    if (index < capacity)
        events[index] = (Event){thread_id, kind, value, time.tv_sec * 1000000000LL + time.tv_nsec};
}

int pthread_cond_signal(pthread_cond_t *condition) {
    static int (*signal_condition)(pthread_cond_t *);
    if (!signal_condition) signal_condition = dlsym(RTLD_NEXT, "pthread_cond_signal");
    last_condition = condition;
    if (condition == gil_conditions[TAKE_GIL]) record_event(TAKE_GIL, 0);
    int status = signal_condition(condition);
    /* No other thread can take the GIL yet, so waking one counts as GIL time. */
    if (condition == gil_conditions[DROP_GIL]) record_event(DROP_GIL, 0);
    return status;
}
