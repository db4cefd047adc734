import { type Clock, MINUTE_MS } from '../../core/clock.js';
import type { UUID } from '../../core/ids.js';
import { RecentMap } from '../../core/recent-map.js';

const PEOPLE = { maxSize: 50_000, lifetimeMs: 2 * MINUTE_MS };

/**
 * Counts each person's turns in this process, and under other ids their commands. It goes by when they wrote,
 * not by when we got round to it, so that working off a backlog is not held against them.
 */
export class TurnLimit {
  readonly #turns: RecentMap<Map<UUID, number>>;

  constructor(clock: Clock) {
    this.#turns = new RecentMap(clock, PEOPLE);
  }

  /** Asking again about the same message gives the same answer. A limit of 0 is none. */
  allows(personId: UUID, message: { id: UUID; happenedAt: number }, perMinute: number): boolean {
    if (perMinute === 0) return true;
    const earlier = [...(this.#turns.get(personId) ?? [])];
    const recent = new Map(earlier.filter(([, at]) => Math.abs(message.happenedAt - at) < MINUTE_MS));
    if (!recent.has(message.id) && recent.size >= perMinute) return false;
    this.#turns.set(personId, recent.set(message.id, message.happenedAt));
    return true;
  }
}
