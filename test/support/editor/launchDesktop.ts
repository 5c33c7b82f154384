import { resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import { execa } from 'execa';
import { _electron as electron } from 'playwright-core';
import { startInBackground } from './background';
import { hasDisplay } from './findEditor.mjs';
import { profileFlags } from './profile';
import type { Launcher, OnClose } from './types';

const DISPLAY_VARIABLES = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'];

const UNATTENDED_FLAGS = [
  '--no-sandbox',
  '--disable-gpu',
  '--disable-updates',
  '--skip-welcome',
  '--skip-release-notes',
  '--use-inmemory-secretstorage',
];

async function displayEnvironment(onClose: OnClose): Promise<Record<string, string>> {
  if (hasDisplay()) {
    return Object.fromEntries(
      DISPLAY_VARIABLES.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
    );
  }
  // With -displayfd, Xvfb picks a free display and prints its number.
  const flags = ['-displayfd', '1', '-screen', '0', '1440x900x24'];
  const display = await startInBackground('Xvfb', flags, { env: process.env, ready: /^(\d+)\n/m, onClose });
  return { DISPLAY: `:${display}` };
}

export const launchDesktop: Launcher = async ({ executable, profile, target, vsix, trusted, onClose }) => {
  const env = { ...(await displayEnvironment(onClose)), ...profile.env };
  const flags = profileFlags(profile);
  const cli = resolveCliPathFromVSCodeExecutablePath(executable);
  await execa(cli, [...flags, '--install-extension', vsix], { env, extendEnv: false });

  if (trusted) flags.push('--disable-workspace-trust');
  const args = [...flags, ...UNATTENDED_FLAGS, target];
  const app = await electron.launch({ executablePath: executable, args, env });
  onClose(async () => {
    // A polite quit can stop at a question about unsaved files.
    const closed = app.waitForEvent('close');
    await app.evaluate((main) => void setTimeout(() => main.app.exit()));
    await closed;
  });

  const page = await app.firstWindow();
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.setSize(1440, 900));
  return page;
};
