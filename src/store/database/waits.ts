import { setTimeout as delay } from 'node:timers/promises';
import { MINUTE_MS, SECOND_MS } from '../../core/clock.js';
import { TransactionLost } from './errors.js';

/** It frees the connection from a transaction that waits on itself. */
export const TRANSACTION_LIMIT_MS = MINUTE_MS;

const CLOSING_LIMIT_MS = 10 * SECOND_MS;
const CLOSING_PAUSE_MS = 10;

export function withinLimit<T>(work: Promise<T>, ms = TRANSACTION_LIMIT_MS): Promise<T> {
  return new Promise((resolve, reject) => {
    const expire = (): void => reject(new TransactionLost('The transaction took too long, and was undone.'));
    const timer = setTimeout(expire, ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Lets the writes that nobody waited for finish before a database closes. False if some are stuck. */
export async function untilIdle(isBusy: () => boolean): Promise<boolean> {
  for (let waitedMs = 0; isBusy() && waitedMs < CLOSING_LIMIT_MS; waitedMs += CLOSING_PAUSE_MS)
    await delay(CLOSING_PAUSE_MS);
  return !isBusy();
}
