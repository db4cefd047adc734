import { GAUGES, PREFIX, PROCESS_COUNTERS } from '../../src/server/metrics/exposition.js';
import { COUNTERS, HISTOGRAMS } from '../../src/server/metrics/recorder.js';

type Table = Record<string, { help: string; labelNames?: readonly string[] }>;

const TABLES: Record<string, Table> = {
  counter: { ...COUNTERS, ...PROCESS_COUNTERS },
  gauge: GAUGES,
  histogram: HISTOGRAMS,
};

export function metricLines(): string[] {
  return Object.entries(TABLES)
    .flatMap(([kind, table]) =>
      Object.entries(table).map(([name, { labelNames = [] }]) => `${PREFIX}${name}{${labelNames}} ${kind}`),
    )
    .sort();
}
