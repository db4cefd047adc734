import { stringToUuid } from '../core/ids.js';
import { fold } from './names.js';
import { type Bag, isBag, isBlank, isPlaceholder, walk } from './values.js';

/** The parts of a character that bear on its settings. */
interface CharacterSettingsSource {
  name: string;
  id?: string;
  settings?: Bag;
  secrets?: Bag;
  clientConfig?: Bag;
}

export interface SettingsSources {
  /** Constructor options, under the names of their settings. */
  overrides?: Bag;
  character?: CharacterSettingsSource;
  env: Bag;
  /** From `readDotenv`. */
  dotenv?: Bag;
}

export type Origin = 'code' | 'character' | 'environment' | 'dotenv';

/** One value, as somebody wrote it. */
export interface Entry {
  /** Without a character's prefix, and dotted if it was nested. */
  key: string;
  value: unknown;
  origin: Origin;
  /** Such as "DISCORD_TOKEN in .env". */
  source: string;
  /** It stands in a `secrets` object. */
  amongSecrets: boolean;
}

/** The entries of one place. */
export class Layer {
  readonly entries: readonly Entry[];
  readonly #byKey = new Map<string, Entry>();
  readonly #byFoldedKey = new Map<string, Entry>();

  constructor(entries: readonly Entry[]) {
    this.entries = entries.filter((entry) => !isBlank(entry.value));
    for (const entry of this.entries.filter(({ value }) => !isPlaceholder(value))) {
      this.#byKey.set(entry.key, entry);
      this.#byFoldedKey.set(fold(entry.key), entry);
    }
  }

  /** A plain lower-case word matches only itself, so that a plugin's `language` is not the shell's. */
  find(key: string): Entry | undefined {
    return this.#byKey.get(key) ?? (/^[a-z]+$/.test(key) ? undefined : this.#byFoldedKey.get(fold(key)));
  }
}

const PLACE_NAMES: Record<Origin, string> = {
  code: 'the options',
  character: 'the character',
  environment: 'the environment',
  dotenv: '.env',
};

function entriesOf(bag: unknown, origin: Origin, field = ''): Entry[] {
  return walk(isBag(bag) ? bag : {}).map(({ path, value }) => ({
    key: path,
    value,
    origin,
    source: `${field}${path} in ${PLACE_NAMES[origin]}`,
    amongSecrets: /(^|\.)secrets\./.test(field + path),
  }));
}

export function layerOfCode(values: Bag | undefined): Layer {
  return new Layer(entriesOf(values, 'code'));
}

/** A character's other fields are no settings, yet one may hold a key. Text with a space is its persona. */
export function strayEntriesOf(character?: CharacterSettingsSource): Entry[] {
  const { settings: _settings, secrets: _secrets, clientConfig: _clientConfig, ...rest } = character ?? {};
  return entriesOf(rest, 'character').filter(({ value }) => typeof value === 'string' && !/\s/.test(value));
}

/** Highest first. */
export function layersOf({ overrides, character, env, dotenv }: SettingsSources): Layer[] {
  // A copy, because process.env is not a plain object.
  const variables = [entriesOf({ ...env }, 'environment'), entriesOf(dotenv, 'dotenv')];
  const own = character ? [...prefixedEntries(character, variables), ...characterEntries(character)] : [];
  return [layerOfCode(overrides), ...[...own, ...variables].map((entries) => new Layer(entries))];
}

/** What the names of a character's own variables may start with, highest first. */
export function prefixesOf({ name, id }: CharacterSettingsSource): string[] {
  const [byName = '', byId] = [name, id ?? stringToUuid(name)].map((label) =>
    label.toUpperCase().replace(/[^A-Z\d]/g, '_'),
  );
  // A name with no Latin letter is all underscores, and would share its variables with any other as long.
  const named = /[A-Z\d]/.test(byName) ? [`CHARACTER.${byName}.`, `${byName}_`] : [];
  return [...named, `CHARACTER.${byId}.`];
}

function prefixedEntries(character: CharacterSettingsSource, variables: Entry[][]): Entry[][] {
  return variables.flatMap((entries) =>
    prefixesOf(character).map((prefix) =>
      entries
        .filter(({ key }) => key.toUpperCase().startsWith(prefix))
        .map((entry) => ({ ...entry, key: entry.key.slice(prefix.length) })),
    ),
  );
}

function characterEntries({ settings = {}, secrets, clientConfig }: CharacterSettingsSource): Entry[][] {
  const all = entriesOf(settings, 'character', 'settings.');
  const isFlat = ({ key }: Entry): boolean => Object.hasOwn(settings, key);
  return [
    all.filter(isFlat),
    entriesOf(settings.extra, 'character', 'settings.extra.'),
    entriesOf(secrets, 'character', 'secrets.'),
    entriesOf(settings.secrets, 'character', 'settings.secrets.'),
    all.filter((entry) => !isFlat(entry) && !/^(extra|secrets)\./.test(entry.key)),
    entriesOf(clientConfig, 'character', 'clientConfig.'),
  ];
}
