import { type Held, textsOf } from './held.js';

/** Whatever could end a code block, become markup, drive a terminal or hide from the eye. */
const UNSAFE = /[`<\p{C}\p{Zl}\p{Zp}]/gu;

/** JSON on one line that shows every character, and means the same when it is pasted back. */
function inertJson(value: unknown): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(UNSAFE, (found) => found.split('').map(escaped).join(''));
}

/** All that is held, uncut, with a line for each fact. */
export function factsOf({ details }: Held): string[] {
  const facts: [string, unknown][] = [
    ['character', details.agentName],
    ['where', `${details.source} ${details.chat ?? 'timeline'}`],
    ...details.asked.flatMap(({ by, text }): [string, unknown][] => [
      ['from', by],
      ['who wrote', text],
    ]),
  ];
  if (details.kind === 'call') facts.push(['tool', details.call.name], ['arguments', details.call.arguments]);
  else {
    for (const text of textsOf(details)) facts.push(['text', text]);
    for (const { url, title } of details.content.attachments ?? [])
      facts.push(['file', url.startsWith('data:') ? (title ?? 'generated') : url]);
  }
  return facts.map(([label, value]) => `${label}: ${inertJson(value)}`);
}

export function headlineOf({ code, details, state, expiresAt, dueAt }: Held): string {
  if (state === 'draft') return `${code}: the draft of a dry run, not published.`;
  if (state === 'approved') return `${code}: ${delayOf(dueAt)}.`;
  const what = details.kind === 'call' ? 'a tool call' : 'a message on X';
  return `${code}: ${what} waits for approval until ${toMinute(expiresAt)}.`;
}

export function delayOf(until: number): string {
  return `the approved post goes out at ${toMinute(until)} at the earliest`;
}

function toMinute(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** What operators get in a chat. */
export function requestOf(held: Held): string {
  return [headlineOf(held), '```', ...factsOf(held), '```'].join('\n');
}

/** The command that would approve it as it stands, for the operator to change. */
export function editCommandOf({ code, details }: Held): string {
  const current =
    details.kind === 'call'
      ? inertJson(details.call.arguments)
      : textsOf(details).join('\n---\n').replaceAll('`', "'");
  const how = 'change this and send it back to approve it (in Slack, as `/troupe edit`).';
  return [how, '```', `/edit ${code} ${current}`, '```'].join('\n');
}
