import { join, relative } from 'node:path';
import ts from 'typescript';
import { root } from '../lib/project.js';

const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
const program = ts.createProgram(fileNames, options);

export const checker = program.getTypeChecker();

export interface Call {
  /** From the project's root. */
  file: string;
  /** The function or class, as it is written. */
  callee: string;
  args: readonly ts.Expression[];
}

function callsIn(node: ts.Node, file: string): Call[] {
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node);
  const calls: Call[] = isCall
    ? [{ file, callee: node.expression.getText(), args: node.arguments ?? [] }]
    : [];
  node.forEachChild((child) => void calls.push(...callsIn(child, file)));
  return calls;
}

/** Every call and `new` in `src/`. */
export const calls: readonly Call[] = fileNames.flatMap((name) =>
  callsIn(program.getSourceFile(name) as ts.SourceFile, relative(root, name)),
);
