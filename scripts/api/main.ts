// Compares what the package offers with the snapshot in api/. With --update, writes the snapshot instead.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, withScratchFolder } from '../lib/project.js';
import { errorCodeLines, reasonLines } from './codes.js';
import { chatCommandLines, commandLines } from './commands.js';
import { exitCodeLines } from './exit-codes.js';
import { jsonOutputLines } from './json-output.js';
import { metricLines } from './metrics.js';
import { refusalLines, routeLines } from './routes.js';
import { settingLines } from './settings.js';
import { declarations, exportedNames } from './types.js';

const ADVICE = `
The public API differs from the snapshot. A line that was removed or changed may break a program written against a
release: keep the old form working. Then run "npm run api -- --update", and commit the result.`;

async function pluginImportLines(): Promise<string[]> {
  return Object.keys(await import('../../src/app/eliza-core.js'))
    .map((name) => `@elizaos/core ${name}`)
    .sort();
}

const snapshot = {
  'exports.txt': [...exportedNames(), ...(await pluginImportLines())],
  'types.txt': declarations(),
  'commands.txt': [...(await commandLines()), ...chatCommandLines()],
  'settings.txt': settingLines(),
  'output.txt': [...(await exitCodeLines()), ...jsonOutputLines()],
  'routes.txt': [...routeLines(), ...refusalLines()],
  'metrics.txt': metricLines(),
  'codes.txt': [...errorCodeLines(), ...reasonLines()],
};

function writeTo(folder: string): void {
  for (const [name, lines] of Object.entries(snapshot))
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
}

if (process.argv.includes('--update')) writeTo(join(root, 'api'));
else {
  await withScratchFolder(async (scratch: string) => {
    writeTo(scratch);
    await run('git', ['--no-pager', 'diff', '--no-index', '--exit-code', 'api', scratch], {
      stdio: 'inherit',
    }).then(
      () => console.log('The public API matches its snapshot.'),
      () => {
        console.error(ADVICE);
        process.exitCode = 1;
      },
    );
  });
}
