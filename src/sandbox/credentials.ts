/** The credentials that no confined command gets. Paths start at the home folder. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isInside } from '../workspace/files';

const CREDENTIALS: { paths: string[]; variables?: RegExp; isForPushing?: true }[] = [
  { paths: ['.ssh'], variables: /^SSH_(?:AUTH_SOCK|ASKPASS)$/, isForPushing: true },
  { paths: ['.aws'], variables: /^AWS_/ },
  { paths: ['.config/gcloud'], variables: /^(?:GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_AUTH_.*)$/ },
  { paths: ['.azure'], variables: /^(?:AZURE|ARM)_CLIENT_/ },
  {
    paths: ['.config/gh', '.config/hub'],
    variables: /^(?:GH|GITHUB)_(?:\w+_)?(?:TOKEN|PAT)$/,
    isForPushing: true,
  },
  { paths: ['.config/glab-cli'], variables: /^(?:GITLAB|GL|CI_JOB)_(?:\w+_)?TOKEN$/, isForPushing: true },
  {
    paths: ['.config/.jira', '.config/tea'],
    variables:
      /^(?:JIRA|ATLASSIAN|LINEAR|BITBUCKET|GITEA|FORGEJO|AZURE_DEVOPS)_(?:\w+_)?(?:TOKEN|KEY|PAT|PASSWORD)$/,
    isForPushing: true,
  },
  {
    paths: ['.git-credentials', '.config/git/credentials', '.gcm', '.cache/git/credential'],
    variables: /^(?:VSCODE_)?GIT_(?:ASKPASS|IPC|TOKEN|PASSWORD)/,
    isForPushing: true,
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
  /** Whether it is hidden, and lets its holder push or use the tracker. */
  isForPushing: (variable: string) => boolean;
} {
  const isReadable = (path: string): boolean => readable.some((each) => isInside(each, path));
  const all = CREDENTIALS.map((each) => ({
    ...each,
    paths: each.paths.map((path) => join(homedir(), path)),
  }));
  const ownerOf = (name: string): (typeof all)[number] | undefined =>
    all.find(({ paths, variables }) => variables?.test(name) && !paths.some(isReadable));
  return {
    paths: all.flatMap(({ paths }) => paths).filter((path) => !isReadable(path)),
    isHidden: (name) => ownerOf(name) !== undefined,
    isForPushing: (name) => ownerOf(name)?.isForPushing === true,
  };
}
