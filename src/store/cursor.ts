import { TroupeError } from '../core/errors.js';
import { LAST_SEQ } from './memory-filter.js';

const DEFAULT_PAGE_ROWS = 50;
const MAX_PAGE_ROWS = 500;

export interface PageRequest {
  /** The `next` of the page before. */
  before?: string;
  limit?: number;
}

export function pageSize({ limit = DEFAULT_PAGE_ROWS }: PageRequest): number {
  return Math.max(1, Math.min(Math.floor(limit) || 1, MAX_PAGE_ROWS));
}

/** A cursor is one seq for each table that a list draws on, with dots between them. */
export function readCursor({ before }: PageRequest, tables: number): number[] {
  if (before === undefined) return Array(tables).fill(LAST_SEQ);
  const seqs = /^\d+(\.\d+)*$/.test(before) ? before.split('.').map(Number) : [];
  if (seqs.length === tables && seqs.every((seq) => seq <= LAST_SEQ)) return seqs;
  throw new TroupeError('BAD_CURSOR', 'That is no cursor of this list. Give the "next" of the page before.');
}
