import { count } from '../../base/text';
import { deleteRefs, spareRefs } from '../../engine/operations/clean';
import { withSession } from '../../engine/operations/withSession';
import { pruneTranscripts } from '../../engine/store/retention';
import { projectAt } from '../../workspace/project';
import { confirm, interruption } from '../ask';
import { print } from '../output';

export function clean({ all, yes }: { all?: boolean; yes?: boolean }): Promise<number> {
  const project = projectAt('.');
  return withSession({ project, signal: interruption() }, async ({ journal }) => {
    const refs = await spareRefs(project.root, journal);
    const attempts = count(refs.length, 'kept attempt');
    const deletes = all && refs.length > 0;
    if (deletes && !(await confirm(`${refs.join('\n')}\nDelete ${attempts} for good?`, yes))) return 3;
    const freed = pruneTranscripts(journal, { runs: all ? 0 : 1, bytes: 0 });
    print(`Removed ${Math.ceil(freed / 1024).toLocaleString('en')} KB of transcripts.`);
    if (deletes) await deleteRefs(project.root, refs);
    if (refs.length > 0)
      print(deletes ? `Deleted ${attempts}.` : `Left ${attempts} under refs/ralph/, which --all deletes.`);
    return 0;
  });
}
