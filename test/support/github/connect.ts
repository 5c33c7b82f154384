/** Gives a repository a remote on a local GitHub, the real `gh`, and a colleague with a clone of their own. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findGh } from './findGh.mjs';
import { GitHub, HOST, type Pull } from './server';

export interface Place {
  scratch: string;
  bin: string;
  env: NodeJS.ProcessEnv;
  git(...args: string[]): string;
}

export const addressOf = (owner: string) => `git@${HOST}:${owner}/cart.git`;

export async function connectGitHub(place: Place) {
  const { scratch, bin } = place;
  const [folder, config, clone] = ['hub', 'gh', 'colleague'].map((name) => join(scratch, name));
  const hub = new GitHub(folder);
  const socket = join(scratch, 'hub.sock');
  await once(hub.server.listen(socket), 'listening');
  mkdirSync(config);
  writeFileSync(join(config, 'config.yml'), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  const variables = `GH_CONFIG_DIR='${config}' GH_HOST=${HOST} GH_ENTERPRISE_TOKEN=made-up GH_TELEMETRY=false`;
  writeFileSync(join(bin, 'gh'), `#!/bin/sh\n${variables} exec '${findGh()}' "$@"\n`, { mode: 0o755 });
  writeFileSync(join(scratch, 'ssh'), `#!/bin/sh\ncd '${folder}' && exec sh -c "git \${2#git-}"\n`, {
    mode: 0o755,
  });
  place.git('config', 'core.sshCommand', join(scratch, 'ssh'));
  place.git('config', 'ssh.variant', 'simple');
  for (const owner of ['shop', 'me']) place.git('clone', '-q', '--bare', '.', `${folder}/${owner}/cart.git`);
  place.git('remote', 'add', 'origin', addressOf('shop'));
  place.git('fetch', '-q', 'origin');
  place.git('branch', '-q', '--set-upstream-to=origin/main');
  place.git(
    'clone',
    '-q',
    '-c',
    'user.name=Colleague',
    '-c',
    'user.email=them@example.com',
    `${folder}/shop/cart.git`,
    clone,
  );

  const colleague = (script: string) =>
    execFileSync('sh', ['-ec', `git fetch -q; ${script}`], {
      cwd: clone,
      env: place.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  const last = () => hub.pulls.at(-1)!;
  return Object.assign(hub, {
    last,
    colleague,
    /** Returns the commit. */
    push: (branch: string, script: string, message = 'Theirs') =>
      colleague(
        `git switch -q --detach origin/${branch}; ${script}; git add -A; git commit -qm '${message}'; git push -q origin HEAD:${branch}; git rev-parse HEAD`,
      ),
    comment: (login: string, body: string) => last().comments.push(hub.newComment(login, body)),
    commentOn(path: string, line: number, login: string, body: string) {
      const comments = [hub.newComment(login, body, hub.headOf(last()))];
      const thread = { id: `T_${comments[0].id}`, path, line, isResolved: false, comments };
      last().threads.push(thread);
      return thread;
    },
    /** With nothing but the title in its message, and the branch deleted. */
    squash(pull: Pull = last()) {
      const head = hub.headOf(pull);
      const commit = colleague(
        `git switch -q --detach origin/${pull.baseRefName}; git merge -q --squash ${head} >&2; git commit -qm Squashed
         git push -q origin HEAD:${pull.baseRefName} :${pull.headRefName} ${head}:refs/pull/${pull.number}/head; git rev-parse HEAD`,
      );
      Object.assign(pull, { state: 'MERGED', merged: { head, commit } });
    },
    /** What Ralph has posted. */
    replies: () =>
      [...last().threads.flatMap(({ comments }) => comments), ...last().comments]
        .filter(({ body }) => /<!-- ralph answers=\S+ round=\S+ -->$/.test(body))
        .filter(({ login }) => login === 'me')
        .map(({ body }) => body),
  });
}
