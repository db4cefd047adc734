import type { PoolConfig } from 'pg';
import type { Prisma } from '../generated/sqlite/client.js';

export type Dialect = 'sqlite' | 'postgresql';

/** The database, or one transaction in it. SQLite's types serve both dialects, as the common subset. */
export type Client = Prisma.TransactionClient;

export type DatabaseLocation = { dataDir: string } | { url: string; schema?: string };

export type SqlValue = string | number | boolean | Date | Uint8Array | null;

export interface TransactionOptions {
  /** On SQLite it shares its commit with no other. For work that may be slow, or may spoil a whole transaction. */
  isAlone?: boolean;
  /**
   * On SQLite it does not wait for the disk. It outlives a crash, and a power cut too once any later write has
   * been committed in full. Only for a write that is followed by such a one before anything depends on it.
   */
  isProvisional?: boolean;
}

export interface Database {
  readonly dialect: Dialect;
  /** Never part of a transaction. On SQLite it waits for an open one, so do not await it inside one. */
  readonly client: Client;
  /** Plain SQL that is given this as its `tx` waits for no other work. On SQLite, which renews nothing, it is absent. */
  readonly forRenewals?: Client;
  /** On PostgreSQL only: for a library that keeps its own pool. `pool` holds the password. */
  readonly postgres?: { pool: PoolConfig; schema: string };
  /**
   * Commits if `work` resolves. `work` must wait on nothing but `tx`: it holds SQLite's one connection,
   * and PostgreSQL ends a transaction that sits idle. On PostgreSQL a failed statement fails the
   * transaction even if it is caught.
   */
  transaction<T>(work: (tx: Client) => Promise<T>, options?: TransactionOptions): Promise<T>;
  /** Takes `?` placeholders and unqualified table names. Integers come back as numbers. */
  query<Row>(sql: string, params: readonly SqlValue[], tx?: Client): Promise<Row[]>;
  /** Resolves to the number of rows changed. */
  execute(sql: string, params: readonly SqlValue[], tx?: Client): Promise<number>;
  /** Rejects unless the database answers. */
  ping(): Promise<void>;
  /** The writes that are waiting get a few seconds to finish first. */
  close(): Promise<void>;
}
