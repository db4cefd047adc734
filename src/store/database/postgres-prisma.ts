import { AsyncLocalStorage } from 'node:async_hooks';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { DAY_MS } from '../../core/clock.js';
import { PrismaClient } from '../generated/postgresql/client.js';
import type { Client } from './types.js';

/** Runs a statement on the pool, or in one transaction. */
export type Run = (statement: pg.QueryConfig) => Promise<pg.QueryResult>;

/** The limits are the lender's to keep, and Prisma has no value for "none". */
const NO_LIMITS = { maxWait: DAY_MS, timeout: DAY_MS };

const BEGINS_OR_ENDS = /^(BEGIN|COMMIT|ROLLBACK)$/;

/** Prisma passes nothing to the pool when it begins a transaction, so the async context carries the loan. */
const loans = new AsyncLocalStorage<{ connection?: pg.PoolClient }>();

/** A pool that can give Prisma a transaction which is open already, as if it were a free connection. */
export class LendingPool extends pg.Pool {
  override connect(...args: unknown[]): never {
    const loan = loans.getStore();
    const lent = loan?.connection;
    if (!loan || !lent) return Reflect.apply(super.connect, this, args) as never;
    loan.connection = undefined;
    return Promise.resolve(lent) as never;
  }
}

export interface PostgresPrisma {
  readonly client: Client;
  /** A client whose statements all go to `run`, until `ended` resolves. */
  join(run: Run, ended: Promise<void>): Promise<Client>;
}

/** It holds nothing that has to be closed but the pool, which stays its caller's. */
export async function connectPrisma(pool: LendingPool, schema: string): Promise<PostgresPrisma> {
  const prisma = new PrismaClient({ adapter: new PrismaPg(pool, { schema }), errorFormat: 'minimal' });
  await prisma.$connect();
  const join: PostgresPrisma['join'] = (run, ended) =>
    new Promise((resolve, reject) => {
      const loan = { connection: connectionOver(run) };
      const stayOpen = (tx: unknown): Promise<void> => {
        // Its writes would be committed apart from the lender's.
        if (loan.connection) throw new Error('Prisma began a transaction on a connection of its own.');
        resolve(tx as Client);
        return ended;
      };
      loans.run(loan, () => prisma.$transaction(stayOpen, NO_LIMITS).catch(reject));
    });
  return { client: prisma as unknown as Client, join };
}

/** As much of a connection as Prisma's adapter uses. Only the lender begins, ends or releases. */
function connectionOver(run: Run): pg.PoolClient {
  const nothing = (): void => {};
  const query = async (statement: pg.QueryConfig): Promise<Partial<pg.QueryResult>> =>
    BEGINS_OR_ENDS.test(statement.text) ? { rowCount: 0 } : run(statement);
  return { query, on: nothing, removeListener: nothing, release: nothing } as unknown as pg.PoolClient;
}
