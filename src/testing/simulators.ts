import type { PlatformSimulator } from './platform.js';

/** With "_bot", the longest handle that X allows. */
const MAX_HANDLE_STEM_LENGTH = 11;

export interface Bot {
  name: string;
  username: string;
}

const STARTERS = {
  discord: async (bot) => (await import('./discord/index.js')).startDiscordSimulator({ bot }),
  telegram: async (bot) => (await import('./telegram/index.js')).startTelegramSimulator({ bot }),
  slack: async (bot) => (await import('./slack/index.js')).startSlackSimulator({ bot }),
  twitter: async (bot) => (await import('./twitter/index.js')).startTwitterSimulator({ bot }),
} satisfies Record<string, (bot: Bot) => Promise<PlatformSimulator>>;

/** An account that bears the character's name, because the model sees a mention as that name. */
export function botNamed(name: string): Bot {
  const stem = name.toLowerCase().replace(/\W/g, '').slice(0, MAX_HANDLE_STEM_LENGTH);
  return { name, username: `${stem || 'demo'}_bot` };
}

export function startSimulator(source: keyof typeof STARTERS, bot: Bot): Promise<PlatformSimulator> {
  return STARTERS[source](bot);
}
