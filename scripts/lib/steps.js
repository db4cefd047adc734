// The way from a fresh clone to a built package. Progress goes to standard error, to leave a command's own
// output clean.
import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFresh, isInstalled, remake } from './freshness.js';
import { root, run, withScratchFolder } from './project.js';
import { DIALECTS, modelsIn, schemaFor } from './schema.js';

const BUNDLER = 'tsdown/dist/run.mjs';

const CLIENTS = {
  inputs: ['prisma', 'scripts/lib', 'package-lock.json'],
  output: 'src/store/generated',
};
const BUNDLE = {
  inputs: [...CLIENTS.inputs, 'src', 'package.json', 'tsconfig.json', 'tsdown.config.ts'],
  output: 'dist',
};

const runTool = (path, args, options) =>
  run(process.execPath, [join(root, 'node_modules', path), ...args], options);

async function install() {
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    // `npm ci` would empty the folder at the other end.
    throw new Error(
      'node_modules links to an install that differs from package-lock.json. Update that install, or remove the link.',
    );
  }
  console.error('Installing dependencies...');
  // No dependency needs its install script, and Prisma's would download an engine.
  await run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

function generateClient(dialect, scratch) {
  const schema = join(scratch, `${dialect}.prisma`);
  const generator = `generator client {
    provider            = "prisma-client"
    output              = ${JSON.stringify(join(root, CLIENTS.output, dialect))}
    runtime             = "nodejs"
    moduleFormat        = "esm"
    importFileExtension = "js"
    // Optimising the fast build costs V8 over 50 MB, and plans are cached, so its speed would seldom count.
    compilerBuild       = "small"
  }`;
  writeFileSync(schema, schemaFor(dialect, modelsIn(join(root, 'prisma'))) + generator);
  // Generating never runs the native schema engine, but Prisma downloads it unless this names a program.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: '1' };
  return runTool('prisma/build/index.js', ['generate', '--no-hints', '--schema', schema], { env });
}

export async function generate() {
  if (isFresh(root, CLIENTS)) return;
  console.error('Generating the database clients...');
  await remake(root, CLIENTS, () =>
    withScratchFolder((scratch) => Promise.all(DIALECTS.map((dialect) => generateClient(dialect, scratch)))),
  );
}

export async function build({ withTypes }) {
  await generate();
  console.error('Building...');
  await remake(root, BUNDLE, () =>
    // The bundler's warnings are for whoever publishes, not for someone who is only starting the gateway.
    withTypes
      ? runTool(BUNDLER, [], { stdio: ['ignore', process.stderr, process.stderr] })
      : runTool(BUNDLER, ['--no-dts']),
  );
}

/** Installs and builds whatever is missing or stale. A fresh build runs without the development tools. */
export async function makeReady({ withTools, withTypes = false }) {
  const isBuilt =
    isFresh(root, BUNDLE) && (!withTypes || existsSync(join(root, BUNDLE.output, 'index.d.ts')));
  if (!isInstalled(root, { withTools: withTools || !isBuilt })) await install();
  if (!isBuilt) await build({ withTypes });
}
