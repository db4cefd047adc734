import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Character } from '../../character/types.js';
import { TroupeError } from '../../core/errors.js';
import { packageRoot } from '../../core/package.js';
import { chooseCharacter } from './character.js';
import { inherited, settingsOf, type Values } from './credentials.js';
import { dotenvText, exists, type NewFile } from './files.js';
import type { Interview } from './interview.js';
import { chooseProvider, setUpModel } from './model.js';
import { choosePlatforms, setUpPlatform } from './platforms.js';
import { UNIT_FILE, unitText } from './systemd.js';

const OWNER_ONLY = 0o600;
const IGNORED = ['.env', '.troupe/'];
const PRIVATE_BOT = { TROUPE_DIRECT_CHATS: 'pairing', TROUPE_NEW_GROUPS: 'approve' };

/** All that the answers come to. Making it writes nothing. */
export interface Plan {
  files: NewFile[];
  values: Values;
  character: Character;
  characterPath: string;
  inviteLinks: string[];
  /** It is on a platform where it can be sent the operator code. */
  hasDirectChats: boolean;
}

export async function makePlan(interview: Interview): Promise<Plan> {
  const { options, ask, folder } = interview;
  const taken = survey(interview);
  const store = inherited(interview, ['TROUPE_DATA_DIR', 'DATABASE_URL']);
  const { character: given, path, contents } = await chooseCharacter(interview);
  const provider = await chooseProvider(interview, given);
  // A new file names its provider, so that another's key in some shell cannot take its place.
  const named = contents && { modelProvider: provider.preset.id };
  const character = { ...given, ...named };
  const platforms = await choosePlatforms(interview, character);
  const hasDirectChats = platforms.some(({ source }) => source !== 'twitter');
  if (options.private && !hasDirectChats)
    throw new TroupeError('USAGE', '--private needs a platform with direct chats, and X is public.');
  const gathered = [await setUpModel(interview, character, provider)];
  for (const platform of platforms) gathered.push(...(await setUpPlatform(interview, character, platform)));
  const isPrivate =
    options.private ??
    (hasDirectChats &&
      (await ask.confirm('Keep it private, so that new people and groups wait for your approval?', false)));
  const mayHaveUnit = process.platform === 'linux' && !taken.has(UNIT_FILE);
  const hasUnit =
    options.systemd ??
    (mayHaveUnit && (await ask.confirm('Write a systemd unit, so that it outlives this terminal?', false)));

  const values: Values = Object.assign(
    {},
    ...gathered.map((each) => each.values),
    store,
    isPrivate ? PRIVATE_BOT : {},
  );
  settingsOf(values).validate();
  const files: NewFile[] = [{ path: '.env', text: dotenvText(values), mode: OWNER_ONLY }];
  if (contents) files.push({ path, text: `${JSON.stringify({ ...contents, ...named }, undefined, 2)}\n` });
  if (!taken.has('.gitignore')) files.push({ path: '.gitignore', text: `${IGNORED.join('\n')}\n` });
  if (hasUnit) {
    const command = [process.execPath, join(packageRoot, 'dist', 'cli.js'), 'start', resolve(folder, path)];
    files.push({ path: UNIT_FILE, text: unitText(folder, command) });
  }
  const inviteLinks = gathered.flatMap((each) => each.inviteLinks);
  return { files, values, character, characterPath: path, inviteLinks, hasDirectChats };
}

/** Says what is in the way, before anyone has pasted a key in vain. Returns the files that will be left alone. */
function survey({ options, ask, folder }: Interview): Set<string> {
  const taken = new Set(['.env', '.gitignore', UNIT_FILE].filter((name) => exists(join(folder, name))));
  const refuse = (name: string, cure: string): never => {
    throw new TroupeError('FILE_EXISTS', `${name} exists here, and troupe init never overwrites. ${cure}`);
  };
  if (taken.has('.env'))
    refuse('.env', 'Run "troupe doctor" to try what it holds, or run init in another folder.');
  if (taken.has(UNIT_FILE) && options.systemd) refuse(UNIT_FILE, 'Move it away, or leave out --systemd.');
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw new TroupeError(
      'FOLDER_UNWRITABLE',
      `You may not write in ${folder}. Run troupe init in a folder of your own.`,
    );
  }
  if (taken.has(UNIT_FILE)) ask.say(`${UNIT_FILE} exists, and is left as it is.`);
  const unignored = taken.has('.gitignore') ? notIgnoredIn(join(folder, '.gitignore')) : [];
  if (unignored.length > 0)
    ask.say(
      `.gitignore exists, and is left as it is. To keep secrets out of Git, add ${unignored.join(' and ')} to it.`,
      'warning',
    );
  return taken;
}

function notIgnoredIn(file: string): string[] {
  const bare = (line: string): string => line.trim().replace(/^\/|[/*]$/g, '');
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  const lines = isFile ? readFileSync(file, 'utf8').split('\n').map(bare) : [];
  return IGNORED.filter((entry) => !lines.includes(bare(entry)));
}
