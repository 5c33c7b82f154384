/** The credentials that no confined command gets. Paths start at the home folder. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isInside } from '../workspace/files';

const CREDENTIALS: { paths: string[]; variables?: RegExp }[] = [
  { paths: ['.ssh'], variables: /^SSH_(?:AUTH_SOCK|ASKPASS)$/ },
  { paths: ['.aws'], variables: /^AWS_/ },
  { paths: ['.config/gcloud'], variables: /^(?:GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_AUTH_.*)$/ },
  { paths: ['.azure'], variables: /^(?:AZURE|ARM)_CLIENT_/ },
  { paths: ['.config/gh', '.config/hub'], variables: /^(?:GH|GITHUB)_(?:ENTERPRISE_)?TOKEN$/ },
  { paths: ['.config/glab-cli'], variables: /^(?:GITLAB|CI_JOB)_TOKEN$/ },
  {
    paths: ['.git-credentials', '.config/git/credentials', '.gcm'],
    variables: /^(?:VSCODE_)?GIT_(?:ASKPASS|IPC)/,
  },
  {
    paths: [
      '.netrc',
      '.gnupg',
      '.kube',
      '.docker/config.json',
      '.oci',
      '.terraform.d',
      '.vault-token',
      '.password-store',
      '.local/share/keyrings',
    ],
  },
];

/** Letting a command read a tool's files also gives it that tool's variables. */
export function hiddenCredentials(readable: readonly string[]): {
  paths: string[];
  isHidden: (variable: string) => boolean;
} {
  const isReadable = (path: string): boolean => readable.some((each) => isInside(each, path));
  const all = CREDENTIALS.map(({ paths, variables }) => ({
    paths: paths.map((path) => join(homedir(), path)),
    variables,
  }));
  return {
    paths: all.flatMap(({ paths }) => paths).filter((path) => !isReadable(path)),
    isHidden: (name) => all.some(({ paths, variables }) => variables?.test(name) && !paths.some(isReadable)),
  };
}
