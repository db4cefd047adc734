import { resolve } from 'node:path';
import type Libsql from 'libsql';
import { TroupeError } from '../../core/errors.js';
import { dataFile, unusableDataFolder } from './data-folder.js';
import { isSqliteBusy } from './errors.js';

const LOCK_FILE = 'gateway.lock';

export interface DataFolderLock {
  release(): Promise<void>;
}

/** The garbage collector would close a connection that nobody refers to, and so free its lock. */
const held = new Set<Libsql.Database>();

/**
 * Claims the folder for one gateway. The lock is a write transaction on an empty SQLite file of its own, so
 * the system frees it when the process dies, and the database stays open to other commands.
 */
export async function lockDataFolder(dataDir: string): Promise<DataFolderLock> {
  const { default: Sqlite } = await import('libsql');
  let file: Libsql.Database | undefined;
  try {
    file = new Sqlite(dataFile(dataDir, LOCK_FILE));
    // Not EXCLUSIVE, which two processes that start together can both fail to get.
    file.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
  } catch (error) {
    file?.close();
    if (!isSqliteBusy(error)) throw unusableDataFolder(dataDir, error);
    throw new TroupeError(
      'DATA_FOLDER_IN_USE',
      `Another Troupe is already running on the data folder ${resolve(dataDir)}. ` +
        'Stop it first, or set TROUPE_DATA_DIR to another folder.',
    );
  }
  held.add(file);
  return {
    async release() {
      if (held.delete(file)) file.close();
    },
  };
}
