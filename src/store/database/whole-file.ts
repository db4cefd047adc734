import {
  closeSync,
  createReadStream,
  createWriteStream,
  existsSync,
  fsyncSync,
  linkSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { TroupeError } from '../../core/errors.js';

const OWNER_ONLY = 0o600;
const DRAFT_PREFIX = '.troupe-partial-';

/**
 * Lends an empty file that only its owner can read, on the same volume as `folder`. Whatever is left of it, or
 * beside it, is removed afterwards.
 */
export async function withDraft<Result>(
  folder: string,
  work: (draft: string) => Promise<Result>,
): Promise<Result> {
  const scratch = mkdtempSync(join(folder, DRAFT_PREFIX));
  const remove = (): void => rmSync(scratch, { recursive: true, force: true });
  process.once('exit', remove);
  try {
    const draft = join(scratch, 'draft');
    closeSync(openSync(draft, 'wx', OWNER_ONLY));
    return await work(draft);
  } finally {
    process.off('exit', remove);
    remove();
  }
}

/** A process that was killed leaves its draft, a whole copy of the data. The caller has shut other writers out. */
export function removeDrafts(folder: string): void {
  for (const name of readdirSync(folder).filter((each) => each.startsWith(DRAFT_PREFIX)))
    rmSync(join(folder, name), { recursive: true, force: true });
}

/** Unlike `copyFile`, it leaves the draft its own mode. */
export function copyInto(draft: string, file: string): Promise<void> {
  return pipeline(createReadStream(file), createWriteStream(draft));
}

function flush(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * After a power cut, `file` is the whole of the old one or the whole of the draft. `companions` belong to the old
 * one, and go only once the draft is safely on the disk.
 */
export function replaceWith(draft: string, file: string, companions: readonly string[] = []): void {
  flush(draft);
  for (const companion of companions) rmSync(companion, { force: true });
  renameSync(draft, file);
  flush(dirname(file));
}

function refuseExisting(file: string): void {
  if (existsSync(file))
    throw new TroupeError('FILE_EXISTS', `${file} exists already, and is left as it is. Give another name.`);
}

/** The file appears only once `write` has resolved, and never in place of another. */
export async function createWhole<Result>(
  file: string,
  write: (draft: string) => Promise<Result>,
): Promise<Result> {
  refuseExisting(file);
  return withDraft(dirname(file), async (draft) => {
    const result = await write(draft);
    flush(draft);
    try {
      linkSync(draft, file);
    } catch {
      // Someone took the name meanwhile, or this file system has no links.
      refuseExisting(file);
      renameSync(draft, file);
    }
    flush(dirname(file));
    return result;
  });
}
