import type { Character } from '../character/types.js';
import { readDotenv } from '../config/dotenv.js';
import { Settings } from '../config/settings.js';
import { type Clock, systemClock } from '../core/clock.js';
import { createLogger, type Logger } from '../core/logger.js';
import { processSecrets, Secrets } from '../core/secrets.js';
import type { StoreLocation } from '../store/index.js';

export interface EnvironmentOptions {
  /** Settings by name. They outrank every other source. */
  settings?: Record<string, unknown>;
  /** Takes the place of both the process's environment and `./.env`. */
  env?: Record<string, string | undefined>;
  clock?: Clock;
  /** Gets one line of JSON for each entry. Standard error by default. */
  logTo?: { write(line: string): void };
}

/** What the whole process shares, read once. */
export interface Environment {
  readonly settings: Settings;
  readonly dotenv: Record<string, string>;
  readonly secrets: Secrets;
  readonly logger: Logger;
  readonly clock: Clock;
  /** A demo's: its store is a SQLite file, whatever database is configured. */
  readonly isScratch?: boolean;
  /** For a scratch one: the real data folder, which a character may not read as knowledge either. */
  readonly liveDataDir?: string;
  settingsOf(character: Character): Settings;
}

export function readEnvironment({ settings: overrides, env, clock, logTo }: EnvironmentOptions): Environment {
  const secrets = env ? new Secrets() : processSecrets;
  const sources = { overrides, env: env ?? process.env, dotenv: env ? {} : readDotenv('.env'), secrets };
  const settings = new Settings(sources);
  return {
    settings,
    dotenv: sources.dotenv,
    secrets,
    logger: createLogger({
      level: settings.get('LOG_LEVEL'),
      secrets,
      destination: logTo,
      isJson: logTo ? true : settings.get('LOG_JSON_FORMAT'),
    }),
    clock: clock ?? systemClock,
    settingsOf: (character) => new Settings({ ...sources, character }),
  };
}

export function storeLocationOf({ settings, isScratch }: Environment): StoreLocation {
  const url = isScratch ? undefined : settings.get('DATABASE_URL');
  return url ? { url } : { dataDir: settings.get('TROUPE_DATA_DIR') };
}
