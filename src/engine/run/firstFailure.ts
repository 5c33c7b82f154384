/** Asks what to do about checks that fail before the first story. They may fail only because they ran in a worktree. */
import { join } from 'node:path';
import { listed } from '../../base/text';
import { pathMatcher } from '../../git/paths';
import { writeSetting } from '../../workspace/config';
import { relativePath } from '../../workspace/files';
import { RunEnd } from '../protocol/outcome';
import type { Suite } from '../verify/runCheck';
import { findLacking, otherSetUpHint } from '../worktrees/lacking';
import type { Worktree } from '../worktrees/worktree';
import { requireChoice } from './ask';
import type { BaselinePolicy, Run } from './context';
import { ralphsMatcher } from './start/ralphsFiles';

const MOST_COPIED = 10;

const POLICIES = [
  { id: 'require', label: 'Have It Fixed First' },
  { id: 'ignore', label: 'Ignore It' },
] as const;

export async function askAboutFirstChecks(
  run: Run,
  message: string,
  { suite, worktree }: { suite: Suite; worktree: Worktree },
): Promise<BaselinePolicy> {
  const { project, settings } = run;
  const problem = { code: 'checks-fail-already' } as const;
  if (run.worktrees.isLent)
    return requireChoice<BaselinePolicy>(run, { problem, message, choices: [...POLICIES] });

  const files = await run.worktrees.source.files();
  const output = [...suite]
    .flatMap(([command, check]) => (check.exitCode === 0 ? [] : [command, check.excerpt]))
    .join('\n');
  const isThere = pathMatcher([...worktree.localPaths, ...worktree.givenPaths]);
  const { likely, others } = await findLacking(
    project.root,
    files,
    (path) => isThere(path) || isManagedByRalph(run, path),
    output,
  );
  const lacking = [...likely, ...others];
  const copied = (likely.length > 0 ? likely : others)
    .slice(0, MOST_COPIED)
    .map((path) => relativePath(project.folder, join(project.root, path)));
  const copy = [...settings.worktree.copy, ...copied];
  const choice = await requireChoice<BaselinePolicy | 'copy' | 'lend'>(run, {
    problem,
    message: `${message} It ran with CI=1 in a worktree, which has only what is committed and a few of your local files${lacking.length > 0 ? '. Your checkout also has these, the likeliest first:' : '.'}`,
    details: lacking,
    choices: [
      ...(copied.length > 0 ? [{ id: 'copy', label: `Copy ${listed(copied)} from Now On` } as const] : []),
      { id: 'lend', label: 'Work in My Checkout from Now On' },
      ...POLICIES,
    ],
    hint: [
      'If it passes in your checkout with CI=1, add one of these to the config:',
      copied.length > 0 && `  "worktree": {"copy": ${JSON.stringify(copy)}}`,
      '  "isolation": "none"',
      otherSetUpHint(project, settings),
    ]
      .filter(Boolean)
      .join('\n'),
  });
  if (choice === 'require' || choice === 'ignore') return choice;
  if (choice === 'copy') writeSetting(project, ['worktree', 'copy'], copy);
  else writeSetting(project, ['isolation'], 'none');
  throw new RunEnd('not-started', 'Ralph has saved that in the config, and starts again.', {
    code: 'starts-again',
  });
}

function isManagedByRalph({ project, allPrds }: Run, path: string): boolean {
  return ralphsMatcher(project, allPrds, allPrds)(path);
}
