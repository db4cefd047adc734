import { setFlagsFromString } from 'node:v8';
import { readEnvironment } from '../app/environment.js';
import { logFindings } from '../app/review.js';
import { App } from '../app.js';
import { configuredAccounts } from '../connectors/configured.js';
import { castOf, loadNamed, reloadOnSave } from './characters.js';
import { untilSignalled } from './signals.js';

const V8_FLAGS = [
  // Left to itself, V8 lets a busy process hold four times its live heap, where a machine has the memory.
  '--heap-growing-percent=100',
  // A quiet bot runs each function too seldom for V8 to compile it, or to cache its property look-ups.
  '--always-sparkplug',
  '--no-lazy-feedback-allocation',
];

export async function start(paths: readonly string[]): Promise<number> {
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const signalled = untilSignalled();
  const environment = readEnvironment({});
  const loaded = await loadNamed(paths, environment);
  const { characters, files } = castOf(loaded);
  if (characters.every((character) => configuredAccounts(environment.settingsOf(character)).length === 0)) {
    return (await import('./demo.js')).demo(loaded, environment, signalled);
  }
  logFindings(loaded, environment);
  const app = await App.start(environment, { characters, files });
  const stopWatching = reloadOnSave(app, loaded);
  await signalled;
  environment.logger.info('Stopping');
  stopWatching();
  await app.stop();
  return 0;
}
