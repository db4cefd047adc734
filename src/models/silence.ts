import { setAlarm } from '../core/clock.js';
import type { Deadline } from '../core/deadline.js';

/**
 * Passes a stream on, and gives it up when its next item is overdue or the signal aborts, even if the
 * source takes no notice. Time that the reader spends on an item does not count.
 */
export async function* untilSilent<T>(
  limit: Deadline,
  open: (signal: AbortSignal) => AsyncGenerator<T>,
): AsyncGenerator<T> {
  const attempt = new AbortController();
  const source = open(attempt.signal);
  const watch = new Watch(limit);
  let isSpent = false;
  try {
    for (;;) {
      const next = await watch.over(() => source.next());
      isSpent = next.done === true;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    watch.end();
    if (!isSpent) attempt.abort(limit.signal?.reason);
    // Not awaited: a hung source would hang this too, and nothing that it says now is wanted.
    source.return(undefined).catch(() => undefined);
  }
}

/** A deadline for each of many waits in turn. They share a timer, since an answer comes in hundreds of pieces. */
class Watch {
  readonly #limit: Deadline;
  readonly #follow = (): void => this.#wait?.fail(this.#limit.signal?.reason);
  #wait: { dueAt: number; fail(reason: unknown): void } | undefined;
  #cancelAlarm: (() => void) | undefined;

  constructor(limit: Deadline) {
    this.#limit = limit;
    limit.signal?.addEventListener('abort', this.#follow, { once: true });
  }

  async over<T>(work: () => Promise<T>): Promise<T> {
    const { clock, ms, signal } = this.#limit;
    signal?.throwIfAborted();
    try {
      return await new Promise((resolve, fail) => {
        this.#wait = { dueAt: clock.now() + ms, fail };
        if (!this.#cancelAlarm) this.#time();
        work().then(resolve, fail);
      });
    } finally {
      this.#wait = undefined;
    }
  }

  end(): void {
    this.#cancelAlarm?.();
    this.#limit.signal?.removeEventListener('abort', this.#follow);
  }

  #time(): void {
    const { clock, ms, onExpiry } = this.#limit;
    const timed = this.#wait;
    this.#cancelAlarm =
      timed &&
      setAlarm(clock, Math.min(ms, timed.dueAt - clock.now()), () => {
        if (timed === this.#wait) timed.fail(onExpiry());
        else this.#time();
      });
  }
}
