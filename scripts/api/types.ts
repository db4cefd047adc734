import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { root } from '../lib/project.js';

const ENTRIES = {
  'troupe-gateway': 'index',
  'troupe-gateway/agents': 'agents',
  'troupe-gateway/testing': 'testing',
};
/** The bundler numbers names that clash, and the numbers change with unrelated code. */
const CLASH_SUFFIX = /(?<=\w)\$\d+\b/g;

const printer = ts.createPrinter({ removeComments: true });

function parse(name: string): ts.SourceFile {
  return ts.createSourceFile(name, readFileSync(join(root, 'dist', name), 'utf8'), ts.ScriptTarget.Latest);
}

function exportsOf(file: ts.SourceFile): string[] {
  return file.statements
    .filter(ts.isExportDeclaration)
    .flatMap(({ exportClause }) =>
      exportClause && ts.isNamedExports(exportClause) ? exportClause.elements : [],
    )
    .map(({ name, propertyName = name }) => {
      const declared = propertyName.text.replace(CLASH_SUFFIX, '');
      return declared === name.text ? declared : `${name.text} = ${declared}`;
    })
    .sort();
}

function declarationsIn(file: ts.SourceFile): string[] {
  return file.statements
    .filter((statement) => !ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement))
    .map((statement) =>
      printer.printNode(ts.EmitHint.Unspecified, statement, file).replace(CLASH_SUFFIX, ''),
    );
}

/** The names that each entry point exports. Needs a build with types. */
export function exportedNames(): string[] {
  return Object.entries(ENTRIES).flatMap(([entry, file]) =>
    exportsOf(parse(`${file}.d.ts`)).map((name) => `${entry} ${name}`),
  );
}

/** Every declaration that those names reach, exported or not, in an order that moving a file does not change. */
export function declarations(): string[] {
  const files = readdirSync(join(root, 'dist')).filter((name) => name.endsWith('.d.ts'));
  return files.flatMap((name) => declarationsIn(parse(name))).sort();
}
