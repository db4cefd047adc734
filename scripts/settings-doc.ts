// Writes docs/settings.md from the table of settings. Run it with `npx jiti scripts/settings-doc.ts`.
import type { Setting, Topic } from '../src/config/table/builders.js';
import { TOPICS } from '../src/config/table/index.js';
import { UNSUPPORTED } from '../src/config/unsupported.js';
import { addressSettingOf, PRESETS } from '../src/models/presets.js';
import { type Generated, writeIfRun } from './lib/generated.js';

const INTRODUCTION = `# Settings

<!-- Generated from src/config by \`npx jiti scripts/settings-doc.ts\`. -->

Settings keep the names that they have in ElizaOS. \`troupe check FILE\` shows which ones a character would use, and where each comes from.

## Where values come from

The first of these that has a value wins:

1. Options passed in code.
2. The character's own variables, in the environment or \`.env\`: \`ADA_DISCORD_API_TOKEN\`, \`CHARACTER.ADA.DISCORD_API_TOKEN\` or \`CHARACTER.<ID>.DISCORD_API_TOKEN\`. The name or id is in capitals, with \`_\` for anything but A to Z and digits. A name with none of those must use the id.
3. The character's \`settings\`.
4. Its \`secrets\`, then its \`settings.secrets\`.
5. Its nested options, in \`settings\` and then in \`clientConfig\`: \`discord.shouldIgnoreBotMessages\` is \`DISCORD_SHOULD_IGNORE_BOT_MESSAGES\`.
6. The environment.
7. \`./.env\`.

A character file can only tighten the safeguards that you have set: the spending limits, \`TWITTER_DAILY_POST_LIMIT\`, \`TWITTER_DRY_RUN\` and \`TWITTER_APPROVAL_ENABLED\`. It cannot replace your \`TWITTER_QUIET_HOURS\`, and its \`TROUPE_PRICES\` is ignored.

Your other protections a character file can replace: operators, access lists, output guards, webhook secrets, toolkits, limits on turns and files, and when the bot speaks or posts unasked. If its value may allow more than yours, also by way of another setting, \`troupe start\`, \`check\` and \`doctor\` warn and name the file. Remove the setting there, or give the value that you want in the character's own variable, which outranks the file.

Case, dots and underscores do not tell names apart. A blank value, an empty list or a placeholder such as \`your-api-key\`, \`<token>\` or \`sk-...\` counts as unset. A value that does not fit its type stops start-up, with the setting's name and where the value came from.

| Type | Written as |
|---|---|
| flag | \`true\`, \`yes\`, \`on\` or \`1\`; \`false\`, \`no\`, \`off\` or \`0\`. Any case. |
| list | \`a,b,c\` or a JSON array. Long ids keep every digit, quoted or not. In TypeScript they must be quoted. |
| secret | Plain text, or a value that ElizaOS 1.x or 2.x encrypted, with its passphrase in \`SECRET_SALT\`. |

Secrets of eight characters or more are struck from logs. So is any unknown setting that stands in \`secrets\`, or whose name ends like a credential's (\`_KEY\`, \`_TOKEN\`, \`_PASSWORD\`).

## The .env file

\`\`\`sh
export OPENAI_API_KEY="sk-..."   # export, quotes and comments are optional
TWITTER_DRY_RUN = True
\`\`\`

It may be UTF-8, UTF-16 or Windows-1252, with any line ends. A quoted value may span lines. A \`#\` starts a comment unless it stands in quotes or in the middle of a word. \`$NAME\` is not expanded. If a name stands twice, the last one wins.`;

const code = (text: unknown): string => `\`${text}\``;

function row([name, setting]: [string, Setting]): string {
  const fallback =
    setting.default === undefined || Array.isArray(setting.default) ? '' : code(setting.default);
  const aliases = setting.aliases.map(code).join(', ');
  const meaning = setting.meaning.replaceAll('|', '\\|');
  return `| ${code(name)} | ${setting.type} | ${fallback} | ${meaning} | ${aliases} |`;
}

function section({ title, settings }: Topic): string {
  const head = `## ${title}\n\n| Setting | Type | Default | Meaning | Also read as |\n|---|---|---|---|---|`;
  return [head, ...Object.entries(settings).map(row)].join('\n');
}

const providers = [
  '## Model providers\n\n| `modelProvider` | Key | Address | Models |\n|---|---|---|---|',
  ...PRESETS.map((preset) => {
    const { id, aliases = [], keySetting, keyAliases = [], prefix } = preset;
    const cells = [
      [id, ...aliases],
      [keySetting, ...keyAliases],
      [addressSettingOf(preset)],
      [`${prefix}_LARGE_MODEL`, `${prefix}_SMALL_MODEL`],
    ];
    return `| ${cells.map((names) => names.map(code).join(', ')).join(' | ')} |`;
  }),
].join('\n');

const unsupported = [
  '## ElizaOS settings with no effect\n\n| Setting | Why |\n|---|---|',
  ...UNSUPPORTED.map(({ names, reason }) => `| ${names.map(code).join(', ')} | ${reason} |`),
].join('\n');

export const settingsDoc: Generated = {
  path: 'docs/settings.md',
  text: `${[INTRODUCTION, providers, ...TOPICS.map(section), unsupported].join('\n\n')}\n`,
};

writeIfRun(import.meta.url, settingsDoc);
