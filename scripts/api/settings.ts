import type { Setting } from '../../src/config/table/builders.js';
import { SETTINGS } from '../../src/config/table/index.js';
import { addressSettingOf, PRESETS } from '../../src/models/presets.js';

export function settingLines(): string[] {
  const settings = Object.entries<Setting>(SETTINGS).flatMap(
    ([name, { type, aliases, default: fallback }]) => [
      `${name}: ${type}${fallback === undefined ? '' : ` = ${JSON.stringify(fallback)}`}`,
      ...aliases.map((alias) => `${name} is also read as ${alias}`),
    ],
  );
  const providers = PRESETS.flatMap((preset) => {
    const { id, aliases = [], keySetting, keyAliases = [], prefix } = preset;
    const names = [
      keySetting,
      ...keyAliases,
      addressSettingOf(preset),
      `${prefix}_LARGE_MODEL`,
      `${prefix}_SMALL_MODEL`,
    ];
    return [
      ...aliases.map((alias) => `provider ${id} is also called ${alias}`),
      ...names.map((name) => `provider ${id} reads ${name}`),
    ];
  });
  return [...settings, ...providers].sort();
}
