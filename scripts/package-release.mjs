// Packages the VSIX for a marketplace. vsce points the README's pictures and links at the repository, and checks them.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createVSIX, listFiles, PackageManager } from '@vscode/vsce';
import { Command, InvalidArgumentError } from 'commander';
import { ROOT } from './run.mjs';

function repositoryUrl(text) {
  if (!/^https:\/\/[^/\s@]+(?:\/[^/\s]+){2,}\/?$/.test(text))
    throw new InvalidArgumentError('It must be the https address of a public repository.');
  return text.replace(/(?:\.git)?\/?$/, '');
}

const { publisher, repository, branch, contentUrl, imagesUrl, out } = new Command('npm run release --')
  .requiredOption('--publisher <id>', 'your publisher ID in the marketplace')
  .requiredOption('--repository <url>', 'where the project is public', repositoryUrl)
  .option('--branch <name>', 'the branch or tag that the links point to', 'HEAD')
  .option('--content-url <url>', 'for a host other than GitHub or GitLab: where it shows the files')
  .option('--images-url <url>', 'for such a host: where it serves them raw')
  .option('--out <file>', 'the VSIX to write', 'ralph-release.vsix')
  .parse()
  .opts();

// A copy gets the publisher and the repository, so that the project's own package.json stays as it is.
const copy = mkdtempSync(join(tmpdir(), 'ralph-release-'));
try {
  const files = await listFiles({ cwd: ROOT, packageManager: PackageManager.None });
  for (const file of [...files, '.vscodeignore']) cpSync(join(ROOT, file), join(copy, file));
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const listing = { publisher, repository: { type: 'git', url: repository } };
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, ...listing }, null, 2));
  await createVSIX({
    cwd: copy,
    packagePath: resolve(out),
    dependencies: false,
    githubBranch: branch,
    gitlabBranch: branch,
    baseContentUrl: contentUrl,
    baseImagesUrl: imagesUrl,
  });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}
