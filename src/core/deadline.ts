import { type Clock, setAlarm } from './clock.js';

/** Stops waiting for `work` when `signal` aborts, even if the work itself takes no notice. */
export function abandonOnAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abandon = (): void => reject(signal.reason);
    if (signal.aborted) abandon();
    else signal.addEventListener('abort', abandon, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abandon));
  });
}

export interface Deadline {
  clock: Clock;
  ms: number;
  /** Makes the error to reject with when time runs out. */
  onExpiry(): Error;
  /** Ends the work early too. */
  signal?: AbortSignal;
}

/**
 * Runs `work` with a signal that aborts at the deadline. Used instead of `AbortSignal.any`, which on
 * Node 20 keeps every child of a long-lived signal alive.
 */
export async function withDeadline<T>(
  { clock, ms, onExpiry, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const child = new AbortController();
  const follow = (): void => child.abort(signal?.reason);
  signal?.addEventListener('abort', follow, { once: true });
  const cancelAlarm = setAlarm(clock, ms, () => child.abort(onExpiry()));
  try {
    return await abandonOnAbort(work(child.signal), child.signal);
  } finally {
    cancelAlarm();
    signal?.removeEventListener('abort', follow);
  }
}
