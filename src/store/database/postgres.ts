import pg from 'pg';
import { describeError, TroupeError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { bundledMigrations, type MigrationTarget, migrate } from './migrations.js';
import { POSTGRES_LIMITS, type PostgresLimits, postgresClientClass } from './postgres-client.js';
import { postgresDatabase } from './postgres-database.js';
import type { Database } from './types.js';

const DEFAULT_SCHEMA = 'troupe';

/** The advisory lock that Prisma's own tools take to migrate. */
const MIGRATION_LOCK = 72707369;

/** Where the URL points, without its credentials. */
export function describeServer(url: string): string {
  // pg reads "user@/database" as the local socket, while URL needs a host.
  const parsed = URL.parse(url.replace('@/', '@localhost/'));
  // An unescaped "/", "?" or "#" ends the password early, and its pieces would be shown as host and path.
  const isMisread =
    parsed && [parsed.pathname, parsed.hash, ...parsed.searchParams.keys()].join().includes('@');
  if (!parsed || !/^postgres(ql)?:$/.test(parsed.protocol) || isMisread) {
    throw new TroupeError(
      'DATABASE_URL_INVALID',
      'DATABASE_URL (or POSTGRES_URL) must look like postgresql://user:password@host:5432/database. ' +
        'Percent-encode any / ? # or @ in the password.',
    );
  }
  return parsed.searchParams.get('host') ?? parsed.host;
}

function migrationTarget(client: pg.Client, schema: string): MigrationTarget {
  return {
    // A failure needs no ROLLBACK: the caller hangs up.
    async exclusively(work) {
      // At a stricter level, the history would be read as it was before the wait for the lock.
      await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
      await client.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
      // Not IF NOT EXISTS, which asks for the right to create even when the schema is there.
      const found = await client.query('SELECT 1 FROM pg_namespace WHERE nspname = $1', [schema]);
      if (found.rowCount === 0) await client.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
      const result = await work();
      await client.query('COMMIT');
      return result;
    },
    script: async (sql) => void (await client.query(sql)),
    rows: async (text, values) => (await client.query({ text, values, rowMode: 'array' })).rows,
  };
}

export function migratePostgres(client: pg.Client, schema: string, logger: Logger): Promise<void> {
  const migrations = bundledMigrations('postgresql');
  return migrate(migrationTarget(client, schema), { dialect: 'postgresql', migrations, logger });
}

function configOf(url: string): pg.ClientConfig {
  return { connectionString: url, fallback_application_name: 'troupe' };
}

export function unavailable(server: string, schema: string, cause: unknown): TroupeError {
  if (cause instanceof TroupeError) return cause;
  return new TroupeError(
    'DATABASE_UNAVAILABLE',
    `Cannot use the database at ${server}: ${describeError(cause)}. Check DATABASE_URL (or POSTGRES_URL), ` +
      `that the server is running, and that the user owns the schema "${schema}" or may create it.`,
    { cause },
  );
}

/** One connection, for work such as rewriting a large table, which takes as long as it takes. */
export async function withLoneClient<Result>(
  { url, schema = DEFAULT_SCHEMA }: { url: string; schema?: string },
  work: (client: pg.Client, schema: string) => Promise<Result>,
  limits?: Partial<PostgresLimits>,
): Promise<Result> {
  const server = describeServer(url);
  const Client = postgresClientClass(schema, { ...POSTGRES_LIMITS, statementMs: 0, silenceMs: 0, ...limits });
  let client: pg.Client;
  try {
    client = new Client(configOf(url));
    await client.connect();
  } catch (cause) {
    throw unavailable(server, schema, cause);
  }
  try {
    return await work(client, schema);
  } finally {
    await client.end();
  }
}

export async function openPostgres(
  { url, schema = DEFAULT_SCHEMA }: { url: string; schema?: string },
  logger: Logger,
  limits: PostgresLimits = POSTGRES_LIMITS,
): Promise<Database> {
  try {
    await withLoneClient({ url, schema }, (client) => migratePostgres(client, schema, logger));
  } catch (cause) {
    throw unavailable(describeServer(url), schema, cause);
  }
  const pool: pg.PoolConfig = { ...configOf(url), Client: postgresClientClass(schema, limits) };
  return postgresDatabase({ pool, schema }, limits.transactionMs, logger);
}
