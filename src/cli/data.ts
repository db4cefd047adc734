import { createReadStream } from 'node:fs';
import { type Environment, readEnvironment, storeLocationOf } from '../app/environment.js';
import { describeError, TroupeError } from '../core/errors.js';
import type { Secrets } from '../core/secrets.js';
import { savedAdminToken } from '../server/admin.js';
import {
  backUp,
  type Copied,
  exportData,
  type Installation,
  importData,
  restoreData,
} from '../store/transfer/index.js';
import { describeLocation } from '../store/transfer/location.js';
import { INTERRUPTED, TERMINATED } from './signals.js';

const PIPE = '-';

/** Standard output is for the export itself, or the name of a backup. */
function tell(text: string): void {
  process.stderr.write(`${text}\n`);
}

function warnOf({ leftOut }: Copied): void {
  if (leftOut.length === 0) return;
  tell(
    `Left out, because Troupe did not make them: the tables ${leftOut.join(', ')}. Copy them with pg_dump or sqlite3.`,
  );
}

async function attempt(
  what: string,
  work: (installation: Installation, environment: Environment) => Promise<void>,
): Promise<number> {
  // Exiting, unlike dying of the signal, removes the half-written file.
  process.once('SIGINT', () => process.exit(INTERRUPTED)).once('SIGTERM', () => process.exit(TERMINATED));
  const environment = readEnvironment({});
  const dataDir = environment.settings.get('TROUPE_DATA_DIR');
  try {
    await work({ location: storeLocationOf(environment), dataDir }, environment);
    return 0;
  } catch (cause) {
    if (cause instanceof TroupeError) throw cause;
    const reason = environment.secrets.redact(describeError(cause));
    const cure = 'Check the path, your rights to it, the free space and the database.';
    throw new TroupeError('TRANSFER_FAILED', `Could not ${what}: ${reason}. ${cure}`, { cause });
  }
}

function refusePipe(file: string | undefined): void {
  if (file === PIPE)
    throw new TroupeError(
      'NO_PIPE',
      'A backup is a file. For a pipe, use "troupe export -" and "troupe import -".',
    );
}

export function backup(file: string | undefined): Promise<number> {
  refusePipe(file);
  return attempt('make the backup', async (installation) => {
    const made = await backUp(installation, file);
    warnOf(made);
    process.stdout.write(`${made.file}\n`);
  });
}

export function restore(file: string): Promise<number> {
  refusePipe(file);
  return attempt(`restore ${file}`, async (installation) => {
    const restored = await restoreData(installation, file);
    const { kept, failures, reminders, operators } = restored;
    const where = await describeLocation(installation.location);
    tell(`Restored ${file} to ${where}.${kept ? ` What it replaced is in ${kept}.` : ''}`);
    warnOf(restored);
    if (failures > 0)
      tell('Some work was unfinished then, and may have been done since. "troupe failures" lists it.');
    if (reminders > 0) tell(`Reminders dropped because their time has passed: ${reminders}.`);
    tell('Whoever was erased since then is back, and needs "troupe forget" again.');
    if (operators.length > 0)
      tell(`These are operators, as they were then: ${operators.join(', ')}. See "troupe operators".`);
    tell('What was said before now will be read as context, and not answered.');
  });
}

/** The gateway's secrets are those of its settings, its characters and its data folder. */
async function secretsOf(environment: Environment, paths: readonly string[]): Promise<Secrets> {
  const { loadNamed } = await import('./characters.js');
  // Reading a character's settings is what makes its secrets known.
  for (const { character } of await loadNamed(paths, environment)) environment.settingsOf(character);
  environment.secrets.add(savedAdminToken(environment.settings) ?? '');
  return environment.secrets;
}

export function exportTo(file: string, characters: readonly string[]): Promise<number> {
  return attempt(`export to ${file}`, async (installation, environment) => {
    const secrets = await secretsOf(environment, characters);
    const exported = await exportData(installation, file === PIPE ? process.stdout : file, secrets);
    tell(`Exported ${exported.rows} rows.`);
    if (exported.struck > 0)
      tell(`Values in which a credential was replaced by [redacted]: ${exported.struck}.`);
    warnOf(exported);
  });
}

export function importFrom(file: string): Promise<number> {
  return attempt(`import ${file}`, async (installation) => {
    const rows = await importData(installation, () =>
      file === PIPE ? process.stdin : createReadStream(file),
    );
    tell(`Imported ${rows} rows into ${await describeLocation(installation.location)}.`);
  });
}
