import type { Content, MemoryMetadata } from '../core/memory.js';
import { fromJson } from './columns.js';
import { inSpan, joinSql, type Span, type Sql, select, selectEach, sql } from './memory-filter.js';
import { Repository } from './session.js';
import { termsOf } from './terms.js';

/** Small enough that one batch does not hold up the event loop. */
const BATCH_ROWS = 100;
const BATCH_CHARS = 30_000;

const TERM_DIGITS = 6;
const SCOPE_DIGITS = 4;
const RADIX = 36;

interface Waiting {
  seq: number;
  revision: number;
  roomId: string;
  kind: string;
  text: string;
  content: string | null;
  metadata: string | null;
}

/** FNV-1a. A collision only adds a candidate, which is then checked against its text. */
function digest(text: string, digits: number): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return ((hash >>> 0) % RADIX ** digits).toString(RADIX).padStart(digits, '0');
}

function scopeOf(kind: string, roomId: string): string {
  return digest(`${kind} ${roomId}`, SCOPE_DIGITS);
}

/** What was typed, and what has been read from its files: a voice message has no other words. */
export function wordsOf({ text, attachments }: Content): string {
  // A plugin may have stored anything under this name.
  if (!Array.isArray(attachments)) return text;
  return [text, ...attachments.map((file) => file?.text)]
    .filter((words) => words && typeof words === 'string')
    .join('\n');
}

/** A memory is found by its words, and by the name of who said them. */
export function termsOfMemory({
  content,
  metadata,
}: {
  content: Content;
  metadata?: MemoryMetadata;
}): string[] {
  return termsOf(`${metadata?.entityName ?? ''} ${wordsOf(content)}`);
}

/**
 * The full-text index: FTS5, or a GIN index. Each token is a digest of a term and then one of its room, so a
 * search reads only its own rooms' lists, and nobody's words reach the index or a query's syntax.
 */
export class SearchIndex extends Repository {
  /** Indexes a batch of what has been written or edited. False if nothing was waiting. */
  async catchUp(within?: { kind: string; spans: readonly Span[] }): Promise<boolean> {
    const conditions = within?.spans.map((span) => inSpan(within.kind, span)) ?? [sql`1 = 1`];
    const waiting = await selectEach<Waiting>(
      this.session,
      conditions.map(
        (
          condition,
        ) => sql`SELECT e."seq", e."revision", memories."roomId", memories."kind", "text", "content", "metadata"
          FROM (SELECT "seq", "revision" FROM search_entries m WHERE "roomId" IS NOT NULL AND ${condition}
            ORDER BY "roomId" DESC, "kind" DESC, "seq" DESC LIMIT ${BATCH_ROWS}) AS e
          JOIN memories ON memories."seq" = e."seq"`,
      ),
    );
    let chars = 0;
    const batch = waiting.slice(0, BATCH_ROWS).filter(({ text, content }) => {
      const hasRoom = chars < BATCH_CHARS;
      chars += text.length + (content?.length ?? 0);
      return hasRoom;
    });
    if (batch.length > 0) await this.#write(batch);
    return batch.length > 0;
  }

  /** For each group of terms, up to `limit` memories that have all of them. */
  async postings(
    kind: string,
    spans: readonly Span[],
    groups: readonly string[][],
    limit: number,
  ): Promise<number[][]> {
    const queries = groups.flatMap((terms, index) =>
      spans.map(
        (
          span,
        ) => sql`SELECT CAST(${index} AS INTEGER) AS "index", string_agg(CAST("seq" AS TEXT), ',') AS "seqs"
          FROM (${this.#matching(kind, span, terms)} LIMIT ${limit}) AS found`,
      ),
    );
    const lists = groups.map((): number[] => []);
    for (const { index, seqs } of await selectEach<{ index: number; seqs: string | null }>(
      this.session,
      queries,
    )) {
      if (seqs) lists[index]?.push(...seqs.split(',').map(Number));
    }
    return lists;
  }

  #matching(kind: string, { roomId, after, before }: Span, terms: readonly string[]): Sql {
    const isSqlite = this.session.dialect === 'sqlite';
    const anyRoom = isSqlite ? '*' : ':*';
    const tokens = terms.map(
      (term) => digest(term, TERM_DIGITS) + (roomId ? scopeOf(kind, roomId) : anyRoom),
    );
    const ofKind = (seq: Sql): Sql =>
      roomId ? sql`` : sql`AND (SELECT "kind" FROM memories WHERE memories."seq" = ${seq}) = ${kind}`;
    if (isSqlite) {
      return sql`SELECT rowid AS "seq" FROM search_terms WHERE search_terms MATCH ${tokens.join(' AND ')}
        AND rowid > ${after} AND rowid < ${before} ${ofKind(sql`search_terms.rowid`)} ORDER BY rowid DESC`;
    }
    // The sum and the subquery hide from the planner what would tempt it off the GIN index.
    return sql`SELECT "seq" FROM search_entries e WHERE "terms" @@ (SELECT CAST(${tokens.join(' & ')} AS TSQUERY))
      AND "seq" + 0 > ${after} AND "seq" + 0 < ${before} ${ofKind(sql`e."seq"`)}`;
  }

  async #write(batch: readonly Waiting[]): Promise<void> {
    const rows = batch.map(({ seq, revision, roomId, kind, text, content, metadata }) => {
      const scope = scopeOf(kind, roomId);
      const memory = {
        content: { ...fromJson<Content>(content), text },
        metadata: fromJson<MemoryMetadata>(metadata),
      };
      const terms = new Set(termsOfMemory(memory));
      const tokens = [...terms].map((term) => digest(term, TERM_DIGITS) + scope).join(' ');
      return sql`(CAST(${seq} AS INTEGER), CAST(${revision} AS INTEGER), ${tokens})`;
    });
    const isSqlite = this.session.dialect === 'sqlite';
    // Waiting for a row that someone is deleting could deadlock with them.
    const free = sql`AND "seq" IN (SELECT "seq" FROM search_entries
      WHERE "seq" IN (${joinSql(batch.map(({ seq }) => seq))}) FOR UPDATE SKIP LOCKED)`;
    await select(
      this.session,
      sql`UPDATE search_entries SET "roomId" = NULL, "kind" = NULL, "terms" = ${isSqlite ? sql`column3` : sql`CAST(column3 AS TSVECTOR)`}
        FROM (VALUES ${joinSql(rows)}) AS made
        WHERE "seq" = column1 AND "revision" = column2 AND "terms" IS NULL ${isSqlite ? sql`` : free}`,
    );
  }
}
