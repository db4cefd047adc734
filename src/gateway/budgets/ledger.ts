import { type Backoff, backoffMs } from '../../core/backoff.js';
import { SECOND_MS, setAlarm } from '../../core/clock.js';
import type { UUID } from '../../core/ids.js';
import { isStoreOutage } from '../../store/index.js';
import { type Charge, type Hold, type Scope, SpendRepository, type Tallies } from '../../store/spend.js';
import type { GatewayContext } from '../context.js';

/** A reservation that is not renewed for this long belonged to a process that died. */
export const HOLD_MS = 30 * SECOND_MS;
const RENEWAL_MS = HOLD_MS / 3;
const STORE_BACKOFF: Backoff = { firstMs: SECOND_MS / 4, maxMs: 5 * SECOND_MS };

/** If a power cut takes a settlement, the reservation stands in for it, as after a crash in mid-call. */
const PROVISIONAL = { isProvisional: true };

/** The record of spend, kept through outages of the database. */
export class Ledger {
  readonly #context: GatewayContext;
  readonly #stopping: AbortSignal;
  readonly #spend: SpendRepository;

  constructor(context: GatewayContext, stopping: AbortSignal) {
    this.#context = context;
    this.#stopping = stopping;
    this.#spend = new SpendRepository(context.store.session);
  }

  tallies(of: { payerId: UUID; day: string; id?: UUID }, scopes: readonly Scope[]): Promise<Tallies> {
    return this.#patiently(() =>
      this.#spend.tallies(of.payerId, scopes, of.day, this.#context.clock.now(), of.id),
    );
  }

  hold(hold: Hold): Promise<void> {
    const { clock } = this.#context;
    return this.#patiently(() => this.#spend.hold(hold, clock.now(), clock.now() + HOLD_MS));
  }

  release({ id }: Hold): Promise<void> {
    return this.#patiently(() => this.#spend.release(id));
  }

  /** Until the function that it returns is called. */
  keepAlive({ id }: Hold): () => void {
    const { clock, logger } = this.#context;
    let hasEnded = false;
    const renew = async (): Promise<void> => {
      if (this.#stopping.aborted) return;
      await this.#spend
        .renew(id, clock.now() + HOLD_MS)
        .catch((error: unknown) => logger.warn({ err: error }, 'Could not renew a reservation'));
      if (!hasEnded) cancelAlarm = setAlarm(clock, RENEWAL_MS, renew);
    };
    let cancelAlarm = setAlarm(clock, RENEWAL_MS, renew);
    return () => {
      hasEnded = true;
      cancelAlarm();
    };
  }

  /** Never rejects, and does not keep its caller through an outage. */
  async settle(hold: Hold, scopes: readonly Scope[], charge: Charge): Promise<void> {
    const { store, logger } = this.#context;
    const write = (): Promise<void> =>
      store.transaction((tx) => new SpendRepository(tx.session).settle(hold, scopes, charge), PROVISIONAL);
    await write().catch(() => {
      this.#patiently(write).catch((error: unknown) =>
        logger.warn({ err: error }, 'Could not record what a call cost; its estimate stands'),
      );
    });
  }

  async #patiently<Result>(statement: () => Promise<Result>): Promise<Result> {
    for (let failures = 1; ; failures++) {
      try {
        return await statement();
      } catch (error) {
        if (!isStoreOutage(error) || this.#stopping.aborted) throw error;
        await this.#context.clock.sleep(backoffMs(failures, STORE_BACKOFF), this.#stopping);
      }
    }
  }
}
