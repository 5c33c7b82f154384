/** Rules about what a PRD names outside itself: files and its branch. */
import { shorten } from '../../base/text';
import { isPending } from '../model';
import type { Rule } from './rule';

export const missingSpecFile: Rule = {
  name: 'missing-spec-file',
  severity: 'error',
  *check(prd, { findSpec }) {
    for (const story of prd.stories) {
      // No prompt will need the spec of a story that is done.
      if (!story.specFile || !isPending(story)) continue;
      const { value, span } = story.specFile;
      const state = findSpec?.(value);
      const name = shorten(value, 80);
      if (state === 'outside') {
        yield {
          span,
          message: `${name} is outside the repository's files, and Ralph sends no such file to a model. Move it into the repository.`,
        };
      } else if (state === 'missing') {
        yield {
          span,
          message: `${name} does not exist. Create it, or correct the path.`,
          fix: { title: `Create ${name}`, isSafe: false, edits: [], createsFile: value },
        };
      }
    }
  },
};

/** The nearest name that `git check-ref-format --branch` accepts. A valid name stays as it is. */
export function validBranchName(name: string): string {
  // eslint-disable-next-line no-control-regex
  const allowed = name.slice(0, 240).replace(/(?:[\x00-\x20\x7f~^:?*[\\]|@\{|\.{2,})+/g, '-');
  const parts = allowed.split('/').map((part) => part.replace(/^\.+/, '').replace(/\.lock$/, '-lock'));
  const joined = parts.filter(Boolean).join('/').replace(/^-+/, '').replace(/\.$/, '');
  if (joined === '' || joined === '@' || joined === 'HEAD') return 'ralph/work';
  return joined === name ? name : validBranchName(joined.replace(/-+$/, ''));
}

export const invalidBranchName: Rule = {
  name: 'invalid-branch-name',
  severity: 'error',
  *check({ branch, dialect }) {
    const name = branch && validBranchName(branch.value);
    if (!name || name === branch.value) return;
    const text = dialect === 'json' ? JSON.stringify(name).slice(1, -1) : name;
    yield {
      span: branch.span,
      message: `Git does not allow this branch name. Use ${shorten(name, 60)} instead.`,
      fix: { title: `Change to ${shorten(name, 60)}`, isSafe: true, edits: [{ span: branch.span, text }] },
    };
  },
};

export const jsonTwin: Rule = {
  name: 'json-twin',
  severity: 'info',
  *check(prd, { findTwin }) {
    const twin = findTwin?.(prd);
    if (!twin || !prd.stories[0]) return;
    yield {
      span: prd.stories[0].headSpan,
      message: `${twin} has the same stories and records which are done, so Ralph runs that file.`,
    };
  },
};
