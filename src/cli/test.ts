import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { readEnvironment } from '../app/environment.js';
import { TroupeError } from '../core/errors.js';
import { sumOf } from '../testing/scenarios/cost.js';
import { runScenario, type ScenarioResult, type StepResult } from '../testing/scenarios/run.js';
import { printJson, printLines } from './printing.js';
import { quietly } from './rehearsal.js';
import { INTERRUPTED, untilSignalled } from './signals.js';
import { counted, describeCost, hanging } from './test-layout.js';

const OWN_FOLDER = 'scenarios';
const SCENARIO_FILE = /\.(ya?ml|json)$/i;
const NEVER_A_SCENARIO = /^\.|^node_modules$|^package(-lock)?\.json$|\.character\.json$/i;
const SAMPLE = `
  character: ../characters/ada.character.json
  people:
    Sam:
  rooms:
    help: { platform: discord }
  steps:
    - from: Sam
      in: help
      mention: true
      says: Who are you?
      expect: { contains: Ada }`;

export interface TestOptions {
  json?: boolean;
  /** `true` where no room is named. */
  replay?: string | true;
  turns?: string;
}

export async function test(paths: readonly string[], options: TestOptions): Promise<number> {
  const environment = readEnvironment({ settings: quietly(readEnvironment({})) });
  const signalled = untilSignalled();
  if (options.replay !== undefined)
    return (await import('./test-replay.js')).replayRoom(environment, paths, options, signalled);
  if (options.turns !== undefined) throw new TroupeError('USAGE', '--turns goes with --replay.');
  const results: ScenarioResult[] = [];
  for (const file of new Set((paths.length > 0 ? paths : [OWN_FOLDER]).flatMap(scenariosAt))) {
    const result = await Promise.race([runScenario(file, environment), signalled]);
    if (!result) return INTERRUPTED;
    results.push(result);
    if (!options.json) printLines(describeScenario(result));
  }
  const failed = results.filter(({ passed }) => !passed).length;
  const spent = sumOf(results.map((result) => result.spent));
  const bill = spent.tokens > 0 ? `Spent ${describeCost(spent)}.` : 'Nothing was spent.';
  if (options.json) printJson({ ok: failed === 0, spent, scenarios: results });
  else printLines(['', `${results.length - failed} passed, ${failed} failed. ${bill}`]);
  return failed === 0 ? 0 : 1;
}

function scenariosAt(path: string): string[] {
  const found = existsSync(path) ? (statSync(path).isDirectory() ? filesUnder(path) : [normalize(path)]) : [];
  if (found.length > 0) return found;
  const problem = existsSync(path)
    ? `${path} holds no .yaml or .json file.`
    : `There is no file or folder "${path}".`;
  throw new TroupeError(
    'NO_SCENARIO',
    `${problem} A scenario, such as ${OWN_FOLDER}/hello.yaml, looks like this:\n${SAMPLE}`,
  );
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !NEVER_A_SCENARIO.test(name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesUnder(path);
      return SCENARIO_FILE.test(entry.name) ? path : [];
    })
    .sort();
}

function describeScenario({ file, passed, error, steps }: ScenarioResult): string[] {
  if (passed) return [`ok    ${file} (${counted(steps.length, 'step')})`];
  const misses = steps.filter((step) => step.misses.length > 0).flatMap((step) => describeMisses(file, step));
  return [`FAIL  ${file}`, ...misses, ...(error?.split('\n').map((line) => `  ${line}`) ?? [])];
}

function describeMisses(file: string, { line, from, room, says, misses, reason }: StepResult): string[] {
  return [
    `  ${file}:${misses[0]?.line ?? line}`,
    ...hanging('    step      ', `${from} in ${room}: ${says}`),
    ...misses.flatMap(({ expected, happened }) => [
      ...hanging('    expected  ', expected),
      ...hanging('    happened  ', happened),
    ]),
    ...hanging('    reason    ', reason),
  ];
}
