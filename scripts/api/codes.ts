import assert from 'node:assert/strict';
import type ts from 'typescript';
import { REASONS } from '../../src/gateway/traces/reasons.js';
import { type Call, calls, checker } from './source.js';

/** These reach a terminal as words, and never a program as a code. */
const ONLY_PRINTED = /^src\/(cli|testing\/scenarios)\//;
const CODE = /^[A-Z][A-Z\d_]+$/;

function stringsOf(argument: ts.Expression): string[] {
  const type = checker.getTypeAtLocation(argument);
  return (type.isUnion() ? type.types : [type]).flatMap((each) =>
    each.isStringLiteral() ? [each.value] : [],
  );
}

function codesIn({ file, callee, args }: Call): string[] {
  // A subclass passes its code up, beside its message.
  if (callee === 'super') return args.flatMap(stringsOf).filter((text) => CODE.test(text));
  const codes = callee === 'TroupeError' ? args.slice(0, 1).flatMap(stringsOf) : [];
  for (const code of codes) assert.match(code, CODE, `${file}: write the error code ${code} in capitals.`);
  return codes;
}

export function errorCodeLines(): string[] {
  const codes = calls.filter(({ file }) => !ONLY_PRINTED.test(file)).flatMap(codesIn);
  return [...new Set(codes)].map((code) => `error ${code}`).sort();
}

export function reasonLines(): string[] {
  return Object.entries(REASONS)
    .map(([code, { status }]) => `trace ${code}: ${status}`)
    .sort();
}
