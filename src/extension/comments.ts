/** The user's comments on the lines of a story's diff. They outlast a reload, until they are sent or deleted. */
import * as vscode from 'vscode';
import { shorten } from '../base/text';
import type { StoryTarget } from './commands/targets';
import { plainLabel } from './plain';
import type { StoryPlace } from './virtualDocuments';
import { storyIn } from './virtualDocuments';

const STORED_AS = 'ralph.comments';
const MOST_QUOTED_LINES = 10;

export interface Draft extends StoryPlace {
  uri: string;
  path: string;
  /** From 0, and both included. */
  lines: [number, number];
  quote: string;
  text: string;
  isOnOldSide?: boolean;
}

interface ShownComment extends vscode.Comment {
  draft: Draft;
}

export function commentText({ path, lines: [first, last], quote, text, isOnOldSide }: Draft): string {
  const lines = first === last ? `line ${first + 1}` : `lines ${first + 1}-${last + 1}`;
  return `${path}, ${lines}${isOnOldSide ? ' as it was before the story' : ''}:\n${quote.replace(/^/gm, '> ')}\n${text}`;
}

function isAbout(draft: Draft, { root, ref }: StoryPlace): boolean {
  return draft.root === root && draft.ref.prd === ref.prd && draft.ref.key === ref.key;
}

export class Comments implements vscode.Disposable {
  private drafts: Draft[];
  private threads: vscode.CommentThread[] = [];
  private controller?: vscode.CommentController;
  private readonly opening = vscode.workspace.onDidOpenTextDocument(
    ({ uri }) => storyIn(uri) && this.start(),
  );

  constructor(private readonly store: vscode.Memento) {
    this.drafts = store.get<Draft[]>(STORED_AS, []);
    if (this.drafts.length > 0) this.draw();
  }

  dispose(): void {
    this.opening.dispose();
    this.controller?.dispose();
  }

  about({ folder, view }: StoryTarget): Draft[] {
    return this.drafts.filter((draft) => isAbout(draft, { root: folder.project.root, ref: view.ref }));
  }

  onePerStory(): Draft[] {
    return this.drafts.filter((draft) => this.drafts.find((other) => isAbout(other, draft)) === draft);
  }

  /** Takes what a comment box or a thread hands to its buttons, and returns the story that it belongs to. */
  add(reply: unknown): StoryPlace | undefined {
    const given = (reply ?? {}) as Partial<vscode.CommentReply>;
    const { thread = this.threads.find((each) => each === reply), text = '' } = given;
    const place = thread && storyIn(thread.uri);
    if (!place || text.trim() === '') return place;
    const { uri } = thread;
    // In newer versions of VS Code, a comment on a whole file has no range.
    const { start, end } = (thread.range as vscode.Range | undefined) ?? new vscode.Range(0, 0, 0, 0);
    const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
    const quoted = new vscode.Range(start.line, 0, Math.min(end.line + 1, start.line + MOST_QUOTED_LINES), 0);
    const quote = shorten(document?.getText(quoted).trimEnd() ?? '', 1000);
    this.save([
      ...this.drafts,
      {
        ...place,
        uri: uri.toString(),
        path: uri.path.slice(1),
        lines: [start.line, end.line],
        quote,
        text: text.trim(),
      },
    ]);
    // A new box belongs to VS Code, and the comment now has a thread of its own.
    if (!this.threads.includes(thread)) thread.dispose();
    return place;
  }

  remove(drafts: readonly Draft[]): void {
    this.save(this.drafts.filter((draft) => !drafts.includes(draft)));
  }

  removeShown(comment: unknown): void {
    this.remove([(comment as ShownComment).draft]);
  }

  private save(drafts: Draft[]): void {
    this.drafts = drafts;
    void this.store.update(STORED_AS, drafts);
    this.draw();
  }

  private start(): vscode.CommentController {
    if (this.controller) return this.controller;
    this.controller = vscode.comments.createCommentController('ralph', 'Ralph');
    this.controller.options = {
      prompt: 'Add a comment for the agent',
      placeHolder: 'What should the agent change here?',
    };
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        storyIn(uri) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    return this.controller;
  }

  private draw(): void {
    const draftsIn = ({ comments }: vscode.CommentThread): Draft[] =>
      comments.map((each) => (each as ShownComment).draft);
    const stale = this.threads.filter(
      (thread) => !draftsIn(thread).every((draft) => this.drafts.includes(draft)),
    );
    for (const thread of stale) thread.dispose();
    this.threads = this.threads.filter((thread) => !stale.includes(thread));
    const shown = this.threads.flatMap(draftsIn);
    for (const draft of this.drafts.filter((each) => !shown.includes(each)))
      this.threads.push(this.threadFor(draft));
    void vscode.commands.executeCommand('setContext', 'ralph.hasComments', this.drafts.length > 0);
  }

  private threadFor(draft: Draft): vscode.CommentThread {
    const comment: ShownComment = {
      draft,
      body: draft.text,
      author: { name: 'You' },
      mode: vscode.CommentMode.Preview,
    };
    const range = new vscode.Range(draft.lines[0], 0, draft.lines[1], 0);
    return Object.assign(this.start().createCommentThread(vscode.Uri.parse(draft.uri), range, [comment]), {
      label: plainLabel(`For ${draft.ref.story}, not sent yet`),
      canReply: false,
      collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
    });
  }
}
