import { randomInt } from 'node:crypto';
import type { Logger } from '../../core/logger.js';
import type { Store } from '../../store/index.js';
import { loadAllowed, type MemoryFilter } from '../../store/memory-filter.js';
import { MESSAGES } from '../../store/memory-rows.js';
import { sketchReach } from '../../store/vector-sketches.js';
import type { VectorRepository } from '../../store/vectors.js';
import type { Embedder } from './embedder.js';

const BATCH_TEXTS = 64;
/** Assumed until the model has shown its own size. */
const USUAL_DIMENSIONS = 1536;

/** Gives vectors to the memories that a search would compare, and so pays for no others. */
export class VectorUpkeep {
  readonly #store: Store;
  readonly #vectors: VectorRepository;
  readonly #logger: Logger;
  readonly #reported = new Set<string>();

  constructor(store: Store, logger: Logger) {
    this.#store = store;
    this.#vectors = store.vectors;
    this.#logger = logger;
  }

  /** Calls the model only if something lacks a vector. */
  async fill(embedder: Embedder, filter: MemoryFilter, signal: AbortSignal): Promise<void> {
    const model = embedder.model.modelId;
    if (filter.kind === MESSAGES) {
      // A chat soon has new messages to embed, and a gap further back is filled along with those.
      const newest = await this.#vectors.lacking(filter, BATCH_TEXTS, model, embedder.dimensions);
      if (newest.length === 0) return;
    }
    const tried = new Set<number>();
    while (!embedder.isResting) {
      const among = sketchReach(embedder.dimensions ?? USUAL_DIMENSIONS);
      const lacking = await this.#vectors.lacking(filter, among, model, embedder.dimensions);
      const seqs = someOf(lacking.filter((seq) => !tried.has(seq)));
      if (seqs.length === 0) return;
      const isFirst = tried.size === 0;
      for (const seq of seqs) tried.add(seq);
      const records = await loadAllowed(this.#store.session, filter, seqs);
      const texts = records.map(({ memory }) => memory.content.text);
      const values = texts.length > 0 ? await embedder.batch(texts, signal) : undefined;
      if (!values) return;
      if (isFirst) await this.#reportChange(embedder, filter, among);
      const vectors = records.map(({ seq }, index) => ({
        seq,
        text: texts[index],
        values: values[index] ?? [],
      }));
      await this.#vectors.save(model, vectors);
    }
  }

  async #reportChange({ model, dimensions }: Embedder, filter: MemoryFilter, among: number): Promise<void> {
    for (const old of await this.#vectors.kinds(filter, among)) {
      const [was, now] = [`${old.model} (${old.dimensions} wide)`, `${model.modelId} (${dimensions} wide)`];
      if (was === now || this.#reported.has(was)) continue;
      this.#reported.add(was);
      this.#logger.warn(
        `Some memories have vectors from ${was}, and the embedding model is now ${now}. The two are never ` +
          'compared, and no memory is deleted. To re-index, leave Troupe running: it does so in the background, ' +
          'for each room when it next answers there.',
      );
    }
  }
}

/** From a random place, so that nodes which fill the same rooms share the work instead of repeating it. */
function someOf(seqs: readonly number[]): number[] {
  const start = BATCH_TEXTS * randomInt(Math.max(1, Math.ceil(seqs.length / BATCH_TEXTS)));
  return seqs.slice(start, start + BATCH_TEXTS);
}
