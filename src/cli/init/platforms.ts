import { platformsOf, SOURCE_BY_CLIENT } from '../../character/requests.js';
import type { Character } from '../../character/types.js';
import { PLATFORMS, type Platform } from '../../connectors/configured.js';
import { TroupeError } from '../../core/errors.js';
import { platformCheck } from '../doctor/check.js';
import { askSecret, type Gathered, gather, inherited, type Values } from './credentials.js';
import type { Interview } from './interview.js';

export async function choosePlatforms(
  { options, ask }: Interview,
  character: Character,
): Promise<Platform[]> {
  const named = platformsOf(character);
  const offered = PLATFORMS.filter(({ source }) => named?.includes(source) ?? true);
  const keptOut = (what: string): TroupeError =>
    new TroupeError(
      'USAGE',
      `${character.name} names other platforms, and would not join ${what}. Add it to "clients" in the character's file.`,
    );
  if (offered.length === 0) throw keptOut('any that Troupe has');
  const flagged = options.platform?.flatMap((each) =>
    each
      .split(',')
      .map((word) => word.trim())
      .filter(Boolean),
  );
  const picked = flagged?.length
    ? flagged
    : await ask.chooseSeveral(
        { message: 'On which platforms?', otherwise: 'Pass --platform' },
        offered.map(({ source, title }) => ({ value: source, label: title })),
      );
  const sources = picked.map((word) => {
    const source = SOURCE_BY_CLIENT.get(word.toLowerCase());
    if (!source)
      throw new TroupeError('USAGE', `--platform takes discord, telegram, slack and x, not "${word}".`);
    if (!offered.some((each) => each.source === source)) throw keptOut(word);
    return source;
  });
  return offered.filter(({ source }) => sources.includes(source));
}

export async function setUpPlatform(
  interview: Interview,
  character: Character,
  platform: Platform,
): Promise<Gathered[]> {
  const { ask } = interview;
  const { address, title } = platform;
  const { checks, preparation } = await platform.diagnostics();
  const prepared = preparation?.(character.name);
  if (prepared) {
    ask.say(`${title}: ${prepared.instructions}`);
    ask.show(prepared.text);
  }
  const gathered: Gathered[] = [];
  for (const check of checks) {
    if (ask.canAsk) ask.say(`${title}: ${check.instructions}`);
    const askFor = async (isRetry: boolean): Promise<Values> => {
      const values = inherited(interview, [address]);
      for (const credential of check.credentials)
        values[credential.name] = await askSecret(interview, credential, isRetry);
      return values;
    };
    gathered.push(await gather(interview, askFor, (settings) => [platformCheck(check, address, settings)]));
  }
  return gathered;
}
