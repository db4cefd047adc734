import { type Entry, prefixesOf } from '../config/layers.js';
import { fold } from '../config/names.js';
import { isOperatorsAlone, liftsDefault } from '../config/safeguards.js';
import type { Settings } from '../config/settings.js';
import { parseFlag } from '../config/table/builders.js';
import { SETTING_NAMES, type SettingName, settingNameOf, spellingsOf } from '../config/table/index.js';
import { operatorsTools } from '../config/table/tools.js';
import { whyUnsupported } from '../config/unsupported.js';
import { asText, isBag, isPlaceholder } from '../config/values.js';
import { PRESETS } from '../models/presets.js';
import { didYouMean, info, warning } from './finding.js';
import { loosenedBy } from './protections.js';
import { classifyPlugin, SOURCE_BY_CLIENT } from './requests.js';
import type { Character, Finding } from './types.js';

/** Keys of a character's `settings` that are read, though not through the table. */
const READ_ELSEWHERE = ['model', 'temperature', 'clients', 'secrets', 'extra', 'mcp', 'a2a'];

/** Whoever these name may command the bot, or gets its alerts. */
const GRANTS_POWER: readonly SettingName[] = ['TROUPE_OPERATORS', 'TROUPE_OPERATOR_ROOM'];

/** Names that the model presets read for themselves. */
const PRESET_NAMES = PRESETS.flatMap(({ id, prefix, keySetting, keyAliases = [] }) => [
  keySetting,
  ...keyAliases,
  ...['BASE_URL', 'MODEL', 'SMALL_MODEL', 'LARGE_MODEL', 'EMBEDDING_MODEL'].map((end) => `${prefix}_${end}`),
  ...['SMALL', 'LARGE'].map((size) => `${size}_${id.toUpperCase()}_MODEL`),
]);
const PRESET_FOLDS = new Set(PRESET_NAMES.map(fold));

/** What became of each setting that somebody wrote. */
export function reviewSettings(character: Character, settings: Settings, file?: string): Finding[] {
  const entries = settings.entries();
  const hasPlugins = character.plugins.some(
    (plugin) => typeof plugin !== 'string' || !classifyPlugin(plugin).builtIn,
  );
  return entries.flatMap((entry) => {
    const name = settingNameOf(entry.key);
    const isInForce = name && entry.origin === 'character' && settings.sourceOf(name) === entry.source;
    const loosened = isInForce && loosenedBy(name, entry, entries);
    if (loosened) return aboutLoosening(entry, name, loosened, character, file);
    if (name) return aboutKnown(entry, name, settings);
    if (PRESET_FOLDS.has(fold(entry.key)) || isCovered(entry, entries)) return [];
    return aboutUnsupported(entry) ?? aboutUnknown(entry, settings, hasPlugins);
  });
}

/** Neither value is shown, since either may be a secret. */
function aboutLoosening(
  { source }: Entry,
  name: SettingName,
  loosened: Entry,
  character: Character,
  file = 'the character',
): Finding {
  const verb = settingNameOf(loosened.key) === name ? 'replaces' : 'can loosen';
  const prefixes = prefixesOf(character);
  // A shell cannot set a name with dots.
  const prefix = prefixes.find((each) => !each.includes('.')) ?? prefixes[0];
  const cure = `Remove it from ${file}, or set ${prefix}${name} in .env to the value that you want.`;
  return warning(
    'honoured',
    source,
    `${verb} your ${loosened.source}, so the bot may allow more than you set. ${cure}`,
  );
}

function aboutKnown({ key, value, source, origin }: Entry, name: SettingName, settings: Settings): Finding[] {
  if (origin === 'character' && name in operatorsTools)
    return [
      warning('ignored', source, 'is ignored in a character file. Set it in the environment or in .env.'),
    ];
  const winner = settings.sourceOf(name);
  if (isPlaceholder(value)) {
    const report = winner === undefined ? warning : info;
    return [report('ignored', source, 'holds a placeholder, and counts as unset.')];
  }
  if (origin === 'character' && isOperatorsAlone(name))
    return [warning('ignored', source, 'is not taken from a character file. Set it in .env.')];
  if (winner !== source) {
    // Overriding the environment is what the order is for. Two values in one file are a slip.
    const report = origin === 'character' && settings.isFromCharacter(name) ? warning : info;
    return [report('ignored', source, `is overridden by ${winner}.`)];
  }
  if (origin === 'character' && GRANTS_POWER.includes(name)) {
    const cure = 'If you did not write that, remove it. If you did, it is safer in .env.';
    return [warning('honoured', source, `decides who runs the bot or hears its alerts. ${cure}`)];
  }
  if (origin === 'character' && liftsDefault(name, asText(value))) {
    const cure = 'If you did not write that, remove it, or set your own limit in .env.';
    return [warning('honoured', source, `raises a limit or turns it off. ${cure}`)];
  }
  return [
    key === name ? info('honoured', source, 'is used.') : info('renamed', source, `is read as ${name}.`),
  ];
}

/** An object is reported as a whole, unless it is a place for settings: then its contents are. */
function isCovered({ key, value, source }: Entry, entries: readonly Entry[]): boolean {
  const [head = '', ...inner] = key.split('.');
  if (READ_ELSEWHERE.includes(head)) return true;
  if (SOURCE_BY_CLIENT.has(head)) return inner.length === 0 ? isBag(value) : inner.length > 1;
  const holdsKnown = (parent: string): boolean =>
    entries.some((other) => other.key.startsWith(`${parent}.`) && settingNameOf(other.key));
  if (inner.length === 0) return isBag(value) && holdsKnown(key);
  return source.endsWith('the character') && !holdsKnown(head);
}

function aboutUnsupported({ key, value, source }: Entry): Finding[] | undefined {
  const unsupported = whyUnsupported(key);
  if (!unsupported) return undefined;
  const asked = isBag(value) ? value.enabled : value;
  const isWanted = !isPlaceholder(asked) && parseFlag(String(asked)) !== false;
  const report = unsupported.isLoss && isWanted ? warning : info;
  return [report('ignored', source, `is ignored. ${unsupported.reason}`)];
}

/** A `.env` holds other programs' variables too, so only a likely slip is worth a word there. */
function aboutUnknown({ key, source, origin }: Entry, settings: Settings, hasPlugins: boolean): Finding[] {
  if (origin === 'code' || origin === 'environment') return [];
  const unset = [...SETTING_NAMES.flatMap(spellingsOf), ...PRESET_NAMES].filter(
    (name) => !settings.isSet(name),
  );
  const hint = didYouMean(key, origin === 'character' ? [...READ_ELSEWHERE, ...unset] : unset);
  if (hint) return [warning('unknown', source, `is not a setting.${hint}`)];
  if (origin === 'dotenv') return [];
  const isForPlugin = hasPlugins && !SOURCE_BY_CLIENT.has(key.split('.')[0] ?? '');
  return [
    (isForPlugin ? info : warning)('unknown', source, 'is not read by Troupe. It is kept for plugins.'),
  ];
}
