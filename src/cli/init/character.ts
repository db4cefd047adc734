import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { loadCharacters } from '../../app/plugin-loading.js';
import { createCharacter } from '../../character/parse.js';
import type { Character } from '../../character/types.js';
import { describeError, TroupeError } from '../../core/errors.js';
import { BUNDLED_FOLDER, OWN_FOLDER } from '../character-paths.js';
import { exists } from './files.js';
import { accepted, type Interview, type Objector } from './interview.js';

const SUFFIX = '.character.json';
const LONGEST_NAME = 80;
const LONGEST_STEM = 40;
const OTHERWISE = 'Pass --character, or --name and --bio';

export interface Casting {
  character: Character;
  /** From the folder, if it lies inside. */
  path: string;
  /** What to write there. Absent for a file that exists, which is used where it is. */
  contents?: Record<string, unknown>;
}

function bundledNames(): string[] {
  const files = readdirSync(BUNDLED_FOLDER).filter((file) => file.endsWith(SUFFIX));
  return files.map((file) => file.slice(0, -SUFFIX.length)).sort();
}

function readBundled(stem: string): Record<string, unknown> & { name: string; description: string } {
  // The schema's path holds only inside the package.
  const { $schema: _, ...contents } = JSON.parse(readFileSync(join(BUNDLED_FOLDER, stem + SUFFIX), 'utf8'));
  return contents;
}

function pathFor(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? ['bot'];
  return join(OWN_FOLDER, [...words.join('-')].slice(0, LONGEST_STEM).join('') + SUFFIX);
}

export async function chooseCharacter(interview: Interview): Promise<Casting> {
  const { options, ask, folder } = interview;
  const isNew = options.name !== undefined || options.bio !== undefined;
  if (isNew && options.character !== undefined) throw new TroupeError('USAGE', `${OTHERWISE}, but not both.`);
  if (isNew) return invent(interview);
  if (options.character !== undefined) return cast(interview, options.character);
  const bundled = bundledNames().map((stem) => {
    const { name, description } = readBundled(stem);
    const isTaken = exists(join(folder, pathFor(stem)));
    return { value: stem, label: name, hint: isTaken ? `your ${pathFor(stem)}, as it is` : description };
  });
  const picked = await ask.choose({ message: 'Which character?', otherwise: OTHERWISE }, [
    ...bundled,
    { value: 'new', label: 'A new one', hint: 'from a name and a line' },
    { value: 'file', label: 'A file that I have', hint: 'ElizaOS files run as they are' },
  ]);
  if (picked === 'new') return invent(interview);
  if (picked !== 'file') return cast(interview, picked);
  for (;;) {
    const typed = await ask.text({ message: 'Where is the file?', otherwise: OTHERWISE });
    try {
      return await load(interview, asPath(typed, interview));
    } catch (error) {
      ask.say(describeError(error), 'error');
    }
  }
}

/** No shell has seen what was typed at a prompt, or dragged there. */
function asPath(typed: string, { env }: Interview): string {
  return typed.replace(/^(["'])(.*)\1$/, '$2').replace(/^~(?=\/)/, () => env.HOME ?? '~');
}

async function cast(interview: Interview, wanted: string): Promise<Casting> {
  const { folder, ask } = interview;
  const stem = wanted.toLowerCase();
  const isFile = statSync(resolve(folder, wanted), { throwIfNoEntry: false })?.isFile();
  if (isFile) return load(interview, wanted);
  if (!bundledNames().includes(stem)) {
    const cure = `It must be a character file, or one of ${bundledNames().join(', ')}.`;
    throw new TroupeError('USAGE', `--character: there is no file "${wanted}". ${cure}`);
  }
  const path = pathFor(stem);
  if (exists(join(folder, path))) {
    ask.say(`${path} exists, and is used as it is.`);
    return load(interview, path);
  }
  const contents = readBundled(stem);
  return { character: createCharacter(contents), path, contents };
}

async function load({ folder }: Interview, given: string): Promise<Casting> {
  const file = resolve(folder, given);
  const [first] = await loadCharacters([file]);
  if (!first) throw new TroupeError('CHARACTER_NOT_FOUND', `${given} holds no character.`);
  const nearby = relative(folder, file);
  return { character: first.character, path: /^(\.\.|-|$)/.test(nearby) ? file : nearby };
}

async function invent({ options, ask, folder }: Interview): Promise<Casting> {
  const object: Objector = (name) => {
    if (!name || name.length > LONGEST_NAME || /\p{Cc}/u.test(name))
      return `A name is one line of at most ${LONGEST_NAME} characters.`;
    return exists(join(folder, pathFor(name)))
      ? `${pathFor(name)} exists, and is never overwritten. Choose another name, or use that file.`
      : undefined;
  };
  const name =
    options.name === undefined
      ? await ask.text({ message: 'What is its name?', otherwise: 'Pass --name', object })
      : accepted('--name', options.name.trim(), object);
  const bio =
    options.bio?.trim() ||
    (await ask.text({ message: `Who is ${name}, in a line?`, otherwise: 'Pass --bio' }));
  const contents = { name, bio: [bio] };
  return { character: createCharacter(contents), path: pathFor(name), contents };
}
