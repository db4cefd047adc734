import { clearTimeout, setTimeout } from 'node:timers';

/** Time is passed in, so that a test can run a week in a moment. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Resolves after `ms`, or as soon as `signal` aborts. Never rejects: check the signal afterwards. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  // Most sleeps are cut short, for which the timers of node:timers/promises build an error, stack and all.
  sleep: (ms, signal) =>
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      let timer: NodeJS.Timeout;
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const wait = (left: number): void => {
        const next = left > LONGEST_TIMER_MS ? () => wait(left - LONGEST_TIMER_MS) : wake;
        timer = setTimeout(next, Math.min(left, LONGEST_TIMER_MS));
      };
      signal?.addEventListener('abort', wake);
      wait(Math.max(0, ms));
    }),
};

/** Calls `ring` after `ms`, unless the function that it returns is called first. */
export function setAlarm(clock: Clock, ms: number, ring: () => void): () => void {
  // On Node 20 an AbortController costs many times what a timer does, and a turn sets several alarms.
  if (clock === systemClock && ms <= LONGEST_TIMER_MS) {
    const timer = setTimeout(ring, Math.max(0, ms));
    return () => clearTimeout(timer);
  }
  const cancelled = new AbortController();
  void clock.sleep(ms, cancelled.signal).then(() => cancelled.signal.aborted || ring());
  return () => cancelled.abort('cancelled');
}
