import type { UUID } from '../core/ids.js';
import type { Slice } from './browse.js';
import { toJson } from './columns.js';
import type { SqlValue } from './database/index.js';
import type { Approval as ApprovalRow } from './generated/sqlite/client.js';
import { DEFAULT_LIST_LIMIT, insertIfMissing, Repository } from './session.js';

export type ApprovalState =
  'waiting' | 'approved' | 'released' | 'rejected' | 'expired' | 'withdrawn' | 'draft';

export interface Approval<Details> {
  id: UUID;
  code: string;
  agentId: UUID;
  roomId: UUID;
  turnId?: UUID;
  askerIds: UUID[];
  details: Details;
  state: ApprovalState;
  createdAt: number;
  expiresAt: number;
  /** When the gateway next has to act on it. */
  dueAt: number;
}

interface Change {
  state?: ApprovalState;
  dueAt: number;
  decidedBy?: string;
  details?: object;
}

type Filter =
  | { id: UUID }
  | { code: string }
  | typeof APPROVED_POSTS
  | { state: { in: ApprovalState[] }; expiresAt?: { gt: Date } }
  | { OR: Filter[] };

const APPROVED_POSTS = { state: 'approved', turnId: null, details: { contains: '"posts":[' } } as const;

export class ApprovalRepository extends Repository {
  /** False if it is there already. */
  add({ askerIds, details, createdAt, expiresAt, dueAt, ...rest }: Approval<object>): Promise<boolean> {
    return insertIfMissing(this.session, 'approvals', {
      ...rest,
      askerIds: askerIds.join(' '),
      details: toJson(details),
      createdAt: new Date(createdAt),
      expiresAt: new Date(expiresAt),
      dueAt: new Date(dueAt),
    });
  }

  async find<Details>(key: { id: UUID } | { code: string }): Promise<Approval<Details> | undefined> {
    return (await this.#where<Details>(key))[0];
  }

  /** What waits, and the drafts of dry runs, oldest first. */
  open<Details>(): Promise<Approval<Details>[]> {
    return this.#where({ state: { in: ['waiting', 'draft'] } });
  }

  /** What waits for a decision, and the approved posts that have yet to go. Oldest first. */
  waiting<Details>(now: number, slice: Slice): Promise<Approval<Details>[]> {
    return this.#where({ OR: [waitingAt(now), APPROVED_POSTS] }, slice);
  }

  /** Those that have yet to go. */
  approvedPosts<Details>(): Promise<Approval<Details>[]> {
    return this.#where(APPROVED_POSTS);
  }

  countWaiting(now: number): Promise<number> {
    return this.client.approval.count({ where: waitingAt(now) });
  }

  /** Newest first. */
  drafts<Details>(take: number): Promise<Approval<Details>[]> {
    return this.#where({ state: { in: ['draft'] } }, { skip: 0, take }, 'desc');
  }

  due<Details>(now: number): Promise<Approval<Details>[]> {
    return this.#select('"dueAt" <= ?', [new Date(now)]);
  }

  /** Those that hold a copy of this message. */
  quoting<Details>(roomId: UUID, memoryId: UUID): Promise<Approval<Details>[]> {
    return this.#select('"roomId" = ? AND "details" LIKE ?', [roomId, `%${memoryId}%`]);
  }

  countWaitingFor(askerId: UUID): Promise<number> {
    return this.client.approval.count({ where: { state: 'waiting', askerIds: { contains: askerId } } });
  }

  /** False if it is no longer in the state in which it was read, so of several rivals one wins. */
  async change({ id, state }: Approval<unknown>, { dueAt, details, ...rest }: Change): Promise<boolean> {
    const data = { ...rest, dueAt: new Date(dueAt), ...(details && { details: JSON.stringify(details) }) };
    return (await this.client.approval.updateMany({ where: { id, state }, data })).count > 0;
  }

  async remove(id: UUID): Promise<void> {
    await this.client.approval.deleteMany({ where: { id } });
  }

  /** Takes a turn and its messages out of their room's queue. False if the turn has ended or been suspended. */
  async suspendTurn(turnId: UUID, seqs: readonly number[]): Promise<boolean> {
    const { count } = await this.client.turn.updateMany({
      where: { id: turnId, state: { in: ['running', 'paused'] } },
      data: { state: 'suspended' },
    });
    if (count === 0) return false;
    await this.client.inboxEvent.updateMany({
      where: { seq: { in: [...seqs] }, state: 'pending' },
      data: { state: 'held', outcome: 'waiting for approval', turnId },
    });
    return true;
  }

  /** Puts a suspended turn's messages back in the queue, or ends the turn if none is left. */
  async resumeTurn(roomId: UUID, turnId: UUID, now: number): Promise<void> {
    const { count } = await this.client.inboxEvent.updateMany({
      where: { roomId, turnId, state: 'held' },
      data: { state: 'pending', outcome: null, isRetried: true },
    });
    if (count > 0) return;
    await this.client.turn.updateMany({
      where: { id: turnId, state: 'suspended' },
      data: { state: 'stopped', claim: '{}', endedAt: new Date(now) },
    });
    await this.client.journalEntry.deleteMany({ where: { turnId } });
  }

  /** In plain SQL, for what is asked also of a bot that has no approvals. */
  async #select<Details>(condition: string, params: readonly SqlValue[]): Promise<Approval<Details>[]> {
    const rows = await this.session.query<ApprovalRow>(
      `SELECT "id", "code", "agentId", "roomId", "turnId", "askerIds", "details", "state", "createdAt", "expiresAt", "dueAt"
       FROM approvals WHERE ${condition} ORDER BY "createdAt" LIMIT ${DEFAULT_LIST_LIMIT}`,
      params,
    );
    return rows.map(fromRow<Details>);
  }

  async #where<Details>(
    where: Filter,
    slice: Slice = { skip: 0, take: DEFAULT_LIST_LIMIT },
    order: 'asc' | 'desc' = 'asc',
  ): Promise<Approval<Details>[]> {
    const rows = await this.client.approval.findMany({
      where,
      orderBy: [{ createdAt: order }, { id: order }],
      ...slice,
    });
    return rows.map(fromRow<Details>);
  }
}

function waitingAt(now: number): Filter {
  return { state: { in: ['waiting'] }, expiresAt: { gt: new Date(now) } };
}

function fromRow<Details>(row: ApprovalRow): Approval<Details> {
  return {
    id: row.id as UUID,
    code: row.code,
    agentId: row.agentId as UUID,
    roomId: row.roomId as UUID,
    turnId: (row.turnId as UUID | null) ?? undefined,
    askerIds: row.askerIds.split(' ').filter(Boolean) as UUID[],
    details: JSON.parse(row.details),
    state: row.state as ApprovalState,
    createdAt: row.createdAt.getTime(),
    expiresAt: row.expiresAt.getTime(),
    dueAt: row.dueAt.getTime(),
  };
}
