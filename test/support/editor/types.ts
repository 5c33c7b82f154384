import type { Page } from 'playwright-core';

export type EditorOptions = (
  { folder: string; workspace?: never } | { workspace: string; folder?: never }
) & {
  /** User settings. */
  settings?: Record<string, unknown>;
  /** Folders that come first on PATH. */
  path?: string[];
  env?: Record<string, string>;
  /** False opens the window in Restricted Mode. */
  trusted?: boolean;
  vsix?: string;
};

export interface Profile {
  home: string;
  userDataDir: string;
  extensionsDir: string;
  env: Record<string, string>;
}

/** Takes a step to undo at close, or as soon as the start fails. */
export type OnClose = (undo: () => unknown) => void;

export interface Launch {
  executable: string;
  profile: Profile;
  /** A folder or a `.code-workspace` file. */
  target: string;
  vsix: string;
  trusted: boolean;
  onClose: OnClose;
}

export type Launcher = (launch: Launch) => Promise<Page>;
