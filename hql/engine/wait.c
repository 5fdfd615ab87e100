//go:build cgo

#include <time.h>

#include "api.h"

enum { pendingReady, pendingNotReady, pendingError, pendingNoTasks };

// hqlAwait works on a query until it has a row or has ended, and returns false if it failed.
// While other threads hold all the tasks it takes ever longer naps, where DuckDB's own wait would spin.
// Go's timers are too coarse for that.
bool hqlAwait(ref pending) {
	const long spins = 500, shortest = 20000, longest = 2000000; // the last two in nanoseconds
	for (long idle = 0, nap = shortest;;) {
		int state = duckdb_pending_execute_task(pending);
		if (state == pendingNotReady) {
			idle = 0, nap = shortest;
		} else if (state != pendingNoTasks) {
			return state == pendingReady;
		} else if (++idle > spins) {
			nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
			nap += nap < longest ? nap / 8 : 0;
		}
	}
}
