import type { UUID } from '../core/ids.js';
import type { Audience } from './audience.js';
import type { SqlValue } from './database/index.js';
import type { Memory as MemoryRow } from './generated/sqlite/client.js';
import { fromMemoryRow, MEMORY_COLUMNS, type MemoryRecord } from './memory-rows.js';
import { inBatches, marksFor, type Session } from './session.js';

/** The largest seq that PostgreSQL's column holds. */
export const LAST_SEQ = 2 ** 31 - 1;

/** Both ends are left out. */
export interface SeqRange {
  after: number;
  before: number;
}

/** Which memories a search may find. */
export interface MemoryFilter {
  /** ElizaOS's table name. */
  kind: string;
  /** Every room, if absent. */
  roomIds?: readonly UUID[];
  /** Leaves out what is private to any other agent. */
  agentId?: UUID;
  /** Narrows the rest, and is never widened by it. */
  audience?: Audience;
  /** For rooms of which only a stretch may be searched. */
  ranges?: ReadonlyMap<UUID, SeqRange>;
}

export interface Sql {
  text: string;
  params: SqlValue[];
}

/** One room's part of a filter. With no room, it is all of them. */
export interface Span extends SeqRange {
  roomId?: UUID;
}

/** A template whose values become parameters, unless they are themselves made by `sql`. */
export function sql(strings: TemplateStringsArray, ...values: (SqlValue | Sql)[]): Sql {
  const parts = values.map(asSql);
  return {
    text: strings.map((text, index) => text + (parts[index]?.text ?? '')).join(''),
    params: parts.flatMap(({ params }) => params),
  };
}

export function joinSql(values: readonly (SqlValue | Sql)[], separator = ', '): Sql {
  const parts = values.map(asSql);
  return {
    text: parts.map(({ text }) => text).join(separator),
    params: parts.flatMap(({ params }) => params),
  };
}

function asSql(value: SqlValue | Sql): Sql {
  return typeof value === 'object' && value !== null && 'params' in value
    ? value
    : { text: '?', params: [value] };
}

export function select<Row>(session: Session, { text, params }: Sql): Promise<Row[]> {
  return session.query<Row>(text, params);
}

/** SQLite allows a compound query 500 parts. */
const PARTS_PER_QUERY = 200;

/** Runs queries that have the same columns, in as few calls as it can. */
export async function selectEach<Row>(session: Session, queries: readonly Sql[]): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let start = 0; start < queries.length; start += PARTS_PER_QUERY) {
    const parts = queries
      .slice(start, start + PARTS_PER_QUERY)
      .map((query) => sql`SELECT * FROM (${query}) AS part`);
    rows.push(await select<Row>(session, joinSql(parts, ' UNION ALL ')));
  }
  return rows.flat();
}

export function spansOf({ roomIds, audience, ranges }: MemoryFilter): Span[] {
  const whole = { after: 0, before: LAST_SEQ };
  const rooms = audience ? audience.roomIds.filter((id) => roomIds?.includes(id) ?? true) : roomIds;
  if (!rooms) return [whole];
  return [...new Set(rooms)]
    .map((roomId) => ({ roomId, ...(ranges?.get(roomId) ?? whole) }))
    .filter(({ after, before }) => after + 1 < before);
}

/** A condition on a table called `m` that has a memory's seq, room and kind. */
export function inSpan(kind: string, { roomId, after, before }: Span): Sql {
  const room = roomId ? sql`m."roomId" IN (${roomId}, ${roomId}) AND ` : sql``;
  return sql`${room}m."kind" = ${kind} AND m."seq" > ${after} AND m."seq" < ${before}`;
}

/**
 * The order for a query that uses `inSpan`. Told that the room is one value, PostgreSQL may walk the whole
 * table by seq to find it. So `inSpan` gives it as a list, and only the room's index has this order.
 */
export function bySeq({ roomId }: Span, direction: 'ASC' | 'DESC'): Sql {
  return { text: `ORDER BY ${roomId ? `m."roomId" ${direction}, ` : ''}m."seq" ${direction}`, params: [] };
}

/** A condition on memories called `m`. */
function notPrivateToOthers({ agentId, audience }: MemoryFilter): Sql {
  const agents = [agentId, audience?.agentId].filter((id) => id !== undefined);
  return joinSql(
    [sql`1 = 1`, ...agents.map((id) => sql`(m."agentId" IS NULL OR m."agentId" = ${id})`)],
    ' AND ',
  );
}

/** Past this many rooms, one pass over the table is cheaper than a look at each. */
const MAX_SEPARATE_SPANS = 200;

interface Selection {
  /** It has a memory's seq, room, kind and agent, and is called `m`. */
  table?: Sql;
  /** Besides the seq. */
  columns?: Sql;
  where?: Sql;
}

/** A query for the newest memories that the filter allows. It must allow some room. */
export function newest(
  filter: MemoryFilter,
  count: number,
  { table = sql`memories`, columns, where = sql`1 = 1` }: Selection = {},
): Sql {
  const part = (condition: Sql, order: Sql): Sql => sql`SELECT * FROM (
    SELECT "seq" ${columns ? sql`, ${columns}` : sql``} FROM ${table} m
    WHERE (${condition}) AND ${notPrivateToOthers(filter)} AND ${where} ${order} LIMIT ${count}) AS part`;
  const spans = spansOf(filter);
  if (spans.length > MAX_SEPARATE_SPANS) {
    const rooms = sql`m."kind" = ${filter.kind} AND m."roomId" IN (${joinSql(spans.map(({ roomId }) => roomId ?? null))})`;
    return part(rooms, sql`ORDER BY "seq" DESC`);
  }
  const parts = spans.map((span) => part(inSpan(filter.kind, span), bySeq(span, 'DESC')));
  if (parts.length === 1) return joinSql(parts);
  return sql`SELECT * FROM (${joinSql(parts, ' UNION ALL ')}) AS parts ORDER BY "seq" DESC LIMIT ${count}`;
}

/** Those of `seqs` that the filter allows, oldest first. Every search result passes through here. */
export async function loadAllowed(
  session: Session,
  filter: MemoryFilter,
  seqs: readonly number[],
): Promise<MemoryRecord[]> {
  if (seqs.length === 0) return [];
  const spans = spansOf(filter);
  const agents = [filter.agentId, filter.audience?.agentId].filter((id) => id !== undefined);
  // By key alone: given the room too, a planner may choose to walk all of it.
  const rows = await inBatches(seqs, (batch) =>
    session.query<MemoryRow>(
      `SELECT ${MEMORY_COLUMNS} FROM memories WHERE "seq" IN (${marksFor(batch)})`,
      batch,
    ),
  );
  return rows
    .filter(
      ({ seq, kind, roomId, agentId }) =>
        kind === filter.kind &&
        agents.every((id) => (agentId ?? id) === id) &&
        spans.some((span) => (span.roomId ?? roomId) === roomId && seq > span.after && seq < span.before),
    )
    .sort((a, b) => a.seq - b.seq)
    .map(fromMemoryRow);
}
