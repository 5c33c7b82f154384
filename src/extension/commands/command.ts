import type * as vscode from 'vscode';
import type { Folders } from '../folders';
import type { Terminals } from '../views/terminals';

/** What every command may use. */
export interface Ralph {
  context: vscode.ExtensionContext;
  folders: Folders;
  terminals: Terminals;
}

/** A `RalphError` that it throws is shown to the person. */
export type Command = (ralph: Ralph, ...args: unknown[]) => unknown;
