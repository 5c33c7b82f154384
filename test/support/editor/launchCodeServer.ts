import { join } from 'node:path';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { startInBackground } from './background';
import { findChromium } from './findEditor.mjs';
import { profileFlags } from './profile';
import type { Launch, Launcher } from './types';

async function startServer({ executable, profile, vsix, trusted, onClose }: Launch): Promise<string> {
  // An empty gallery keeps the editor away from the marketplace.
  const env = { ...profile.env, EXTENSIONS_GALLERY: '{}' };
  // The launcher script takes any `node` from PATH, but the editor needs the one it came with.
  const node = join(executable, '../node');
  const entry = join(executable, '../../share/code-server/out/node/entry.js');
  const flags = [entry, ...profileFlags(profile), '--config', join(profile.userDataDir, 'code-server.yaml')];
  await execa(node, [...flags, '--install-extension', vsix], { env, extendEnv: false });

  flags.push('--bind-addr=127.0.0.1:0', '--auth=none', '--disable-telemetry', '--disable-update-check');
  if (trusted) flags.push('--disable-workspace-trust');
  return startInBackground(node, flags, { env, onClose, ready: /(http:\/\/127\.0\.0\.1:\d+)\// });
}

export const launchCodeServer: Launcher = async (launch) => {
  const url = new URL(await startServer(launch));
  url.searchParams.set(launch.target.endsWith('.code-workspace') ? 'workspace' : 'folder', launch.target);

  const browser = await chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  launch.onClose(() => browser.close());

  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    locale: 'en-US',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  // The browser's own "leave this page?" question would block a reload.
  page.on('dialog', (dialog) => void dialog.accept());
  await page.goto(url.href, { timeout: 90_000 });
  return page;
};
