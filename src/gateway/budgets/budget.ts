import { describeError } from '../../core/errors.js';
import { newId, type UUID } from '../../core/ids.js';
import {
  type AccountMeter,
  type Attribution,
  type BilledCall,
  BudgetError,
  type Reservation,
  type Usage,
} from '../../core/meter.js';
import { ASSUMED_PRICE, costOf } from '../../models/prices.js';
import { type Amount, dayOf, type Hold, type Scope, type Tally, WHOLE } from '../../store/spend.js';
import type { GatewayContext } from '../context.js';
import { Ledger } from './ledger.js';
import { type Limit, periodOf, resetOf } from './limits.js';
import { WaitingLines } from './waiting-lines.js';
import { type Payer, type Standing, Warnings } from './warnings.js';

const NEAR_LIMIT_SHARE = 0.8;
const PLATFORM: Attribution = { purpose: 'platform' };

type Scopes = Partial<Record<Limit['holder'], Scope>>;
type Ticket = Pick<Hold, 'payerId' | 'day'> & { id?: UUID };

/**
 * The meter of one agent or one bot account. A call writes its reservation first and reads the others'
 * afterwards, so of two that race at least one sees the other, on any number of nodes and with no lock.
 */
export class Budget implements AccountMeter {
  readonly #context: GatewayContext;
  readonly #payer: Payer;
  readonly #ledger: Ledger;
  readonly #lines: WaitingLines;
  readonly #warnings: Warnings;
  /** By item, the most that a call has used beyond what was set aside for it. */
  readonly #overruns = new Map<string, number>();

  constructor(context: GatewayContext, payer: Payer, stopping: AbortSignal) {
    this.#context = context;
    this.#payer = payer;
    this.#ledger = new Ledger(context, stopping);
    this.#lines = new WaitingLines(context.clock);
    this.#warnings = new Warnings(context, payer);
  }

  async reserve(call: BilledCall): Promise<Reservation> {
    const personId = await this.#personToCharge(call);
    const scopes = this.#scopesOf(call, personId);
    const attempt = (): Promise<Reservation | Scope> => this.#attempt(call, personId, scopes);
    const queued = call.isWithinCall
      ? undefined
      : Object.values(scopes).find(({ id }) => this.#lines.has(id));
    let result = queued ?? (await attempt());
    while (!('settle' in result)) {
      const line = result.id;
      const retry = async (): Promise<Reservation | Scope | undefined> => {
        const next = fullScope(await this.#standings(this.#today(), scopes, call)) ?? (await attempt());
        return 'settle' in next || next.id !== line ? next : undefined;
      };
      result = await this.#lines.wait(line, retry, call.signal);
    }
    return result;
  }

  async check(): Promise<void> {
    await this.#standings(this.#today(), this.#scopesOf(PLATFORM), PLATFORM);
  }

  async record(item: string, usage: Usage): Promise<void> {
    const call = { ...PLATFORM, item, least: usage, most: usage };
    const hold = this.#holdFor(call);
    await this.#ledger.hold(hold);
    await this.#open(call, hold, this.#scopesOf(call), false).settle({ outcome: 'done', usage });
  }

  /** Resolves to the scope that has no room, if there is one. */
  async #attempt(call: BilledCall, personId: UUID | undefined, scopes: Scopes): Promise<Reservation | Scope> {
    call.signal?.throwIfAborted();
    const hold = this.#holdFor(call, personId);
    await this.#ledger.hold(hold);
    const standings = await this.#standings(hold, scopes, call).catch(async (error: unknown) => {
      await this.#ledger.release(hold);
      throw error;
    });
    const full = call.isWithinCall ? undefined : fullScope(standings);
    if (full) {
      await this.#ledger.release(hold);
      return full;
    }
    const near = standings.filter(({ limit, spent }) => spent >= limit.amount * NEAR_LIMIT_SHARE);
    for (const standing of near) this.#warnings.near(standing);
    return this.#open(call, hold, scopes, near.length > 0);
  }

  #open(call: BilledCall, hold: Hold, scopes: Scopes, isNearLimit: boolean): Reservation {
    let isSettled = false;
    const { clock } = this.#context;
    const startedAt = clock.now();
    const stopRenewing = this.#ledger.keepAlive(hold);
    return {
      isNearLimit,
      settle: async ({ outcome, usage, cause, item = call.item }) => {
        if (isSettled) return;
        isSettled = true;
        stopRenewing();
        const amount = this.#amountOf(item, usage);
        const overrun = amount.tokens - tokensOf(call.most);
        if (overrun > (this.#overruns.get(call.item) ?? 0)) this.#overruns.set(call.item, overrun);
        const isUnpriced = amount.tokens > 0 && !this.#payer.agent().policy.budget.prices.of(item);
        if (isUnpriced && this.#hasMoneyLimit) this.#warnings.unpriced(item, hold.day);
        const { promptTokens, completionTokens, cachedTokens = 0 } = usage;
        call.onSettled?.({
          ...{ model: item, purpose: call.purpose, outcome, promptTokens, cachedTokens, completionTokens },
          error: cause === undefined ? undefined : describeError(cause),
          dollars: this.#payer.agent().policy.budget.prices.of(item) && amount.dollars,
          ms: clock.now() - startedAt,
        });
        await this.#ledger.settle(hold, Object.values(scopes), { ...amount, outcome, item, isUnpriced });
        this.#lines.wake();
      },
    };
  }

  /** Where each limit that applies stands. Throws if one is spent. */
  async #standings(ticket: Ticket, scopes: Scopes, { isOperator }: Attribution): Promise<Standing[]> {
    const applying = this.#payer.agent().policy.budget.limits.flatMap((limit) => {
      const scope = scopes[limit.holder];
      return scope && !(isOperator && limit.holder === 'person') ? { limit, scope } : [];
    });
    if (applying.length === 0) return [];
    const tallies = await this.#ledger.tallies(ticket, [...new Set(applying.map(({ scope }) => scope))]);
    const standings = applying.map(({ limit, scope }) => {
      const period = periodOf(limit, ticket.day);
      const { spent, held } = tallies(scope, period);
      return { limit, scope, period, spent: spent[limit.unit], held: held[limit.unit] };
    });
    const reached = standings.find(({ limit, spent }) => spent >= limit.amount);
    if (!reached) return standings;
    const key = [ticket.payerId, reached.scope.id, reached.period].join();
    throw new BudgetError(this.#warnings.reached(reached), key, resetOf(reached.limit, ticket.day));
  }

  /** So that someone who is over their limit cannot silence the others in a turn. */
  async #personToCharge({ personIds = [] }: Attribution): Promise<UUID | undefined> {
    if (personIds.length < 2) return personIds[0];
    const today = this.#today();
    const tallies = await this.#ledger.tallies(today, personIds.map(personScope));
    const used = (id: UUID): Tally['spent'] => tallies(personScope(id), today.day).spent;
    return personIds.toSorted((a, b) => used(a).tokens - used(b).tokens)[0];
  }

  #scopesOf({ worldId, purpose }: Attribution, personId?: UUID): Scopes {
    return {
      [this.#payer.kind]: WHOLE,
      ...(worldId && { world: { id: worldId, column: 'worldId' } }),
      ...(personId && { person: personScope(personId) }),
      ...(purpose === 'indexing' && { indexing: { id: purpose, column: 'purpose' } }),
    };
  }

  #holdFor({ worldId, roomId, purpose, item, least, most }: BilledCall, personId?: UUID): Hold {
    const completionTokens = most.completionTokens + (this.#overruns.get(item) ?? 0);
    return {
      ...{ id: newId(), ...this.#today(), worldId, roomId, personId, purpose, item },
      least: this.#amountOf(item, least),
      most: this.#amountOf(item, { ...most, completionTokens }),
    };
  }

  #amountOf(item: string, usage: Usage): Amount {
    const price =
      this.#payer.agent().policy.budget.prices.of(item) ?? (this.#hasMoneyLimit ? ASSUMED_PRICE : {});
    return { tokens: tokensOf(usage), dollars: costOf(usage, price) };
  }

  get #hasMoneyLimit(): boolean {
    const { limits } = this.#payer.agent().policy.budget;
    return limits.some(({ unit, holder }) => unit === 'dollars' && holder !== 'account');
  }

  #today(): Pick<Hold, 'payerId' | 'day'> {
    return { payerId: this.#payer.id(), day: dayOf(this.#context.clock.now()) };
  }
}

function personScope(id: UUID): Scope {
  return { id, column: 'personId' };
}

function tokensOf({ promptTokens, completionTokens }: Usage): number {
  return Math.ceil(promptTokens + completionTokens);
}

/** The narrowest, so that one person's calls do not wait in front of everybody's. */
function fullScope(standings: readonly Standing[]): Scope | undefined {
  return standings.findLast(({ limit, spent, held }) => spent + held >= limit.amount)?.scope;
}
