import { useGitHub } from '../../support/github';
import { exits, jsonPrd, sandbox } from '../../support/sandbox';

/** Builds a story's file. A refinement adds to `fixes.txt` unless it is asked a question, and a merge keeps both sides. */
export const AGENT = `report() { printf -- '---PROGRESS---\\n%s\\n---END-PROGRESS---\\nSUCCESS\\n' "$1"; }
  case "$RALPH_STORY_ID $PROMPT" in
    merge*) sed -i '/^[<=>]\\{7\\}/d' *.txt; report 'Kept both.' ;;
    *'This is a follow-up'*'Why is'*'It is about the commit'*) report 'It is needed for the tax.' ;;
    *'This is a follow-up'*) echo "$RALPH_STORY_ID" >> fixes.txt; report 'Did as asked.' ;;
    *) echo built > "$RALPH_STORY_ID.txt"; echo "$RALPH_STORY_ID" >> list.txt; report "Wrote $RALPH_STORY_ID." ;;
  esac`;

export const CHECK = '! grep -qs ^broken *.txt';

/** Two stories, built on `ralph/shop`. */
export async function built(files: Record<string, string> = {}, ...flags: string[]) {
  const box = sandbox({
    'prd.json': jsonPrd(['Cart', 'Tax'], { project: 'Shop', branchName: 'ralph/shop' }),
    'list.txt': 'start\n',
    ...files,
  });
  box.agent(AGENT);
  const hub = await useGitHub(box);
  await exits(0, box.run('--check', CHECK, ...flags));
  return { box, hub };
}

export async function opened(files: Record<string, string> = {}, ...flags: string[]) {
  const project = await built(files, ...flags);
  await exits(0, project.box.ralph('pr'));
  return project;
}
