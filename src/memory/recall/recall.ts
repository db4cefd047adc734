import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Store } from '../../store/index.js';
import type { MemoryFilter } from '../../store/memory-filter.js';
import { MESSAGES, type MemoryRecord } from '../../store/memory-rows.js';
import type { VectorRepository } from '../../store/vectors.js';
import type { Embedder, QueryVector } from './embedder.js';
import { byKeywords, byKeywordsInContext, hasSubject } from './keywords.js';

const NEAREST = 20;
/** Reciprocal rank fusion's usual constant. */
const FUSION_OFFSET = 60;

interface RecallRequest {
  text: string;
  filters: readonly MemoryFilter[];
  embedder?: Embedder;
  signal: AbortSignal;
}

/** For each filter that had anything to search, what is relevant, best first. */
export type Recalled = Map<MemoryFilter, MemoryRecord[]>;

/** Searches by keyword and, where there are vectors, by meaning. It calls no text model. */
export async function recall(store: Store, request: RecallRequest): Promise<Recalled> {
  const { text, filters } = request;
  if (!hasSubject(text)) return new Map();
  const { search, vectors } = store;
  const haveAny = await search.haveAny(filters);
  const searched = filters.filter((_, index) => haveAny[index]);
  const byWords = async (): Promise<MemoryRecord[][]> => {
    const lists: MemoryRecord[][] = [];
    for (const filter of searched) {
      lists.push(await (filter.kind === MESSAGES ? byKeywordsInContext : byKeywords)(search, text, filter));
      // SQLite works on this thread, so other work is let in between the searches.
      await nextTurn();
    }
    return lists;
  };
  const wordSearch = byWords();
  const byMeaning = async (): Promise<MemoryRecord[][]> => {
    const query = await queryVector(vectors, { ...request, filters: searched });
    if (!query) return [];
    // On one thread the two searches gain nothing by overlapping, and their steps would add up to longer stalls.
    if (store.database.dialect === 'sqlite') await wordSearch;
    const lists: MemoryRecord[][] = [];
    for (const filter of searched) {
      await nextTurn();
      lists.push(await vectors.nearest({ ...filter, ...query, count: NEAREST, isApproximate: true }));
    }
    return lists;
  };
  const [near, matching] = await Promise.all([byMeaning(), wordSearch]);
  return new Map(searched.map((filter, index) => [filter, fuse([matching[index] ?? [], near[index] ?? []])]));
}

async function queryVector(
  vectors: VectorRepository,
  { text, filters, embedder, signal }: RecallRequest,
): Promise<QueryVector | undefined> {
  if (!embedder || embedder.isResting) return undefined;
  for (const filter of filters) {
    if (await vectors.hasAny(filter, embedder.model.modelId)) return embedder.query(text, signal);
  }
  return undefined;
}

function fuse(rankings: readonly MemoryRecord[][]): MemoryRecord[] {
  const fused = new Map<number, { record: MemoryRecord; score: number }>();
  for (const ranking of rankings) {
    ranking.forEach((record, rank) => {
      fused.set(record.seq, {
        record,
        score: (fused.get(record.seq)?.score ?? 0) + 1 / (FUSION_OFFSET + rank),
      });
    });
  }
  return [...fused.values()].sort((a, b) => b.score - a.score).map(({ record }) => record);
}
