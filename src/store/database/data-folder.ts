import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { describeError, TroupeError } from '../../core/errors.js';

const OWNER_ONLY = 0o700;

/** The path of a file in the data folder. A missing folder is made, for its owner alone. */
export function dataFile(dataDir: string, name: string): string {
  mkdirSync(dataDir, { recursive: true, mode: OWNER_ONLY });
  return resolve(dataDir, name);
}

export function unusableDataFolder(dataDir: string, cause: unknown): TroupeError {
  return new TroupeError(
    'DATA_FOLDER_UNUSABLE',
    `Cannot use the data folder ${resolve(dataDir)}: ${describeError(cause)}. Check that it is a writable ` +
      'folder with free space and undamaged files, or set TROUPE_DATA_DIR to another.',
    { cause },
  );
}
