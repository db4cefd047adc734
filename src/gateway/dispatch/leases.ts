import { hostname } from 'node:os';
import { systemClock } from '../../core/clock.js';
import { abandonOnAbort, withDeadline } from '../../core/deadline.js';
import { newId } from '../../core/ids.js';
import type { Logger } from '../../core/logger.js';
import type { Store } from '../../store/index.js';
import { LeaseRepository, type Tenure } from '../../store/leases.js';
import type { Lease, Leases } from './cluster.js';
import { Grip } from './grip.js';
import { LEASE_TIMING, type LeaseTiming } from './timing.js';

/** A lease that cannot be given back expires by itself, so a shutdown need not wait for the database. */
const RELEASE_TIMEOUT_MS = 2000;

/** Leases in PostgreSQL, which expire unless they are renewed. */
export class SharedLeases implements Leases {
  readonly #rows: LeaseRepository;
  readonly #renewals: Store['renewals'];
  readonly #logger: Logger;
  readonly #timing: LeaseTiming;

  constructor(store: Store, logger: Logger, timing: LeaseTiming = LEASE_TIMING) {
    this.#rows = new LeaseRepository(store.session);
    this.#renewals = store.renewals;
    this.#logger = logger;
    this.#timing = timing;
  }

  async acquire(name: string, signal: AbortSignal, onStandby: () => void): Promise<Lease | undefined> {
    const holder = `${hostname()}:${process.pid}:${newId()}`;
    let hasWarned = false;
    while (!signal.aborted) {
      const askedAt = systemClock.now();
      const taking = this.#rows.take(name, holder, this.#timing.expiresAfterMs);
      try {
        const tenure = await abandonOnAbort(taking, signal);
        if (tenure) return this.#keep(tenure, askedAt);
        hasWarned = false;
        onStandby();
      } catch (error) {
        // It may have been granted just as we stopped waiting.
        if (signal.aborted) await this.#release(taking);
        else if (!hasWarned) this.#logger.warn({ err: error, name }, 'Cannot ask for a lease; trying again');
        hasWarned = true;
      }
      await systemClock.sleep(this.#timing.askEveryMs, signal);
    }
    return undefined;
  }

  #keep(tenure: Tenure, since: number): Lease {
    const grip = new Grip({
      what: `the lease ${tenure.name}`,
      since,
      timing: this.#timing,
      logger: this.#logger,
      renew: () => this.#renewals.lease({ ...tenure, forMs: this.#timing.expiresAfterMs }),
      isStillHeld: (tx) => new LeaseRepository(tx.session).isStillHeld(tenure),
    });
    return {
      get lost() {
        return grip.lost;
      },
      confirm: (tx) => grip.confirm(tx),
      release: () => {
        grip.close();
        return this.#release(tenure);
      },
    };
  }

  async #release(held: Tenure | Promise<Tenure | undefined>): Promise<void> {
    const onExpiry = (): Error => new Error('The database did not answer.');
    try {
      await withDeadline({ clock: systemClock, ms: RELEASE_TIMEOUT_MS, onExpiry }, async () => {
        const tenure = await held;
        if (tenure) await this.#rows.release(tenure);
      });
    } catch (error) {
      this.#logger.warn({ err: error }, 'Could not give a lease back; it will expire');
    }
  }
}
