import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { version } from '../../core/package.js';
import { BrowseRepository } from '../../store/browse.js';
import { budgetOf } from '../budget.js';
import type { ServerHost } from '../host.js';
import { UNCACHED } from '../problems.js';
import type { Readiness } from '../readiness.js';
import { COUNTERS, HISTOGRAMS, type Recorder } from './recorder.js';

export const PREFIX = 'troupe_';
const BUCKETS_SECONDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120];
const MICROSECONDS = 1e6;

const SPENT = { help: 'Spent in this UTC day or month.', labelNames: ['agent', 'span'] };
const LIMIT = { help: 'Absent where there is no limit.', labelNames: ['agent', 'span'] };

export const PROCESS_COUNTERS = { cpu_seconds_total: { help: 'The CPU time of this process.' } };

export const GAUGES = {
  build_info: { help: 'Always 1.', labelNames: ['version'] },
  ready: { help: '1 while /readyz answers 200.' },
  database_up: { help: '1 while the database answers.' },
  connections: { help: 'The accounts in each state.', labelNames: ['source', 'state'] },
  resident_memory_bytes: { help: 'The memory of this process.' },
  pending_messages: { help: 'Events in the inbox that have yet to be worked on.' },
  pending_deliveries: { help: 'Messages in the outbox that have yet to be sent.' },
  failures: { help: 'Messages and deliveries that wait for a retry by an operator.' },
  waiting_approvals: { help: 'Calls and posts that wait for an operator.' },
  budget_spent_tokens: SPENT,
  budget_spent_dollars: SPENT,
  budget_limit_tokens: LIMIT,
  budget_limit_dollars: LIMIT,
} as const;

type Reading = [name: keyof typeof GAUGES, value: number, labels?: string[]];

/** Returns what answers a scrape. Its registry is its own, so that gateways in one process do not mix. */
export function exposeMetrics(
  host: ServerHost,
  readiness: Readiness,
  recorder: Recorder,
): () => Promise<Response> {
  const registry = new Registry();
  const registers = [registry];
  const counters = makeEach(COUNTERS, (common) => new Counter({ ...common, registers }));
  const histograms = makeEach(
    HISTOGRAMS,
    (common) => new Histogram({ ...common, registers, buckets: BUCKETS_SECONDS }),
  );
  const cpu = makeEach(PROCESS_COUNTERS, (common) => new Counter({ ...common, registers })).cpu_seconds_total;
  recorder.drainInto({
    count: (name, labels, amount) => counters[name].labels(...labels).inc(amount),
    time: (name, labels, seconds) => histograms[name].labels(...labels).observe(seconds),
  });
  return async () => {
    const present = registryOf(await read(host, readiness));
    const { user, system } = process.cpuUsage();
    cpu.reset();
    cpu.inc((user + system) / MICROSECONDS);
    const text = host.secrets.redact(await Registry.merge([registry, present]).metrics());
    return new Response(text, { headers: { 'content-type': registry.contentType, ...UNCACHED } });
  };
}

/** Made for each scrape, so that what could not be read is absent, and neither zero nor stale. */
function registryOf(readings: readonly Reading[]): Registry {
  const registry = new Registry();
  const gauges = makeEach(GAUGES, (common) => new Gauge({ ...common, registers: [] }));
  for (const [name, value, labels = []] of readings) {
    registry.registerMetric(gauges[name]);
    gauges[name].labels(...labels).inc(value);
  }
  return registry;
}

async function read(host: ServerHost, readiness: Readiness): Promise<Reading[]> {
  const [reasons, isDatabaseUp] = await Promise.all([readiness.reasons(), readiness.isDatabaseUp()]);
  return [
    ['build_info', 1, [version]],
    ['ready', Number(reasons.length === 0)],
    ['database_up', Number(isDatabaseUp)],
    ['resident_memory_bytes', process.memoryUsage.rss()],
    ...host.gateway.status().map(({ source, state }): Reading => ['connections', 1, [source, state]]),
    ...(isDatabaseUp ? await readStore(host) : []),
  ];
}

async function readStore(host: ServerHost): Promise<Reading[]> {
  const { store, clock, members } = host;
  const backlog = await new BrowseRepository(store.session).backlog();
  const readings: Reading[] = [
    ['pending_messages', backlog.inbox],
    ['pending_deliveries', backlog.outbox],
    ['failures', await store.failures.count()],
    ['waiting_approvals', await store.approvals.countWaiting(clock.now())],
  ];
  for (const { agent } of members) {
    for (const [span, use] of Object.entries(await budgetOf(host, agent))) {
      const amounts = [
        ['tokens', use.tokens, use.tokenLimit],
        ['dollars', use.dollars, use.dollarLimit],
      ] as const;
      for (const [unit, spent, limit] of amounts) {
        const labels = [agent.responder.name, span];
        readings.push([`budget_spent_${unit}`, spent, labels]);
        if (limit) readings.push([`budget_limit_${unit}`, limit, labels]);
      }
    }
  }
  return readings;
}

interface Description {
  help: string;
  labelNames?: readonly string[];
}

function makeEach<Name extends string, Metric>(
  table: Record<Name, Description>,
  make: (common: Description & { name: string }) => Metric,
): Record<Name, Metric> {
  const entries = Object.entries<Description>(table).map(([name, each]) => [
    name,
    make({ ...each, name: PREFIX + name }),
  ]);
  return Object.fromEntries(entries);
}
