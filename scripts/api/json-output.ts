import { basename } from 'node:path';
import ts from 'typescript';
import { calls, checker } from './source.js';

const WRITERS = ['printJson', 'jsonOf'];
const ABSENT = ts.TypeFlags.Undefined | ts.TypeFlags.Never;

function fieldsOf(path: string, type: ts.Type): string[] {
  const all = type.isUnion() ? type.types : [type];
  const choices = all.filter(({ flags }) => !(flags & ABSENT));
  const place = choices.length < all.length ? `${path}?` : path;
  const objects = choices.filter(isShaped);
  const plain = choices.filter((each) => !objects.includes(each)).map(nameOf);
  return [
    ...(plain.length > 0 ? [`${place}: ${[...new Set(plain)].sort().join(' | ')}`] : []),
    ...objects.flatMap((each) =>
      checker.isArrayType(each)
        ? fieldsOf(`${place}[]`, each.getNumberIndexType() as ts.Type)
        : each
            .getProperties()
            .flatMap((field) => fieldsOf(`${place}.${field.name}`, checker.getTypeOfSymbol(field))),
    ),
  ];
}

function isShaped(type: ts.Type): boolean {
  return (
    Boolean(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) && type.getProperties().length > 0
  );
}

function nameOf(type: ts.Type): string {
  if (type.flags & ts.TypeFlags.BooleanLike) return 'boolean';
  if (type.flags & ts.TypeFlags.TemplateLiteral) return 'string';
  return type.flags & ts.TypeFlags.Object ? 'object' : checker.typeToString(type);
}

/** What each command prints for `--json`, from the type of the value that it prints. */
export function jsonOutputLines(): string[] {
  const lines = calls
    .filter(({ file, callee }) => WRITERS.includes(callee) && /^src\/cli\/(?!printing)/.test(file))
    .flatMap(({ file, args: [value] }) => {
      // A file is named after its command, and then its flag: test-replay.ts.
      const command = basename(file, '.ts').replace('-', ' --');
      return fieldsOf(`troupe ${command} --json prints `, checker.getTypeAtLocation(value as ts.Expression));
    });
  return [...new Set(lines)].sort();
}
