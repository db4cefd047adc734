import type { UUID } from '../core/ids.js';
import { IN_MS, type Tenure } from './leases.js';
import { marksFor, Repository } from './session.js';

interface HeldRoom {
  id: UUID;
  epoch: number;
}

interface LeaseRenewal extends Tenure {
  forMs: number;
}

/**
 * PostgreSQL only. Those that are due share one statement, because a connection runs one for each turn of the
 * event loop, and on a busy machine a line of them would outlast the holds.
 */
export class RenewalRepository extends Repository {
  /** False if it has changed hands. */
  readonly room = together<HeldRoom>(async (rooms) => {
    // This lock waits for no room's commit, yet fails where nothing can be written. Only a deletion is skipped.
    const rows = await this.session.query<HeldRoom>(
      `SELECT "id", "epoch" FROM rooms WHERE "id" IN (${marksFor(rooms)}) FOR KEY SHARE SKIP LOCKED`,
      rooms.map(({ id }) => id),
    );
    const epochs = new Map(rows.map(({ id, epoch }) => [id, epoch]));
    return ({ id, epoch }) => epochs.get(id) === epoch;
  });

  /** False if it has changed hands. */
  readonly lease = together<LeaseRenewal>(async (leases) => {
    const rows = await this.session.query<Tenure>(
      `UPDATE leases SET "expiresAt" = due.column3
       FROM (VALUES ${leases.map(() => `(?, ?::int, ${IN_MS})`).join(', ')}) AS due
       WHERE "name" = due.column1 AND "epoch" = due.column2 RETURNING "name", "epoch"`,
      leases.flatMap(({ name, epoch, forMs }) => [name, epoch, forMs]),
    );
    const epochs = new Map(rows.map(({ name, epoch }) => [name, epoch]));
    return ({ name, epoch }) => epochs.get(name) === epoch;
  });
}

/** Runs one `renewAll` at a time, each for all who asked before it began. */
function together<Held>(
  renewAll: (due: readonly Held[]) => Promise<(held: Held) => boolean>,
): (held: Held) => Promise<boolean> {
  const due: Held[] = [];
  let next: ReturnType<typeof renewAll> | undefined;
  let last: Promise<unknown> = Promise.resolve();
  return async (held) => {
    due.push(held);
    next ??= last.then(() => {
      next = undefined;
      return renewAll(due.splice(0));
    });
    // Each caller gets the failure through `next`.
    last = next.catch(() => {});
    return (await next)(held);
  };
}
