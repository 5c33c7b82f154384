/** Keys mostly live in files that no commit has. */
import { parse } from 'dotenv';
import { join } from 'node:path';
import { readFileSync } from 'node:fs';
import { unlessSystemError } from '../base/errors';
import { noteSecrets } from '../secrets/secrets';
import { checkoutAt } from './checkout';
import { unlessRefused, git } from './git';
import { nulSplit } from './paths';
import { namesIn } from './workingFiles';

const HOLDS_KEYS =
  /(?:^|\/)(?:\.env(?:\.(?!example|sample|template|dist)[^/]+)?|[^/]+\.env|\.envrc|\.dev\.vars|\.npmrc)$/i;

/** Takes the secrets from those of these untracked files that hold variables. */
export function learnSecretsIn(root: string, untracked: readonly string[]): void {
  for (const path of untracked.filter((each) => HOLDS_KEYS.test(each))) {
    const text = unlessSystemError(() => readFileSync(join(root, path), 'utf8')) ?? '';
    // In .npmrc, a registry's address stands before the name.
    noteSecrets(parse(text.replace(/^\/\/\S+:_auth/gm, 'NPM_')));
  }
}

export async function learnSecrets(root: string): Promise<void> {
  const untracked = checkoutAt(root)
    ? nulSplit((await unlessRefused(git(root, ['ls-files', '-z', '--others', '--directory']))) ?? '')
    : namesIn(root, '');
  learnSecretsIn(root, untracked);
}
