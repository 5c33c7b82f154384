import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Driver } from './Driver';
import { ACTION_TIMEOUT_MS, Editor } from './Editor';
import { findEditor } from './findEditor.mjs';
import { launchCodeServer } from './launchCodeServer';
import { launchDesktop } from './launchDesktop';
import { createProfile } from './profile';
import type { EditorOptions, OnClose } from './types';

export type { Editor, EditorOptions };

const PACKAGED_EXTENSION = resolve(import.meta.dirname, '../../../ralph.vsix');

async function start(options: EditorOptions, onClose: OnClose, close: () => Promise<void>): Promise<Editor> {
  const { vsix = PACKAGED_EXTENSION, trusted = true } = options;
  if (!existsSync(vsix)) throw new Error(`${vsix} is missing. Run "npm run package" first.`);
  const { kind, executable } = await findEditor();

  const root = mkdtempSync(join(tmpdir(), 'ralph-ed-'));
  onClose(() => rmSync(root, { recursive: true, force: true, maxRetries: 10 }));
  const profile = createProfile(root, options);
  // Before the VSIX: the editor adopts unregistered folders only in a profile it has never seen.
  const driver = new Driver(profile.extensionsDir);

  const launch = kind === 'desktop' ? launchDesktop : launchCodeServer;
  const target = resolve(options.workspace ?? options.folder);
  const page = await launch({ executable, profile, target, vsix, trusted, onClose });
  page.setDefaultTimeout(ACTION_TIMEOUT_MS);
  await driver.waitUntilListening();
  return new Editor(page, driver, close);
}

/** Opens a real editor with the packaged extension, in a profile, HOME and PATH of its own. */
export async function openEditor(options: EditorOptions): Promise<Editor> {
  const undoSteps: (() => unknown)[] = [];
  async function close(): Promise<void> {
    try {
      await undoSteps.pop()?.();
    } finally {
      if (undoSteps.length > 0) await close();
    }
  }

  try {
    return await start(options, (undo) => undoSteps.push(undo), close);
  } catch (error) {
    await close();
    throw error;
  }
}
