import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { INTERRUPTED, TERMINATED } from '../../src/cli/signals.js';
import { root, withScratchFolder } from '../lib/project.js';

const TIMEOUT_MS = 120_000;
const FILES = { 'warned.json': '{ "name": "Ada", "adjectivs": ["dry"] }', 'broken.json': '{ "name": ' };

/** Each is run in a folder that has those files, no settings and no database. */
const COMMANDS = [
  '--help',
  '--no-such-flag',
  'check warned.json',
  'check warned.json --strict',
  'check broken.json',
  'doctor broken.json',
  'start broken.json',
  'why',
];

export function exitCodeLines(): Promise<string[]> {
  return withScratchFolder((cwd: string) => {
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
    const statusOf = (command: string): number | null =>
      spawnSync(process.execPath, [join(root, 'dist/cli.js'), ...command.split(' ')], {
        cwd,
        env: {},
        stdio: 'ignore',
        timeout: TIMEOUT_MS,
      }).status;
    return [
      ...COMMANDS.map((command) => `troupe ${command} exits with ${statusOf(command)}`),
      `Work that SIGINT cuts short exits with ${INTERRUPTED}`,
      `A backup, restore, export or import that SIGTERM cuts short exits with ${TERMINATED}`,
    ];
  });
}
