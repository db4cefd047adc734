import { MEGABYTE } from './file-size.js';

/** One bound on what comes from outside. After a change here, run `npx jiti scripts/limits-doc.ts`. */
export interface Limit {
  /** Where there is a setting, its default. */
  readonly value: number;
  readonly unit: string;
  readonly bounds: string;
  /** What happens to input that is past it. */
  readonly past: string;
  readonly setting?: string;
}

const KILOBYTE = 1024;
/** Far deeper than anyone writes, and far less than fills the stack of code that walks it. */
const DATA_LEVELS = 64;
const NOT_LOADED = 'It is not loaded, and the error names it.';
const SKIPPED = 'It is skipped, and the log says why.';
const NOT_READ = 'The model is told why it was not read, and answers the rest.';
const CUT = 'It is cut, and the model is told so.';
const CALL_FAILS = 'Reading stops and the call fails. That model is not asked again for this answer.';
const TOOL_FAILS = 'The tool call fails, and the model is told why.';
const LEFT_OUT = 'The tool is left out, and the log says why.';
const SCENARIO_FAILS = 'The scenario fails, and the error names the file.';
const UNREAD_413 = '413, and the rest is not read.';

function limit(value: number, unit: string, bounds: string, past: string, setting?: string): Limit {
  return { value, unit, bounds, past, setting };
}

// biome-ignore format: A row a line.
export const LIMITS_BY_TOPIC = {
  'Characters and settings': {
    characterFileBytes: limit(10 * MEGABYTE, 'bytes', 'A character file', NOT_LOADED),
    characterLevels: limit(DATA_LEVELS, 'levels', 'Nesting in a character, its settings included', NOT_LOADED),
    charactersPerFile: limit(1000, 'characters', 'The list of characters in one file', NOT_LOADED),
    templateSteps: limit(100_000, 'steps', 'Filling a template: each tag and text, each time that a block goes over it', 'What needed the template fails, with the reason.'),
    dotenvBytes: limit(MEGABYTE, 'bytes', 'The `.env` file', 'Start-up stops, and the error names it.'),
  },
  Documents: {
    knowledgeFileMegabytes: limit(20, 'MB', 'A knowledge file', SKIPPED, 'TROUPE_KNOWLEDGE_FILE_MB'),
    knowledgeFiles: limit(10_000, 'files and folders', "A character's knowledge folders together", 'The rest are skipped, and the log says so.'),
    knowledgeLevels: limit(DATA_LEVELS, 'levels', 'Nesting in a JSON knowledge file', SKIPPED),
    knowledgePdfPages: limit(2000, 'pages', 'A PDF of knowledge', SKIPPED),
    htmlLevels: limit(5000, 'levels', 'Elements open at once in an HTML file or mail', 'It is not read, with the reason.'),
    pdfChars: limit(20_000_000, 'characters', 'The text of any PDF', 'It is not read, with the reason.'),
    pdfMemoryBytes: limit(512 * MEGABYTE, 'bytes', 'The memory of the process that reads a PDF', 'The process is ended. The PDF is not read, with the reason.'),
  },
  Chat: {
    turnChars: limit(40_000, 'characters', "A turn's new messages together, in equal shares", 'They are cut, and the model is told so. They are stored whole.'),
    quoteChars: limit(1000, 'characters', 'The message that a reply quotes', CUT),
    commandArgumentChars: limit(200, 'characters', "A command's argument, except that of `/edit`", 'The rest is ignored.'),
    turnsPerMinute: limit(20, 'turns a minute', 'One person, on one node. Operators are exempt', 'Further messages are only context, and the person is told once.', 'TROUPE_USER_TURNS_PER_MINUTE'),
    commandsPerMinute: limit(10, 'commands a minute', 'One person, on one node, and as many again of `/forget`. Operators are exempt', 'Further commands are not run, and the person is told once.'),
    botMessagesPerDay: limit(5, 'messages a day', 'Another bot in one chat, where bots are answered, and anyone in one conversation on X', 'Further messages are only context.'),
    codeGuessesPerHour: limit(5, 'tries an hour', "One person's `/link` codes and operator codes together", 'Even a right code is refused, and the person is told to wait.'),
    waitingApprovals: limit(3, 'requests', 'What one person has waiting for approval. Operators are exempt', TOOL_FAILS),
    waitingReminders: limit(10, 'reminders', 'What one person has waiting', TOOL_FAILS, 'TROUPE_REMINDERS_PER_PERSON'),
    reminderChars: limit(500, 'characters', 'A reminder', TOOL_FAILS),
  },
  Attachments: {
    fileMegabytes: limit(20, 'MB', 'A file or link that someone sends', NOT_READ, 'TROUPE_MAX_FILE_MB'),
    filesPerTurn: limit(10, 'files', 'What one turn reads, and as many again through tools', NOT_READ, 'TROUPE_MAX_FILES_PER_TURN'),
    fileChars: limit(20_000, 'characters', 'What is read and kept of one file', CUT, 'TROUPE_MAX_FILE_CHARS'),
    turnFileChars: limit(40_000, 'characters', "A turn's files together", 'The longest are cut, and the model is told so.'),
    filePdfPages: limit(100, 'pages', 'A PDF that someone sends', CUT),
    redirects: limit(5, 'redirects', 'A link that is opened', NOT_READ),
    replyFileBytes: limit(100 * MEGABYTE, 'bytes', 'A file that a reply attaches, if the platform would take more', "It is left out and logged. The reply's text is sent."),
  },
  'Model output': {
    modelResponseBytes: limit(128 * MEGABYTE, 'bytes', 'One response of a model server, as it arrives', CALL_FAILS),
    modelAnswerChars: limit(1_000_000, 'characters', "One answer's text, reasoning and tool arguments", CALL_FAILS),
    toolCallsPerAnswer: limit(100, 'tool calls', 'One answer', `${CALL_FAILS} None of them runs.`),
    toolArgumentLevels: limit(DATA_LEVELS, 'levels', "Nesting in a tool call's arguments, also as an operator edits them", 'Nothing runs, and whoever wrote them is told why.'),
    modelCallsPerTurn: limit(6, 'model calls', 'One turn', 'The last call has to answer in words.', 'MAX_MULTISTEP_ITERATIONS'),
    markdownLevels: limit(12, 'levels', "Nesting in a reply's Markdown", 'What lies deeper is shown as it was written.'),
  },
  'MCP servers, remote agents and toolkits': {
    serviceAnswerBytes: limit(10 * MEGABYTE, 'bytes', 'One answer, as it arrives', `Reading stops. ${TOOL_FAILS}`),
    serviceAnswerLevels: limit(DATA_LEVELS, 'levels', 'Nesting in an answer that is data', TOOL_FAILS),
    toolResultChars: limit(20_000, 'characters', "A tool's result", CUT),
    toolListPages: limit(100, 'pages', "A server's list of tools", 'The server is left out, and the log says why.'),
    toolsPerServer: limit(100, 'tools', 'A server that a character names', 'The first are offered, and the log says so.'),
    toolDescriptionChars: limit(2000, 'characters', 'The description of one of its tools', CUT),
    toolSchemaChars: limit(100_000, 'characters', 'The schema of one of its tools', LEFT_OUT),
    toolSchemaLevels: limit(DATA_LEVELS, 'levels', 'Nesting in that schema', LEFT_OUT),
  },
  HTTP: {
    webhookBytes: limit(MEGABYTE, 'bytes', "The body of a platform's webhook", UNREAD_413),
    pluginRouteBytes: limit(2 * MEGABYTE, 'bytes', "The body of a request to a plugin's route", UNREAD_413),
    pluginRouteLevels: limit(DATA_LEVELS, 'levels', 'Nesting in that body, if it is JSON', '400. The plugin is not called.'),
    apiBodyBytes: limit(64 * KILOBYTE, 'bytes', 'The body of a request to the admin API', UNREAD_413),
    apiFieldChars: limit(500, 'characters', 'A search, cursor or name in such a request', '400, naming the field.'),
    apiPageItems: limit(200, 'items', 'The `limit` of a list', '400, naming the field.'),
    playgroundChars: limit(4000, 'characters', "A message in the console's playground", '400, naming the field.'),
    failedSignIns: limit(10, 'attempts', 'Wrong tokens from one address, each within a minute of the last', '429 for a minute. See [HTTP](http.md) for what still gets in.'),
  },
  'Scenarios and imports': {
    scenarioBytes: limit(256 * KILOBYTE, 'bytes', 'A scenario file', SCENARIO_FAILS),
    scenarioLevels: limit(DATA_LEVELS, 'levels', 'Nesting in a scenario. YAML aliases are refused at any depth', SCENARIO_FAILS),
    importLineBytes: limit(256 * MEGABYTE, 'bytes', 'One row of an export, unzipped. The largest attachment of a reply fits', 'The import stops, names the line and changes nothing.'),
  },
};

type Topics = typeof LIMITS_BY_TOPIC;
export type LimitName = { [Title in keyof Topics]: keyof Topics[Title] }[keyof Topics];

/** Platforms' own limits are data in their connectors. */
export const LIMITS: Readonly<Record<LimitName, Limit>> = Object.assign(
  {},
  ...Object.values(LIMITS_BY_TOPIC),
);

/** Such as "10 MB" or "2,000 pages", for errors and the docs. */
export function figureOf({ value, unit }: Limit): string {
  if (unit !== 'bytes') return `${String(value).replace(/\B(?=(\d{3})+$)/g, ',')} ${unit}`;
  return value < MEGABYTE ? `${value / KILOBYTE} KB` : `${value / MEGABYTE} MB`;
}
