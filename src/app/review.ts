import { type Reviewed, reviewCharacter } from '../character/review.js';
import type { Environment } from './environment.js';

/** Logs the warnings that `troupe check` would print. Its errors are thrown when the profile is built. */
export function logFindings(
  loaded: readonly Reviewed[],
  { logger, settingsOf }: Environment,
  { hasOwnModel = false } = {},
): void {
  for (const each of loaded) {
    for (const { level, subject, message } of reviewCharacter(each, settingsOf(each.character))) {
      if (level === 'error' || (hasOwnModel && subject === 'model')) continue;
      logger[level === 'info' ? 'debug' : 'warn'](`${each.character.name}: ${message}`);
    }
  }
}
