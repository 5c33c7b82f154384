/** Read-only documents that are on no disk: a file as a commit has it, a transcript, a prompt. */
import * as vscode from 'vscode';
import { openProject } from '../engine';
import type { StoryRef } from '../engine/protocol';
import type { Folders } from './folders';

const SCHEME = 'ralph';
/** A text with this scheme gets Apply and Discard in its title bar. */
export const PROPOSAL_SCHEME = 'ralph-proposal';
const MOST_TEXTS = 50;
const texts = new Map<string, string>();
let made = 0;

export function registerVirtualDocuments(folders: Folders): vscode.Disposable {
  const provider: vscode.TextDocumentContentProvider = {
    async provideTextDocumentContent({ authority, path, query }) {
      if (authority === 'text')
        return texts.get(query) ?? 'This text is no longer available. Run the command again.';
      if (authority === 'empty' || !vscode.workspace.isTrusted) return '';
      const [root = '', revision = ''] = JSON.parse(query) as string[];
      const bytes = await (
        folders.all.find(({ project }) => project.root === root)?.engine ?? openProject(root)
      ).fileAt(revision, path.slice(1));
      return bytes?.includes(0) ? `A binary file of ${bytes.length} bytes` : (bytes?.toString() ?? '');
    },
  };
  return vscode.Disposable.from(
    ...[SCHEME, PROPOSAL_SCHEME].map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, provider),
    ),
  );
}

export interface StoryPlace {
  root: string;
  ref: StoryRef;
}

/** Which story's diff a file is shown in, and on which side. */
export interface DiffSide {
  ref: StoryRef;
  isOnOldSide?: boolean;
}

export function storyIn({ scheme, authority, query }: vscode.Uri): (StoryPlace & DiffSide) | undefined {
  if (scheme !== SCHEME || authority !== 'git') return undefined;
  const [root, , side] = JSON.parse(query) as [string, string, DiffSide?];
  return side && { root, ...side };
}

export function revisionUri(root: string, revision: string, path: string, side?: DiffSide): vscode.Uri {
  return vscode.Uri.from({
    scheme: SCHEME,
    authority: 'git',
    path: `/${path}`,
    query: JSON.stringify(side ? [root, revision, side] : [root, revision]),
  });
}

/** The name's extension picks the language. */
export function textUri(name: string, text: string): vscode.Uri {
  texts.set(String(++made), text);
  texts.delete(String(made - MOST_TEXTS));
  return vscode.Uri.from({
    scheme: SCHEME,
    authority: 'text',
    path: `/${name.replaceAll('/', '-')}`,
    query: String(made),
  });
}

/** The side of a diff on which the file does not exist. */
export function emptyUri(path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, authority: 'empty', path: `/${path}` });
}
