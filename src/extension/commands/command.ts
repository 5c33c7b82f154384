import type * as vscode from 'vscode';
import { Comments } from '../comments';
import type { Folders } from '../folders';
import { Reports } from '../reports';
import type { Terminals } from '../views/terminals';
import type { StoryTree } from '../views/tree';

/** What every command may use. */
export interface Ralph {
  context: vscode.ExtensionContext;
  folders: Folders;
  terminals: Terminals;
  tree: StoryTree;
  reports: Reports;
  comments: Comments;
}

/** A `RalphError` that it throws is shown to the user. */
export type Command = (ralph: Ralph, ...args: unknown[]) => unknown;
