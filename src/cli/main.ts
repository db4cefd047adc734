#!/usr/bin/env node
import { Command } from 'commander';
import { TroupeError } from '../core/errors.js';
import { version } from '../core/package.js';
import { processSecrets } from '../core/secrets.js';
import type { InitOptions } from './init/interview.js';

/** Each command is imported when it runs, so that `troupe check` never loads a database. */
const program = new Command('troupe')
  .description('Puts a character on Discord, Telegram, Slack and X.')
  .version(version)
  .showHelpAfterError();

program
  .command('init')
  .description('Set up a bot in this folder. Without a terminal, credentials come from the environment.')
  .option('--character <name or file>', 'a bundled character (ada, juniper, marlow), or a character file')
  .option('--name <name>', 'the name of a new character')
  .option('--bio <line>', 'who the new character is')
  .option('--provider <id>', 'openai, anthropic, ollama and so on, or "compatible" with --base-url')
  .option('--model <id>', "the model that writes replies (default: the provider's usual one)")
  .option('--base-url <url>', "the model server's address")
  .option('--platform <names...>', 'discord, telegram, slack or x')
  .option('--private', 'new people and groups wait for an operator')
  .option('--systemd', 'write a systemd user unit')
  .option('--no-check', 'keep the credentials without trying them')
  .action(async (options: InitOptions) => exit(await (await import('./init.js')).init(options)));

program
  .command('doctor')
  .description('Try each credential, model and the database, and say what would keep the bot silent.')
  .argument('[paths...]', 'character files or folders (default: ./characters, else the bundled ones)')
  .option('--json', 'print the findings as JSON')
  .action(async (paths: string[], options: { json?: boolean }) =>
    exit(await (await import('./doctor.js')).doctor(paths, options)),
  );

program
  .command('operators')
  .description('List the operators, make a code that appoints one, or remove one.')
  .argument('[action]', 'list, code or remove', 'list')
  .argument('[person]', 'whom to remove, such as telegram:123456789')
  .option('--json', 'print the list as JSON')
  .action(async (action: string, person: string | undefined, options: { json?: boolean }) =>
    exit(await (await import('./operators.js')).operators({ action, person, ...options })),
  );

program
  .command('start')
  .description('Run the gateway. With no platform credentials, a demo on simulators.')
  .argument('[paths...]', 'character files or folders (default: ./characters, else the bundled ones)')
  .action(async (paths: string[]) => exit(await (await import('./start.js')).start(paths)));

program
  .command('chat')
  .description('Talk to a character in the terminal.')
  .argument('[file]', 'a character file (default: ./characters, else the bundled ones)')
  .option('-m, --message <text>', 'print one reply and exit')
  .action(async (file: string | undefined, options: { message?: string }) =>
    exit(await (await import('./chat.js')).chat(file, options)),
  );

program
  .command('check')
  .description('Validate characters offline.')
  .argument('<paths...>', 'character files or folders')
  .option('--json', 'print the findings as JSON')
  .option('--strict', 'fail on warnings too')
  .action(async (paths: string[], options: { json?: boolean; strict?: boolean }) =>
    exit(await (await import('./check.js')).check(paths, options)),
  );

program
  .command('test')
  .description('Play scenarios against simulators, or replay a stored conversation. Nothing is sent.')
  .argument('[paths...]', 'scenario files or folders (default: ./scenarios); with --replay, a character file')
  .option('--replay [room]', "a room's id, or a message's link or id; alone, list the recent rooms")
  .option('--turns <count>', 'how many turns to replay on the real model (default: 5)')
  .option('--json', 'print the results as JSON')
  .action(async (paths: string[], options: { replay?: string | true; turns?: string; json?: boolean }) =>
    exit(await (await import('./test.js')).test(paths, options)),
  );

program
  .command('console')
  .description('Print a link that signs you in to the console, once.')
  .action(async () => exit(await (await import('./console.js')).signIn()));

program
  .command('why')
  .description('Explain what became of a message. With no message, list the latest.')
  .argument('[message]', "the link or id of a message, or of the bot's reply")
  .option('--json', 'print a list of traces as JSON')
  .action(async (message: string | undefined, options: { json?: boolean }) =>
    exit(await (await import('./why.js')).why(message, options)),
  );

program
  .command('audit')
  .description('List the latest admin actions, approvals and restricted tool calls.')
  .option('--limit <count>', 'how many', '50')
  .option('--json', 'print the list as JSON')
  .action(async (options: { limit: string; json?: boolean }) =>
    exit(await (await import('./audit.js')).audit(options)),
  );

program
  .command('failures')
  .description('List the messages that could not be answered or delivered.')
  .option('--retry <ids...>', 'put these back in their queues, or "all"')
  .option('--json', 'print the list as JSON')
  .action(async (options: { retry?: string[]; json?: boolean }) =>
    exit(await (await import('./failures.js')).failures(options)),
  );

program
  .command('approvals')
  .description("List, approve, edit or reject what waits for an operator. It lists a dry run's drafts too.")
  .argument('[action]', 'list, approve, edit or reject', 'list')
  .argument('[code]', 'the code that the list shows')
  .argument('[edit]', 'what to approve instead: the text of a post, or the arguments of a call as JSON')
  .option('--json', 'print the list as JSON')
  .action(
    async (action: string, code: string | undefined, edit: string | undefined, options: { json?: boolean }) =>
      exit(await (await import('./approvals.js')).approvals({ action, code, edit, ...options })),
  );

program
  .command('forget')
  .description("Erase a person's messages and all that came of them.")
  .argument('<person>', 'platform and id, such as telegram:123456789')
  .option('--yes', 'erase; without it, only say what would go')
  .action(async (person: string, options: { yes?: boolean }) =>
    exit(await (await import('./forget.js')).forget(person, options)),
  );

program
  .command('backup')
  .description('Copy the database, even while the gateway runs, and print the name of the copy.')
  .argument('[file]', 'a new file (default: one in backups/ in the data folder)')
  .action(async (file: string | undefined) => exit(await (await import('./data.js')).backup(file)));

program
  .command('restore')
  .description('Go back to a backup, keeping what it replaces. Stop the gateway first.')
  .argument('<file>', 'a backup, a snapshot or an export')
  .action(async (file: string) => exit(await (await import('./data.js')).restore(file)));

program
  .command('export')
  .description('Write all the data as JSON lines, which either database can import.')
  .argument('<file>', 'a new file, gzipped if it ends in .gz, or - for standard output')
  .argument('[characters...]', 'whose secrets to strike out (default: ./characters)')
  .action(async (file: string, characters: string[]) =>
    exit(await (await import('./data.js')).exportTo(file, characters)),
  );

program
  .command('import')
  .description('Read an export into an empty database.')
  .argument('<file>', 'an export, or - for standard input')
  .action(async (file: string) => exit(await (await import('./data.js')).importFrom(file)));

/** A plugin's stray timer must not keep a finished command alive, but a pipe must get all of the output. */
async function exit(code: number): Promise<never> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
  );
  process.exit(code);
}

try {
  await program.parseAsync();
} catch (error) {
  const text =
    error instanceof TroupeError ? error.message : error instanceof Error ? error.stack : String(error);
  process.stderr.write(processSecrets.redact(`${text}\n`));
  await exit(1);
}
