import { modelRequestOf } from '../../character/requests.js';
import type { Character } from '../../character/types.js';
import { describeError, TroupeError } from '../../core/errors.js';
import { checkAddress } from '../../models/endpoint.js';
import {
  addressSettingOf,
  findPreset,
  OPENAI_PRESET,
  PRESETS,
  type Preset,
  VERTEX_PRESET,
} from '../../models/presets.js';
import { modelChecks } from '../doctor/models.js';
import { askSecret, type Gathered, gather, inherited, settingsOf, type Values } from './credentials.js';
import { accepted, type Interview, type Objector } from './interview.js';

/** Vertex AI takes a cloud project and a service account, which a key prompt cannot set up. */
const OFFERED = PRESETS.filter((preset) => preset !== VERTEX_PRESET);
const COMPATIBLE = 'compatible';
const OLLAMA_ADDRESS = 'http://localhost:11434';

export interface Provider {
  preset: Preset;
  /** It is not at an address that we know. */
  needsAddress: boolean;
}

export async function chooseProvider(
  { options, ask, env }: Interview,
  character: Character,
): Promise<Provider> {
  const shell = settingsOf(env);
  const likely =
    findPreset(modelRequestOf(character).provider ?? '') ??
    OFFERED.find(({ keySetting }) => shell.isSet(keySetting));
  const choices = [
    ...OFFERED.map(({ id, large }) => ({ value: id, label: id, hint: large })),
    { value: COMPATIBLE, label: "another server that speaks OpenAI's protocol" },
  ];
  const question = { message: 'Whose model?', otherwise: 'Pass --provider' };
  const picked = options.provider ?? (await ask.choose(question, choices, likely?.id));
  const preset = picked === COMPATIBLE ? OPENAI_PRESET : findPreset(picked);
  if (preset && OFFERED.includes(preset))
    return { preset, needsAddress: picked === COMPATIBLE || !preset.baseURL };
  throw new TroupeError(
    'USAGE',
    `--provider must be one of ${choices.map(({ value }) => value).join(', ')}.`,
  );
}

export function setUpModel(
  interview: Interview,
  character: Character,
  provider: Provider,
): Promise<Gathered> {
  const { preset } = provider;
  const namesItsOwn = /[\d:/-]/.test(modelRequestOf(character).model ?? '');
  if (namesItsOwn && interview.options.model !== undefined)
    throw new TroupeError(
      'USAGE',
      `--model would do nothing: ${character.name} names one in settings.model.`,
    );
  const askFor = async (isRetry: boolean): Promise<Values> => {
    const key = {
      name: preset.keySetting,
      label: `The key for ${provider.needsAddress ? 'that server (any word, if it needs none)' : preset.id}`,
    };
    return {
      ...(await askAddress(interview, provider, isRetry)),
      ...(namesItsOwn ? {} : await askModelId(interview, provider, isRetry)),
      ...(preset.baseURL
        ? { [key.name]: await askSecret(interview, key, isRetry) }
        : inherited(interview, [key.name])),
    };
  };
  return gather(interview, askFor, (settings) => modelChecks(character, settings));
}

const objectToAddress: Objector = (address) => {
  try {
    checkAddress(address, 'It');
    return undefined;
  } catch (error) {
    return describeError(error);
  }
};

async function askAddress(
  interview: Interview,
  { preset, needsAddress }: Provider,
  isRetry: boolean,
): Promise<Values> {
  const { options, ask } = interview;
  const name = addressSettingOf(preset);
  const flagged =
    options.baseUrl === undefined ? undefined : accepted('--base-url', options.baseUrl, objectToAddress);
  const given = flagged ?? inherited(interview, [name])[name];
  if (given !== undefined && !(isRetry && needsAddress)) return { [name]: given };
  if (!needsAddress) return {};
  const usual = given ?? (preset.baseURL ? undefined : OLLAMA_ADDRESS);
  const question = {
    message: 'At which address?',
    otherwise: 'Pass --base-url',
    usual,
    object: objectToAddress,
  };
  return { [name]: await ask.text(question) };
}

async function askModelId(
  interview: Interview,
  { preset, needsAddress }: Provider,
  isRetry: boolean,
): Promise<Values> {
  const { options, ask } = interview;
  const name = `${preset.prefix}_LARGE_MODEL`;
  const object: Objector = (id) =>
    /^[^\s"'`]+$/.test(id) ? undefined : "A model's id has no spaces or quotes.";
  // Nothing says that somebody's own server has OpenAI's models.
  const fallback = needsAddress && preset.baseURL ? undefined : preset.large;
  const usual = options.model ?? inherited(interview, [name])[name] ?? fallback;
  const id =
    options.model !== undefined && !isRetry
      ? accepted('--model', options.model, object)
      : await ask.text({
          message: 'Which model writes the replies?',
          otherwise: 'Pass --model',
          usual,
          object,
        });
  return id === preset.large ? {} : { [name]: id };
}
