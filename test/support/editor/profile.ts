import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';
import type { EditorOptions, Profile } from './types';

const READABLE_IN_THE_DOM = {
  'terminal.integrated.gpuAcceleration': 'off',
  'window.dialogStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'files.simpleDialog.enable': true,
  'workbench.tree.enableStickyScroll': false,
};

const UNDISTURBED = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'git.openRepositoryInParentFolders': 'never',
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
};

/** Node's own folder stays off PATH, because globally installed agents live there too. */
function linkNodeTools(folder: string): void {
  symlinkSync(process.execPath, join(folder, 'node'));
  for (const tool of ['npm', 'npx']) symlinkSync(which.sync(tool), join(folder, tool));
}

export function createProfile(root: string, options: EditorOptions): Profile {
  const home = join(root, 'home');
  const tools = join(root, 'bin');
  const userDataDir = join(root, 'data');
  const extensionsDir = join(root, 'extensions');
  for (const folder of [home, tools, join(userDataDir, 'User'), extensionsDir]) {
    mkdirSync(folder, { recursive: true });
  }
  linkNodeTools(tools);

  const settings = { ...READABLE_IN_THE_DOM, ...UNDISTURBED, ...options.settings };
  writeFileSync(join(userDataDir, 'User', 'settings.json'), JSON.stringify(settings, null, 2));

  const env = {
    HOME: home,
    PATH: [...(options.path ?? []), tools, '/usr/bin', '/bin'].join(delimiter),
    // Without this the editor asks a login shell for its environment, which replaces PATH.
    VSCODE_CLI: '1',
    npm_config_update_notifier: 'false',
    ...options.env,
  };
  return { home, userDataDir, extensionsDir, env };
}

export function profileFlags(profile: Profile): string[] {
  return ['--user-data-dir', profile.userDataDir, '--extensions-dir', profile.extensionsDir];
}
