import type { Quote } from '../core/chat.js';
import type { UUID } from '../core/ids.js';
import type { Content } from '../core/memory.js';
import { toJson, toText } from './columns.js';
import { DerivationRepository } from './derivations.js';
import type { Memory as MemoryRow } from './generated/sqlite/client.js';
import { bySeq, inSpan, LAST_SEQ, select, sql } from './memory-filter.js';
import {
  fromMemoryRow,
  MEMORY_COLUMNS,
  MESSAGES,
  type MemoryRecord,
  type NewMemory,
  toMemoryRow,
} from './memory-rows.js';
import { inBatches, insertMissing, marksFor, Repository } from './session.js';

interface HistoryQuery {
  roomId: UUID;
  /** Whose private messages may be included. */
  agentId: UUID;
  afterSeq: number;
  /** People's messages after this one are left out. Agents' are kept: they answer earlier ones. */
  upToSeq: number;
  count: number;
}

/** The memories that are chat messages. */
export class MessageRepository extends Repository {
  readonly #derivations = new DerivationRepository(this.session);

  /** Returns the ids of those that were not there yet. */
  add(messages: readonly NewMemory[]): Promise<Set<string>> {
    const rows = messages.map((message) => toMemoryRow(message, MESSAGES));
    return insertMissing(this.session, 'memories', rows);
  }

  /** Oldest first. One that has been deleted is missing. */
  async byIds(ids: readonly UUID[]): Promise<MemoryRecord[]> {
    const rows = await inBatches(ids, (batch) =>
      this.session.query<MemoryRow>(
        `SELECT ${MEMORY_COLUMNS} FROM memories WHERE "id" IN (${marksFor(batch)})`,
        batch,
      ),
    );
    return rows.sort((a, b) => a.seq - b.seq).map(fromMemoryRow);
  }

  /** The newest `count`, oldest first. */
  async history({ roomId, agentId, afterSeq, upToSeq, count }: HistoryQuery): Promise<MemoryRecord[]> {
    const span = { roomId, after: afterSeq, before: LAST_SEQ };
    const rows = await select<MemoryRow>(
      this.session,
      sql`SELECT ${{ text: MEMORY_COLUMNS, params: [] }} FROM memories m WHERE ${inSpan(MESSAGES, span)}
        AND ("seq" <= ${upToSeq} OR "fromAgent") AND ("agentId" IS NULL OR "agentId" = ${agentId})
        ${bySeq(span, 'DESC')} LIMIT ${count}`,
    );
    return rows.reverse().map(fromMemoryRow);
  }

  /** Zero in an empty room. */
  async lastSeq(roomId: UUID): Promise<number> {
    const { _max } = await this.client.memory.aggregate({
      where: { roomId, kind: MESSAGES },
      _max: { seq: true },
    });
    return _max.seq ?? 0;
  }

  /** The old words also leave the messages that quote them, and all that was made from them goes. */
  async editText(id: UUID, text: string): Promise<void> {
    const changed = await this.client.memory.updateManyAndReturn({
      where: { id, text: { not: toText(text) } },
      data: { text: toText(text) },
    });
    await this.#derivations.removeMadeFrom(changed);
    await this.#requote([id], (quote) => ({ ...quote, text }));
  }

  /** Replaces all of the content but its text and its pointer. */
  async editDetails(id: UUID, { text: _text, inReplyTo: _inReplyTo, ...rest }: Content): Promise<void> {
    await this.client.memory.updateMany({ where: { id }, data: { content: toJson(rest) } });
  }

  remove(id: UUID): Promise<void> {
    return this.removeAll([id]);
  }

  /** As `expire`, and also removes the facts and summaries that were made from them. */
  async removeAll(ids: readonly string[]): Promise<void> {
    const sources = await inBatches(ids, (batch) =>
      this.client.memory.findMany({
        where: { id: { in: batch } },
        select: { id: true, roomId: true, kind: true, seq: true },
      }),
    );
    await this.expire(ids);
    await this.#derivations.removeMadeFrom(sources);
    // A message that has expired may still have facts.
    const found = new Set(sources.map(({ id }) => id));
    await this.#derivations.removeDescendants(ids.filter((id) => !found.has(id)));
  }

  /** Removes memories, and takes their words out of those that quote them. */
  async expire(ids: readonly string[]): Promise<void> {
    await inBatches(ids, (batch) => this.client.memory.deleteMany({ where: { id: { in: batch } } }));
    await this.#requote(ids, () => undefined);
  }

  /** Every memory of a room, whatever its kind. */
  async moveAll(roomId: UUID, to: { id: UUID; worldId?: UUID }): Promise<void> {
    await this.client.memory.updateMany({
      where: { roomId },
      data: { roomId: to.id, worldId: to.worldId ?? null },
    });
  }

  async #requote(ids: readonly string[], change: (quote: Quote) => Quote | undefined): Promise<void> {
    const replies = await inBatches(ids, (batch) =>
      this.client.memory.findMany({ where: { inReplyTo: { in: batch } } }),
    );
    for (const row of replies) {
      const { content } = fromMemoryRow(row).memory;
      if (content.quote) await this.editDetails(row.id as UUID, { ...content, quote: change(content.quote) });
    }
  }
}
