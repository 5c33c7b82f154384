import * as vscode from 'vscode';
import { detectChecks } from '../../workspace/checks';
import { readConfig, writeSetting } from '../../workspace/config';
import { askText } from '../inputs';
import { tell } from '../messages';
import { plainLabel } from '../plain';
import type { Command } from './command';
import { chooseFolder } from './targets';

export const chooseChecks: Command = async ({ folders }, argument) => {
  const { project } = (await chooseFolder(folders, argument)) ?? {};
  if (!project) return;
  const detected = detectChecks(project.folder, project.root);
  const current = readConfig(project).checks ?? detected;
  const known = [...new Set([...current, ...detected])].map((command) => ({
    label: plainLabel(command),
    command,
    picked: current.includes(command),
  }));
  const another = { label: '$(add) Another command…', command: '' };
  const picked =
    known.length === 0
      ? [another]
      : await vscode.window.showQuickPick([...known, another], {
          canPickMany: true,
          ignoreFocusOut: true,
          title: 'Choose Checks',
          placeHolder: 'These must pass before a story is done',
        });
  const typed = picked?.includes(another)
    ? await askText('Choose Checks', 'A command that must pass before a story is done, such as: npm test')
    : '';
  if (!picked || typed === undefined) return;
  const checks = [...picked.map(({ command }) => command), typed].filter(Boolean);
  // Left to detection, checks that the project gains later count too.
  if (checks.join('\n') !== current.join('\n')) writeSetting(project, ['checks'], checks);
  tell(`Checks: ${checks.join(', ') || 'none'}`);
};
