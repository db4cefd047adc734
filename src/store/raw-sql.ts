import { TroupeError } from '../core/errors.js';
import { toExactJson } from './columns.js';
import type { SqlValue } from './database/index.js';
import type { Session } from './session.js';

/** A placeholder, or a stretch of SQL in which one is only text. */
const PLACEHOLDER_OR_TEXT =
  /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|\$([a-z_]*)\$[\s\S]*?\$\1\$|(?<![\w$])\$\d+|\?/gi;
const PLACEHOLDER = /^(\?|\$\d+)$/;

/** These would leave a transaction open on a connection that others share, or end one that is not theirs. */
const TRANSACTION_CONTROL = /^(BEGIN|START|COMMIT|END|ABORT|ROLLBACK(?!\s+TO))\b/i;

/** The statements whose bodies hold others. */
const HAS_BODY = /^CREATE\s+(\w+\s+){0,3}(TRIGGER|FUNCTION|PROCEDURE|RULE)\b/i;

/** Runs one statement that a plugin wrote, with `?` or `$1` placeholders, on either database. */
export async function runRawSql<Row>(
  session: Session,
  sql: string,
  params: readonly unknown[],
): Promise<Row[]> {
  refuseUnsafe(sql);
  const values = params.map(toSqlValue);
  const found = (sql.match(PLACEHOLDER_OR_TEXT) ?? []).filter((match) => PLACEHOLDER.test(match));
  const numbers = found.filter((match) => match !== '?').map((match) => Number(match.slice(1)));
  if (numbers.length > 0 && numbers.length < found.length)
    throw invalid('mixes ? and $1 placeholders. Use one kind.');
  if (numbers.includes(0)) throw invalid('has the placeholder $0. They count from $1.');
  const wanted = numbers.length > 0 ? Math.max(...numbers) : found.length;
  if (wanted !== values.length)
    throw invalid(`has placeholders for ${wanted} values, but was given ${values.length}.`);

  // PostgreSQL reads the numbers itself, and infers a value's type from all of its uses.
  if (numbers.length === 0 || session.dialect === 'postgresql') return session.query(sql, values);
  const positional = sql.replace(PLACEHOLDER_OR_TEXT, (match) => (PLACEHOLDER.test(match) ? '?' : match));
  return session.query(
    positional,
    numbers.map((number) => values[number - 1] ?? null),
  );
}

/** Of several statements SQLite would run only the first, and PostgreSQL any that begins a transaction too. */
function refuseUnsafe(sql: string): void {
  const [first = '', ...others] = sql
    .replace(PLACEHOLDER_OR_TEXT, ' ')
    .split(';')
    .map((statement) => statement.trim())
    .filter(Boolean);
  if (TRANSACTION_CONTROL.test(first))
    throw invalid('cannot begin or end a transaction. Call transaction(callback).');
  if (others.length > 0 && !HAS_BODY.test(first))
    throw invalid('has more than one statement. Give each a call of its own.');
}

function toSqlValue(value: unknown): SqlValue {
  if (value === undefined || value === null) return null;
  if (typeof value === 'bigint') return value.toString();
  if (value instanceof Date || value instanceof Uint8Array) return value;
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return value;
  return toExactJson(value) ?? null;
}

function invalid(problem: string): TroupeError {
  return new TroupeError('QUERY_INVALID', `The SQL given to query() ${problem}`);
}
