import { platformCredentials } from '../config/platform-credentials.js';
import { readRooms } from '../config/rooms.js';
import type { Settings } from '../config/settings.js';
import { TroupeError } from '../core/errors.js';
import { chooseModels, resolveModel } from '../models/choose.js';
import { info, warning, worstFirst } from './finding.js';
import { modelInputsOf, platformsOf } from './requests.js';
import { reviewSettings } from './review-settings.js';
import type { Character, Finding, LoadedCharacter } from './types.js';

/** One that was given in code has no file. */
export type Reviewed = Omit<LoadedCharacter, 'file'> & { file?: string };

/**
 * Everything that can be said of a character offline, errors first. `troupe check` prints it, and start-up
 * logs its warnings and stops at its errors, so that the two agree.
 */
export function reviewCharacter(
  { character, findings, file }: Reviewed,
  settings: Settings,
  { hasModelPlugin = false } = {},
): Finding[] {
  const problems = settings.problems().map((message) => error('invalid', 'settings', message));
  const all = [
    ...problems,
    ...findings,
    ...reviewSettings(character, settings, file),
    ...aboutPlatforms(character, settings),
    ...(problems.length === 0 ? aboutModel(character, settings, hasModelPlugin) : []),
  ];
  return worstFirst(all);
}

/** The sources that have all their credentials: those that the character names, or any if it names none. */
export function platformsToJoin(character: Character, settings: Settings): string[] {
  const named = platformsOf(character);
  return platformCredentials(settings)
    .filter(({ source, missing }) => missing.length === 0 && (named?.includes(source) ?? true))
    .map(({ source }) => source);
}

function aboutPlatforms(character: Character, settings: Settings): Finding[] {
  const named = platformsOf(character);
  return platformCredentials(settings).flatMap(({ source, missing, isBegun }) => {
    if (named && !named.includes(source)) {
      return isBegun ? info('ignored', source, 'is not joined: the character names other platforms.') : [];
    }
    if (missing.length === 0) return info('honoured', source, 'is joined.');
    return named || isBegun
      ? warning('missing', source, `is not joined until you set ${missing.join(', ')}.`)
      : [];
  });
}

function aboutModel(character: Character, settings: Settings, hasModelPlugin: boolean): Finding[] {
  const { request, read } = modelInputsOf(character, settings);
  const aboutRooms = unlessInvalid('TROUPE_ROOMS', () => {
    for (const { model } of readRooms(settings).values()) if (model) resolveModel(model, read, request);
    return [];
  });
  const aboutChoice = unlessInvalid('model', () => {
    const chosen = chooseModels(request, read);
    if (hasModelPlugin) return [info('honoured', 'model', 'comes from a plugin.')];
    if (!chosen) return [aboutNoModel(platformsToJoin(character, settings))];
    return [
      ...chosen.warnings.map(
        (message): Finding => ({ level: 'warning', kind: 'ignored', subject: 'model', message }),
      ),
      info('honoured', 'model', `is ${chosen.large.modelId}, at ${chosen.large.providerId}.`),
    ];
  });
  return [...aboutRooms, ...aboutChoice];
}

/** What would stop start-up becomes an error. */
function unlessInvalid(subject: string, look: () => Finding[]): Finding[] {
  try {
    return look();
  } catch (failure) {
    if (failure instanceof TroupeError) return [error('invalid', subject, failure.message)];
    throw failure;
  }
}

function aboutNoModel(platforms: readonly string[]): Finding {
  const cure = "Set a provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY.";
  return platforms.length > 0
    ? error(
        'missing',
        'model',
        `No model is set up, and ${platforms.join(', ')} cannot be answered without one. ${cure}`,
      )
    : warning(
        'missing',
        'model',
        `is not set up, so only a model plugin or the demo's scripted one can answer. ${cure}`,
      );
}

function error(kind: Finding['kind'], subject: string, message: string): Finding {
  return { level: 'error', kind, subject, message };
}
