// Installs, generates and builds whatever the tests would find missing or stale. With --types, the types too.
import { fail } from './lib/project.js';
import { makeReady } from './lib/steps.js';

await makeReady({ withTools: true, withTypes: process.argv.includes('--types') }).catch(fail);
