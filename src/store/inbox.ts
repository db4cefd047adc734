import type { Place } from '../core/chat.js';
import type { UUID } from '../core/ids.js';
import { fromJson, toJson, toText } from './columns.js';
import type { InboxEvent } from './generated/sqlite/client.js';
import type { RoomFilter } from './rooms.js';
import { inBatches, insertMissing, marksFor, Repository } from './session.js';

export interface NewInboxEvent {
  id: UUID;
  roomId: UUID;
  kind: string;
  nativeId: string;
  memoryId?: UUID;
  authorId?: UUID;
  isUrgent?: boolean;
  /** Given for an event that is still to be worked on. */
  details?: object;
  /** Given for one that needs no further work. */
  outcome?: string;
  happenedAt: number;
}

export interface PendingEvent<Details> {
  seq: number;
  id: UUID;
  nativeId: string;
  memoryId?: UUID;
  authorId?: UUID;
  isUrgent: boolean;
  isRetried: boolean;
  details: Details;
  happenedAt: number;
  receivedAt: number;
}

export interface RoomRef {
  roomId: UUID;
  accountId?: UUID;
}

export const ANSWERED = 'answered';
export const FORGOTTEN = 'forgotten';
const DELETED = 'deleted';

export class InboxRepository extends Repository {
  /** Returns the ids of those not seen before. */
  add(events: readonly NewInboxEvent[], now: number): Promise<Set<string>> {
    const rows = events.map((event) => ({
      id: event.id,
      roomId: event.roomId,
      kind: event.kind,
      nativeId: event.nativeId,
      memoryId: event.memoryId,
      authorId: event.authorId,
      isUrgent: event.isUrgent ?? false,
      details: toJson(event.details),
      state: event.outcome === undefined ? 'pending' : 'done',
      outcome: event.outcome,
      happenedAt: new Date(event.happenedAt),
      receivedAt: new Date(now),
    }));
    return insertMissing(this.session, 'inbox', rows);
  }

  /** The head of a room's queue, in order of arrival. */
  async pending<Details>(roomId: UUID, count: number, only?: 'urgent'): Promise<PendingEvent<Details>[]> {
    const rows = await this.session.query<InboxEvent>(
      `SELECT "seq", "id", "nativeId", "memoryId", "authorId", "isUrgent", "isRetried", "details", "happenedAt", "receivedAt"
       FROM inbox WHERE "state" = 'pending' AND "roomId" = ?${only ? ' AND "isUrgent"' : ''} ORDER BY "seq" LIMIT ?`,
      [roomId, count],
    );
    return rows.map((row) => ({
      seq: row.seq,
      id: row.id as UUID,
      nativeId: row.nativeId,
      memoryId: (row.memoryId as UUID | null) ?? undefined,
      authorId: (row.authorId as UUID | null) ?? undefined,
      isUrgent: row.isUrgent,
      isRetried: row.isRetried,
      details: fromJson<Details>(row.details) as Details,
      happenedAt: row.happenedAt.getTime(),
      receivedAt: row.receivedAt.getTime(),
    }));
  }

  async stateOf(id: UUID): Promise<'pending' | 'held' | 'done' | 'failed' | undefined> {
    const row = await this.client.inboxEvent.findUnique({ where: { id }, select: { state: true } });
    return row?.state as 'pending' | 'held' | 'done' | 'failed' | undefined;
  }

  /** Changes some details of an event, unless it is done with. */
  async amend(id: UUID, changes: object): Promise<void> {
    const where = { id, state: { not: 'done' } };
    const row = await this.client.inboxEvent.findFirst({ where, select: { details: true } });
    if (!row) return;
    const details = toJson({ ...fromJson<object>(row.details), ...changes });
    await this.client.inboxEvent.updateMany({ where, data: { details } });
  }

  /** Returns how many were still pending. */
  async settle(seqs: readonly number[], outcome: string, turnId?: UUID): Promise<number> {
    if (seqs.length === 0) return 0;
    // The concatenation keeps SQLite from walking every pending row instead of looking these up.
    return this.session.execute(
      `UPDATE inbox SET "state" = 'done', "outcome" = ?, "turnId" = COALESCE(?, "turnId"), "details" = NULL
       WHERE "seq" IN (${marksFor(seqs)}) AND "state" || '' = 'pending'`,
      [outcome, turnId ?? null, ...seqs],
    );
  }

  /** Keeps the details, so that an operator can have them tried again. */
  async fail(seqs: readonly number[], outcome: string, turnId?: UUID): Promise<void> {
    const where = { seq: { in: [...seqs] }, state: 'pending' };
    await this.client.inboxEvent.updateMany({
      where,
      data: { state: 'failed', outcome: toText(outcome), turnId },
    });
  }

  /** Settles the waiting messages before `seq`: one person's, or everyone's. Returns how many. */
  async settleMessagesBefore(roomId: UUID, seq: number, outcome: string, authorId?: UUID): Promise<number> {
    const where = { roomId, state: 'pending', seq: { lt: seq }, memoryId: { not: null }, authorId };
    return (
      await this.client.inboxEvent.updateMany({ where, data: { state: 'done', outcome, details: null } })
    ).count;
  }

  /** Settles every message and command of one person that waits in these rooms. */
  async settleAllFrom(authorId: UUID, room: RoomFilter, outcome: string): Promise<void> {
    const where = { authorId, state: 'pending', room };
    await this.client.inboxEvent.updateMany({ where, data: { state: 'done', outcome, details: null } });
  }

  /** Marks a message as deleted. Returns its turn, if that turn is now left with nothing to answer. */
  async withdraw(memoryId: UUID): Promise<{ roomId: UUID; turnId: UUID } | undefined> {
    const [event] = await this.client.inboxEvent.updateManyAndReturn({
      where: { memoryId, OR: [{ outcome: null }, { outcome: { not: FORGOTTEN } }] },
      data: { state: 'done', outcome: DELETED, details: null },
    });
    if (!event?.turnId) return undefined;
    const { roomId, turnId } = event;
    const others = await this.client.inboxEvent.count({
      where: { roomId, turnId, outcome: { not: DELETED } },
    });
    return others === 0 ? { roomId: roomId as UUID, turnId: turnId as UUID } : undefined;
  }

  /** Those of these messages that were deleted, or erased with a person. */
  async forgotten(memoryIds: readonly string[]): Promise<Set<string | null>> {
    const rows = await inBatches(memoryIds, (batch) =>
      this.session.query<{ memoryId: string }>(
        `SELECT "memoryId" FROM inbox WHERE "memoryId" IN (${marksFor(batch)}) AND "outcome" IN (?, ?)`,
        [...batch, FORGOTTEN, DELETED],
      ),
    );
    return new Set(rows.map(({ memoryId }) => memoryId));
  }

  /** The memory of the first message that arrived in the room after the event with this seq. */
  async firstMemoryAfter(roomId: UUID, seq: number): Promise<UUID | undefined> {
    const row = await this.client.inboxEvent.findFirst({
      where: { roomId, seq: { gt: seq }, memoryId: { not: null }, state: 'pending' },
      orderBy: { seq: 'asc' },
    });
    return row?.memoryId as UUID | undefined;
  }

  /** How many of a person's messages have had a turn, however it ended: a notice too can draw a reply. */
  countInTurns(room: RoomFilter, authorId: UUID, since: number): Promise<number> {
    const where = { room, authorId, turnId: { not: null }, receivedAt: { gte: new Date(since) } };
    return this.client.inboxEvent.count({ where });
  }

  /** Every room with an event waiting, or with a part to send and no wait still to sit out. */
  async roomsWithWork(now: number): Promise<RoomRef[]> {
    const rows = await this.session.query<{ id: UUID; accountId: UUID | null }>(
      `SELECT "id", "accountId" FROM rooms WHERE "id" IN (
         SELECT "roomId" FROM inbox WHERE "state" = 'pending'
         UNION
         SELECT "roomId" FROM outbox WHERE "state" IN ('pending', 'sending')
         GROUP BY "roomId" HAVING MAX("notBefore") IS NULL OR MAX("notBefore") <= ?)`,
      [new Date(now)],
    );
    return rows.map((row) => ({ roomId: row.id, accountId: row.accountId ?? undefined }));
  }

  /** The newest message of each of an account's rooms that has had one since `since`. */
  async lastMessages(
    accountId: UUID,
    since: number,
  ): Promise<{ place: Place; nativeId: string; at: number }[]> {
    const rows = await this.session.query<{ place: string; nativeId: string; happenedAt: Date | string }>(
      `SELECT r."place", i."nativeId", i."happenedAt" FROM rooms r
       JOIN inbox i ON i."seq" = (SELECT MAX("seq") FROM inbox WHERE "roomId" = r."id" AND "kind" = 'message')
       WHERE r."accountId" = ? AND r."leftAt" IS NULL AND i."happenedAt" >= ?`,
      [accountId, new Date(since)],
    );
    return rows.map((row) => ({
      place: JSON.parse(row.place),
      nativeId: row.nativeId,
      at: new Date(row.happenedAt).getTime(),
    }));
  }
}
