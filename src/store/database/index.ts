import type { Logger } from '../../core/logger.js';
import type { Database, DatabaseLocation } from './types.js';

export { isStoreOutage } from './errors.js';
export { type DataFolderLock, lockDataFolder } from './lock.js';
export type { Client, Database, DatabaseLocation, Dialect, SqlValue, TransactionOptions } from './types.js';

/** Opens the database and brings its tables up to date. Only the dialect in use is loaded. */
export async function openDatabase(
  location: DatabaseLocation,
  { logger }: { logger: Logger },
): Promise<Database> {
  if ('url' in location) {
    const { openPostgres } = await import('./postgres.js');
    return openPostgres(location, logger);
  }
  const { openSqlite } = await import('./sqlite.js');
  return openSqlite(location.dataDir, logger);
}
