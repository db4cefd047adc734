const MAX_CAUSES = 6;

/** What the errors of Prisma, its adapters, libsql, pg and Node's sockets may carry. */
interface Failure {
  code?: unknown;
  /** libsql: SQLite's extended result code. */
  rawCode?: unknown;
  /** An adapter: its own name for the failure, and the driver's code as text. */
  kind?: unknown;
  originalCode?: unknown;
  /** pg: present when `code` is a SQLSTATE. */
  severity?: unknown;
  message?: unknown;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

/** How deeply Prisma wraps the driver's error depends on the kind of call, so every layer is looked at. */
function layersOf(error: unknown): Failure[] {
  const layers: Failure[] = [];
  let link = error;
  while (typeof link === 'object' && link !== null && layers.length < MAX_CAUSES) {
    const layer: Failure = link;
    layers.push(layer);
    link = layer.meta?.driverAdapterError ?? layer.cause;
  }
  return layers;
}

const SQLITE = { BUSY: 5, LOCKED: 6, NOMEM: 7, READONLY: 8, IOERR: 10, FULL: 13, CANTOPEN: 14, PROTOCOL: 15 };
const SQLITE_OUTAGES = new Set(Object.values(SQLITE));
const SQLITE_PRIMARY_CODE_MASK = 0xff;

function sqliteCode({ rawCode, kind, originalCode }: Failure): number {
  return Number(kind === 'sqlite' ? originalCode : rawCode) & SQLITE_PRIMARY_CODE_MASK;
}

export function isSqliteBusy(error: unknown): boolean {
  return layersOf(error).some((layer) => sqliteCode(layer) === SQLITE.BUSY);
}

/**
 * SQLSTATE classes: connection (less 08P01, a malformed request), resources, shutdown or timeout, and I/O.
 * Then single states: idle in a transaction, demoted to a standby, conflict, deadlock and lock timeout.
 */
const POSTGRES_OUTAGE = /^(080..|53...|57...|58...|25P03|25006|40001|40P01|55P03)$/;

/** Adapters report SQLite's "busy" as a socket timeout too. */
const ADAPTER_OUTAGES = new Set<unknown>(['DatabaseNotReachable', 'ConnectionClosed', 'SocketTimeout']);

/** Marks a failure of the connection itself, for which pg has no code. */
export class ConnectionLost extends Error {
  override name = 'ConnectionLost';
}

/** A transaction was undone through no fault in its statements. */
export class TransactionLost extends Error {
  override name = 'TransactionLost';
}

/** As with a full disk, the work is not at fault, and must wait instead of failing. */
export class OutOfNumbers extends Error {
  override name = 'OutOfNumbers';
}

function isOutage(layer: Failure): boolean {
  return (
    layer instanceof ConnectionLost ||
    layer instanceof TransactionLost ||
    layer instanceof OutOfNumbers ||
    ADAPTER_OUTAGES.has(layer.kind) ||
    SQLITE_OUTAGES.has(sqliteCode(layer)) ||
    POSTGRES_OUTAGE.test(String(layer.severity ? layer.code : layer.originalCode)) ||
    // A process that was frozen finds its transaction expired.
    (layer.code === 'P2028' && String(layer.message).includes('expired transaction'))
  );
}

/** The disk is full or failing, or the database is busy or out of reach: the same call may work later. */
export function isStoreOutage(error: unknown): boolean {
  return layersOf(error).some(isOutage);
}
