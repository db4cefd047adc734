import { TroupeError } from '../../core/errors.js';
import { idFor } from '../../core/ids.js';
import type { EmbeddingProvider } from '../../models/types.js';
import { canonicalJson } from '../canonical-json.js';
import type { VectorBackend } from './backend.js';
import { magnitude } from './scan.js';
import type { VectorDocument, VectorSearchOptions, VectorSearchResult, VectorStore } from './types.js';

const DEFAULT_TOP_K = 10;
const READABLE_NAME_CHARS = 40;
/** Some databases compute in single precision. Rounding to it lets a perfect match pass `minScore: 1`. */
const SCORE_DIGITS = 6;

/** All that the vector stores have in common: checking, embedding, and the meaning of scores and filters. */
export class BackedVectorStore implements VectorStore {
  readonly embedder: EmbeddingProvider | undefined;
  readonly #backend: VectorBackend;
  readonly #name: string;
  readonly #collection: string;

  /** @internal */
  constructor(backend: VectorBackend, embedder?: EmbeddingProvider, collection = 'default') {
    this.embedder = embedder;
    this.#backend = backend;
    this.#name = collection;
    const readable = collection.replace(/\W/g, '_').slice(0, READABLE_NAME_CHARS);
    this.#collection = `troupe_${readable}_${idFor(collection)}`;
  }

  collection(name: string): VectorStore {
    return new BackedVectorStore(this.#backend, this.embedder, name);
  }

  initialize(): Promise<void> {
    return this.#backend.connect();
  }

  async upsert(doc: VectorDocument): Promise<void> {
    checkDocument(doc);
    const { id, content, metadata } = doc;
    const json = JSON.stringify({ id, content, metadata });
    const embedding = checkedVector(doc.embedding ?? (await embedderOf(this).embed(content)));
    if (!(await this.#existsFor(embedding))) {
      await this.#backend.create(this.#collection, embedding.length);
      // Another writer may have been first, with other dimensions.
      await this.#existsFor(embedding);
    }
    const tags = tagsOf(JSON.parse(json).metadata ?? {});
    await this.#backend.put(this.#collection, { key: idFor(id), json, tags, embedding });
  }

  async search(embedding: number[], options: VectorSearchOptions = {}): Promise<VectorSearchResult[]> {
    const { topK = DEFAULT_TOP_K, minScore = -1, filter = {} } = options;
    if (!Number.isSafeInteger(topK) || topK < 0 || !Number.isFinite(minScore))
      throw new TroupeError('BAD_SEARCH', 'topK must be a whole number, 0 or more, and minScore a number.');
    const query = { embedding: checkedVector(embedding), tags: tagsOf(filter), count: topK };
    if (!(await this.#existsFor(embedding)) || topK === 0) return [];
    return (await this.#backend.nearest(this.#collection, query))
      .map(({ json, score }) => ({ document: JSON.parse(json), score: rounded(score) }))
      .filter(({ score }) => score >= minScore);
  }

  async get(id: string): Promise<VectorDocument | null> {
    const stored = await this.#backend.get(this.#collection, idFor(id));
    return stored ? { ...JSON.parse(stored.json), embedding: [...stored.embedding] } : null;
  }

  delete(id: string): Promise<void> {
    return this.#backend.delete(this.#collection, idFor(id));
  }

  /** Empties this collection only. It then takes vectors of any one length again. */
  clear(): Promise<void> {
    return this.#backend.drop(this.#collection);
  }

  close(): Promise<void> {
    return this.#backend.close();
  }

  /** Whether the collection exists. Throws if it does, for vectors of another length. */
  async #existsFor({ length }: number[]): Promise<boolean> {
    const dimensions = await this.#backend.dimensions(this.#collection);
    if (dimensions === undefined || dimensions === length) return dimensions !== undefined;
    throw new TroupeError(
      'WRONG_DIMENSIONS',
      `The collection ${JSON.stringify(this.#name)} holds vectors of ${dimensions} dimensions, and this one has ${length}. Use the embedding model that filled it, or clear it and add the documents again.`,
    );
  }
}

export function embedderOf({ embedder }: VectorStore): EmbeddingProvider {
  if (embedder) return embedder;
  throw new TroupeError(
    'NO_EMBEDDER',
    'This vector store has no embedder to turn text into vectors. Give it one, as in new InMemoryVectorStore(new OpenAIEmbedding()), or give the KnowledgeBase an embedder.',
  );
}

export function checkDocument(doc: VectorDocument): void {
  if (typeof doc?.id !== 'string' || typeof doc.content !== 'string')
    throw new TroupeError('BAD_DOCUMENT', 'A document needs an id and content, both of them strings.');
}

function checkedVector(vector: number[]): number[] {
  const isNumbers = Array.isArray(vector) && vector.every(Number.isFinite);
  const square = isNumbers ? Math.fround(magnitude(vector) ** 2) : 0;
  if (square > 0 && Number.isFinite(square)) return [...vector];
  throw new TroupeError('BAD_VECTOR', 'An embedding must be an array of finite numbers, not all zero.');
}

function rounded(score: number): number {
  return Math.max(-1, Math.min(1, Number(score.toFixed(SCORE_DIGITS)))) || 0;
}

function tagsOf(fields: Record<string, unknown>): string[] {
  return Object.entries(fields).map(([name, value]) => {
    const json = canonicalJson(value);
    // Ignoring it would turn { userId: undefined } into a search of everyone's documents.
    if (json === undefined)
      throw new TroupeError('BAD_SEARCH', `The filter's field ${JSON.stringify(name)} has no value.`);
    return idFor(name, json);
  });
}
